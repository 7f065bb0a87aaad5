"""Training steps of the three MNIST models, on seeded random data and weights."""

import itertools

import numpy as np

from benchmarks.workloads import Workload, torch_descent, torch_filter
from benchmarks.workloads._sizes import Sizes

BATCH, _HIDDEN, _FIRST, _SECOND, _DENSE = Sizes().about(100, 500, 32, 64, 1024)
LAYERS = {
    "softmax": [(784, 10)],
    "mlp": [(784, _HIDDEN), (_HIDDEN, 10)],
    "cnn": [(5, 5, 1, _FIRST), (5, 5, _FIRST, _SECOND), (49 * _SECOND, _DENSE), (_DENSE, 10)],
}
RATES = {"softmax": 0.05, "mlp": 1e-3, "cnn": 1e-4}


def _data(model, batch):
    """(weights, bias) for each layer, and batches of (images, labels) without end."""
    random = np.random.RandomState(0)
    layers = [
        (
            random.uniform(-1, 1, shape).astype("float32")
            * np.float32(3 / np.prod(shape[:-1])) ** 0.5,
            np.full(shape[-1], 0.1, "float32"),
        )
        for shape in LAYERS[model]
    ]
    batches = [
        (random.rand(batch, 784).astype("float32"), random.randint(0, 10, batch)) for _ in range(8)
    ]
    return layers, itertools.cycle(batches)


def training_step(tf, session, model, batch, dropout=0.5):
    layers, batches = _data(model, batch)
    images, labels = tf.placeholder(tf.float32, [None, 784]), tf.placeholder(tf.int64, [None])
    rate = tf.placeholder(tf.float32, [])
    x = tf.reshape(images, [-1, 28, 28, 1]) if model == "cnn" else images
    for number, (weights, bias) in enumerate(layers, 1):
        w, b = tf.Variable(weights), tf.Variable(bias)
        if weights.ndim == 4:
            x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, w, [1, 1, 1, 1], "SAME"), b))
            x = tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
            continue
        x = tf.nn.bias_add(tf.matmul(tf.reshape(x, [-1, len(weights)]), w), b)
        if number < len(layers):
            x = tf.nn.relu(x)
            if model == "cnn":
                x *= tf.cast(tf.random_uniform(tf.shape(x), seed=1) >= rate, tf.float32) / (
                    1 - rate
                )
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=x))
    kind = tf.train.GradientDescentOptimizer if model == "softmax" else tf.train.AdamOptimizer
    fetches = [loss, kind(RATES[model]).minimize(loss)]
    session.run(tf.global_variables_initializer())

    def step(dropout=dropout):
        pixels, classes = next(batches)
        feeds = {images: pixels, labels: classes}
        if model == "cnn":
            feeds[rate] = dropout
        return session.run(fetches, feeds)[0]

    return step


def torch_training_step(torch, model, batch):
    functional = torch.nn.functional
    layers, batches = _data(model, batch)
    parameters = []
    for weights, bias in layers:
        w = torch_filter(torch, weights) if weights.ndim == 4 else torch.tensor(weights)
        parameters += [w.requires_grad_(), torch.tensor(bias, requires_grad=True)]
    if model == "softmax":
        optimizer = torch.optim.SGD(parameters, RATES[model])
    else:
        optimizer = torch.optim.Adam(parameters, RATES[model], fused=True)

    def step(dropout=0.5):
        x, labels = map(torch.from_numpy, next(batches))
        x = x.view(-1, 28, 28, 1).permute(0, 3, 1, 2) if model == "cnn" else x
        for w, b in zip(parameters[::2], parameters[1::2]):
            if w.ndim == 4:
                x = functional.max_pool2d(functional.conv2d(x, w, b, padding=2).relu_(), 2)
                continue
            x = torch.addmm(b, x.permute(0, 2, 3, 1).flatten(1) if x.ndim == 4 else x, w)
            if b is not parameters[-1]:
                x = functional.dropout(x.relu_(), dropout * (model == "cnn"))
        return torch_descent(optimizer, functional.cross_entropy(x, labels))

    return step


def _workload(model):
    return Workload(
        f"{model} step, batch {BATCH}",
        lambda tf, session: training_step(tf, session, model, BATCH),
        lambda torch: torch_training_step(torch, model, BATCH),
        # Each library has its own random numbers, so the losses are compared with no dropout.
        answer=lambda step: [step(dropout=0) for _ in range(3)],
        tolerance=2e-3,
    )


WORKLOADS = [_workload(model) for model in LAYERS]
