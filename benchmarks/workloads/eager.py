"""TensorFlow 2's interfaces: eager ops, tapes, tf.function, datasets and Keras's `fit`."""

import numpy as np

from benchmarks.workloads import Workload, weights


def _op(tf):
    x = tf.constant(weights(np.random.RandomState(0), 8, 8))
    return lambda: x + x


def _taped(tf):
    random = np.random.RandomState(0)
    x, w, b = weights(random, 32, 16), weights(random, 16, 8), weights(random, 8)
    x, w, b = tf.constant(x), tf.Variable(w), tf.Variable(b)

    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(tf.tanh(tf.matmul(x, w) + b)))
        return tape.gradient(loss, [w, b])

    return step


def _function(tf):
    random = np.random.RandomState(0)
    x, w = tf.constant(weights(random, 8, 8)), tf.Variable(weights(random, 8, 8))
    function = tf.function(lambda x: tf.nn.relu(tf.matmul(x, w)) + 1)
    return lambda: function(x)


def _epoch(tf):
    x = weights(np.random.RandomState(0), 4096, 32)
    batches = tf.data.Dataset.from_tensor_slices((x, np.arange(4096))).shuffle(4096).batch(32)
    return lambda: sum(1 for _ in batches)


def _dense(layers):
    return (784,), [layers.Dense(128, activation="relu"), layers.Dense(10)]


def _cnn(layers):
    return (28, 28, 1), [
        layers.Conv2D(32, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(64, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dense(10),
    ]


def _lstm(layers):
    return (28, 28), [layers.LSTM(64), layers.Dense(10)]


def _model(tf, network, count):
    shape, layers = network(tf.keras.layers)
    random = np.random.RandomState(0)
    model = tf.keras.Sequential([tf.keras.Input(shape), *layers])
    model.set_weights([weights(random, *own.shape, gain=1) for own in model.get_weights()])
    x = random.uniform(0, 1, (count, *shape)).astype("float32")
    return model, x, random.randint(0, 10, count)


def _fit(network, count):
    def build(tf):
        model, x, y = _model(tf, network, count)
        loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile("adam", loss, metrics=["accuracy"])
        return lambda: model.fit(x, y, 32, verbose=0, shuffle=False).history["loss"]

    return build


def _custom_step(wrap):
    def build(tf):
        model, x, y = _model(tf, _dense, 32)
        x, y, optimizer = tf.constant(x), tf.constant(y), tf.keras.optimizers.Adam()

        def step():
            with tf.GradientTape() as tape:
                losses = tf.nn.sparse_softmax_cross_entropy_with_logits(y, model(x))
                loss = tf.reduce_mean(losses)
            variables = model.trainable_variables
            optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
            return loss

        return tf.function(step) if wrap else step

    return build


def _large_op(tf):
    x = tf.constant(weights(np.random.RandomState(0), 1000, 1000))
    return lambda: tf.tanh(x) * x


WORKLOADS = [
    Workload(name, lambda tf, session, build=build: build(tf), api=2, tolerance=1e-2)
    for name, build in [
        ("small op", _op),
        ("small taped gradient", _taped),
        ("tf.function call", _function),
        ("epoch of an in-memory dataset", _epoch),
        ("fit, dense", _fit(_dense, 8192)),
        ("fit, CNN", _fit(_cnn, 2048)),
        ("fit, LSTM", _fit(_lstm, 2048)),
        ("training step, eager", _custom_step(False)),
        ("training step, tf.function", _custom_step(True)),
        ("two large ops", _large_op),
    ]
]
