"""Training steps that touch a few rows of large tables."""

import itertools

import numpy as np

from benchmarks.workloads import Workload
from benchmarks.workloads._sizes import Sizes

WORDS, WIDTH, BATCH, SAMPLED = 50000, 128, 128, 64
ITEMS, ITEM_WIDTH, BAGS, BAG = Sizes().about(500000, 64, 256, 20)


def _table(random, rows, width):
    return random.uniform(-0.1, 0.1, (rows, width)).astype("float32")


def _zipf(random, count, shape):
    return np.exp(random.uniform(0, np.log(count + 1), shape)).astype("int64") - 1


def _skip_gram_data():
    random = np.random.RandomState(0)
    tables = _table(random, WORDS, WIDTH), _table(random, WORDS, WIDTH), np.zeros(WORDS, "float32")
    return tables, itertools.cycle(_zipf(random, WORDS, (64, 2, BATCH)))


def _fixed_sample():
    """Each library has its own random numbers, so the losses are compared on this sample."""
    return (
        np.arange(SAMPLED) * 7,
        np.full((BATCH, 1), 0.5, "float32"),
        np.full(SAMPLED, 0.25, "float32"),
    )


def skip_gram(tf, session):
    tables, batches = _skip_gram_data()
    embeddings, weights, biases = map(tf.Variable, tables)
    words, contexts = tf.placeholder(tf.int64, [BATCH]), tf.placeholder(tf.int64, [BATCH, 1])
    sample = tf.nn.log_uniform_candidate_sampler(contexts, 1, SAMPLED, True, WORDS)
    vectors = tf.nn.embedding_lookup(embeddings, words)
    losses = tf.nn.nce_loss(weights, biases, contexts, vectors, SAMPLED, WORDS, 1, sample)
    loss = tf.reduce_mean(losses)
    fetches = [loss, tf.train.GradientDescentOptimizer(1.0).minimize(loss)]
    session.run(tf.global_variables_initializer())

    def step(fixed=()):
        left, right = next(batches)
        feeds = {words: left, contexts: right[:, None], **dict(zip(sample, fixed))}
        return session.run(fetches, feeds)[0]

    return step


def torch_skip_gram(torch):
    functional = torch.nn.functional
    (embeddings, weights, biases), batches = _skip_gram_data()
    tables = [
        torch.tensor(table, requires_grad=True) for table in (embeddings, weights, biases[:, None])
    ]
    optimizer, span = torch.optim.SGD(tables, 1.0), np.log(WORDS + 1)
    counts = SAMPLED * torch.log1p(1 / torch.arange(1.0, WORDS + 1)) / span

    def step(fixed=()):
        words, contexts = map(torch.from_numpy, next(batches))
        if fixed:
            sampled, true_counts, sampled_counts = map(torch.from_numpy, fixed)
        else:
            # With repeats allowed, which is less work than TensorFlow's sampler does.
            sampled = (torch.exp(torch.rand(SAMPLED) * span).long() - 1).clamp_(max=WORDS - 1)
            true_counts, sampled_counts = counts[contexts], counts[sampled]
        ids = torch.cat([contexts, sampled])
        x, w, b = (
            functional.embedding(own, table, sparse=True)
            for own, table in zip((words, ids, ids), tables)
        )
        right = (x * w[:BATCH]).sum(1) + b[:BATCH, 0] - true_counts.view(-1).log()
        wrong = torch.addmm(b[BATCH:, 0] - sampled_counts.log(), x, w[BATCH:].T)
        loss = (functional.softplus(-right).sum() + functional.softplus(wrong).sum()) / BATCH
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def _bag_data():
    random = np.random.RandomState(0)
    tables = _table(random, ITEMS, ITEM_WIDTH), _table(random, ITEM_WIDTH, 10)
    batches = [(_zipf(random, ITEMS, (BAGS, BAG)), random.randint(0, 10, BAGS)) for _ in range(32)]
    return tables, itertools.cycle(batches)


def bags(tf, session):
    tables, batches = _bag_data()
    embeddings, weights = map(tf.Variable, tables)
    ids, labels = tf.placeholder(tf.int64, [BAGS, BAG]), tf.placeholder(tf.int64, [BAGS])
    logits = tf.matmul(tf.reduce_mean(tf.nn.embedding_lookup(embeddings, ids), 1), weights)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    fetches = [loss, tf.train.AdagradOptimizer(0.5).minimize(loss)]
    session.run(tf.global_variables_initializer())
    return lambda: session.run(fetches, dict(zip((ids, labels), next(batches))))[0]


def torch_bags(torch):
    functional = torch.nn.functional
    tables, batches = _bag_data()
    embeddings, weights = (torch.tensor(table, requires_grad=True) for table in tables)
    optimizer = torch.optim.Adagrad([embeddings, weights], 0.5, initial_accumulator_value=0.1)

    def step():
        ids, labels = map(torch.from_numpy, next(batches))
        logits = functional.embedding_bag(ids, embeddings, sparse=True) @ weights
        loss = functional.cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


WORKLOADS = [
    Workload(
        "skip-gram step, 50,000 x 128",
        skip_gram,
        torch_skip_gram,
        answer=lambda step: [step(_fixed_sample()) for _ in range(3)],
    ),
    Workload(
        f"bag of embeddings with Adagrad, {ITEMS:,} x {ITEM_WIDTH}",
        bags,
        torch_bags,
        answer=lambda step: [step() for _ in range(3)],
    ),
]
