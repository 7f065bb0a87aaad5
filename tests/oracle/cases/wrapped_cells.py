"""Keras's cuDNN layers, TensorFlow 2's wrappers of cells, and v1's objects in eager mode."""

import os
import tempfile

import numpy as np

from tests.oracle.harness import eager, program, raised

STEPS = np.sin(np.arange(18, dtype=np.float32)).reshape(2, 3, 3)


def fill(layer):
    weights = layer.get_weights()
    waves = [np.cos(np.arange(x.size) * 1.7 + at).reshape(x.shape) for at, x in enumerate(weights)]
    layer.set_weights(waves)


def cudnn(tf, kind, **plain):
    def model_of(layer):
        return tf.keras.Sequential([tf.keras.Input((3, 3)), layer])

    layer = getattr(tf.compat.v1.keras.layers, "CuDNN" + kind)(2, return_sequences=True, name="a")
    model = model_of(layer)
    described = [x.name for x in layer.weights], layer.get_weights()[2], sorted(layer.get_config())
    fill(layer)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "weights")
        keys = tf.train.list_variables(tf.train.Checkpoint(layer=layer).save(path))
        if type(layer).__module__.startswith("tf_keras"):
            # It would need a GPU, but Keras converts its weights for the plain layer.
            model.save_weights(path + ".h5")
            model = model_of(getattr(tf.keras.layers, kind)(2, return_sequences=True, **plain))
            model.load_weights(path + ".h5")
    return described, keys, model(STEPS)


eager("cudnn_lstm", lambda tf: cudnn(tf, "LSTM"), tolerance=10)
eager("cudnn_gru", lambda tf: cudnn(tf, "GRU", reset_after=True), tolerance=10)


def wrapped(tf, wrap):
    layer = tf.keras.layers.RNN(wrap(tf.keras.layers.GRUCell(3)), return_sequences=True)
    layer(STEPS)
    fill(layer)
    with tf.GradientTape() as tape:
        outputs = layer(STEPS)
    return outputs, tape.gradient(outputs, layer.trainable_weights)


for name, wrap in {
    "residual": lambda tf, cell: tf.nn.RNNCellResidualWrapper(cell),
    "joined": lambda tf, cell: tf.nn.RNNCellResidualWrapper(cell, lambda x, y: x * y),
    "stacked": lambda tf, cell: tf.keras.layers.StackedRNNCells(
        [tf.nn.RNNCellDropoutWrapper(tf.keras.layers.LSTMCell(3)), cell]
    ),
    "device": lambda tf, cell: tf.nn.RNNCellDeviceWrapper(cell, "/cpu:0"),
    "nothing_dropped": lambda tf, cell: tf.nn.RNNCellDropoutWrapper(cell),
}.items():
    eager(name, lambda tf, wrap=wrap: wrapped(tf, lambda cell: wrap(tf, cell)), tolerance=10)


@eager
def dropping(tf):
    cell = tf.keras.layers.SimpleRNNCell(400)
    layer = tf.keras.layers.RNN(tf.nn.RNNCellDropoutWrapper(cell, output_keep_prob=0.5, seed=1))
    share = np.mean(layer(STEPS).numpy() == 0)
    return bool(0.4 < share < 0.6)


@eager
def saver_without_a_session(tf):
    a, b = tf.Variable([1.0, 2.0], name="a"), tf.Variable(3, name="b")
    make = tf.compat.v1.train.Saver
    saver = make([a, b], max_to_keep=1)
    with tempfile.TemporaryDirectory() as folder:
        saver.save(None, os.path.join(folder, "model"), 1)
        path = saver.save(None, os.path.join(folder, "model"), b)
        a.assign([0.0, 0.0])
        saver.restore(None, tf.train.latest_checkpoint(folder))
        other = tf.Variable(0)
        make({"b": other}).restore(None, path)
        errors = [
            raised(make),
            raised(lambda: make({"c": a}).restore(None, path)),
            raised(lambda: make({"a": tf.Variable([1.0])}).restore(None, path)),
        ]
        return a, other, sorted(os.listdir(folder)), tf.train.list_variables(path), errors


@program
def networks(tf):
    tfe = tf.contrib.eager

    class Pair(tfe.Network):
        def __init__(self):
            super().__init__()
            self.first = self.track_layer(tf.layers.Dense(2, kernel_initializer="ones"))
            self.second = self.track_layer(tf.layers.Dense(1, kernel_initializer="ones"))

        def call(self, x):
            return self.second(self.first(x))

    nets = [Pair(), Pair(), tfe.Sequential([tf.layers.Dense(2, kernel_initializer="ones"), tf.abs])]
    outputs = [net(tf.constant(STEPS[0])) for net in nets]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(outputs), [[x.name for x in net.variables] for net in nets]


@program
def running_means(tf):
    mean, accuracy = tf.contrib.eager.metrics.Mean(), tf.contrib.eager.metrics.Accuracy()
    steps = [
        mean(tf.constant([1.0, 2.0])),
        mean(tf.constant([4.0]), tf.constant([3.0])),
        accuracy(tf.constant([1, 2, 3]), tf.constant([1, 0, 3])),
    ]
    with tf.Session() as session:
        session.run([mean.init_variables(), accuracy.init_variables()])
        return [session.run(step) for step in steps], session.run(
            [mean.result(), accuracy.result()]
        )


@eager
def templates_own_their_variables(tf):
    v1 = tf.compat.v1

    def scaled(x):
        v1.get_variable("count", [], trainable=False)
        with v1.variable_scope("inner"):
            return x * v1.get_variable("w", [], initializer=v1.ones_initializer())

    first, second = (v1.make_template("t", scaled) for _ in range(2))
    first(1.0)
    first.trainable_variables[0].assign(7.0)
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(t=first).save(os.path.join(folder, "t"))
        tf.train.Checkpoint(t=second).restore(path)
        counts = len(first.variables), len(first.non_trainable_variables)
        return second(2.0), counts, tf.train.list_variables(path)
