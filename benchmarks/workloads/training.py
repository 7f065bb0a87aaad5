"""Optimizers' steps, dense and sparse; a step with summaries; metrics."""

import numpy as np

from benchmarks.workloads import Workload, fed, torch_descent, weights

# Each optimizer, and PyTorch's where it has the same formula.
OPTIMIZERS = {
    "descent": (
        lambda train: train.GradientDescentOptimizer(1e-3),
        lambda optim, variables: optim.SGD(variables, 1e-3),
    ),
    "adagrad": (
        lambda train: train.AdagradOptimizer(1e-2),
        lambda optim, variables: optim.Adagrad(variables, 1e-2, initial_accumulator_value=0.1),
    ),
    "momentum": (lambda train: train.MomentumOptimizer(1e-3, 0.9), None),
    "rmsprop": (lambda train: train.RMSPropOptimizer(1e-2), None),
    "ftrl": (lambda train: train.FtrlOptimizer(1e-1), None),
    "adam": (lambda train: train.AdamOptimizer(1e-2), None),
}


def _third_loss(step):
    return [step() for _ in range(3)][-1]


def _descending(name, shape, ids=None):
    """Steps that pull a table towards 1: all of it, or the rows `ids`."""
    ours, theirs = OPTIMIZERS[name]

    def build(tf, session):
        table = tf.Variable(weights(np.random.RandomState(0), *shape))
        picks = tf.placeholder(tf.int64, [None])
        errors = (table if ids is None else tf.gather(table, picks)) - 1
        loss, feeds = tf.nn.l2_loss(errors), {} if ids is None else {picks: ids}
        with tf.control_dependencies([loss]):
            train = ours(tf.train).minimize(loss)
        session.run(tf.global_variables_initializer())
        return lambda: session.run([loss, train], feeds)[0]

    def twin(torch):
        table = torch.tensor(weights(np.random.RandomState(0), *shape), requires_grad=True)
        optimizer, picks = theirs(torch.optim, [table]), None if ids is None else torch.tensor(ids)
        lookup = torch.nn.functional.embedding

        def step():
            rows = table if ids is None else lookup(picks, table, sparse=True)
            return torch_descent(optimizer, (rows - 1).square().sum() / 2)

        return step

    title = f"{name}, {'dense' if ids is None else f'{len(ids)} rows of'} {shape[0]}x{shape[1]}"
    return Workload(title, build, theirs and twin, _third_loss, tolerance=1e-3)


def _with_summaries(tf, x):
    random = np.random.RandomState(1)
    hidden, out = tf.Variable(weights(random, 784, 256)), tf.Variable(weights(random, 256, 10))
    loss = tf.reduce_mean(tf.square(tf.matmul(tf.nn.relu(tf.matmul(x, hidden)), out)))
    shown = [
        tf.summary.scalar("loss", loss),
        *(tf.summary.histogram("w", w) for w in (hidden, out)),
    ]
    return loss, tf.train.AdamOptimizer().minimize(loss), tf.summary.merge(shown)


def _metric(name, make):
    def build(tf, session):
        random = np.random.RandomState(0)
        labels, scores = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.float32, [None])
        feeds = {labels: random.randint(0, 2, 1024), scores: random.rand(1024).astype("float32")}
        _, update = make(tf, labels, scores)
        session.run(tf.local_variables_initializer())
        return lambda: session.run(update, feeds)

    return Workload(name, build)


WORDS = np.random.RandomState(0).zipf(1.2, 2048) % 50000
WORKLOADS = [
    *(_descending(name, (1000, 1000)) for name in OPTIMIZERS),
    *(_descending(name, (50000, 128), WORDS) for name in OPTIMIZERS),
    fed("a step with summaries", _with_summaries, [(100, 784)], answer=lambda step: step()[0]),
    _metric("accuracy", lambda tf, labels, scores: tf.metrics.accuracy(labels, tf.round(scores))),
    _metric("auc", lambda tf, labels, scores: tf.metrics.auc(labels, scores)),
]
