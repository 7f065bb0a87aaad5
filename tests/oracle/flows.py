"""Models with conds, loops, functions and resource variables, to exchange as GraphDefs.

    python -m tests.oracle.flows write FOLDER    # leaves each one's GraphDef and results
    python -m tests.oracle.flows run FOLDER      # leaves the results of numbatf's GraphDefs

The first line made the fixtures, with each TensorFlow's Python.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

from tests.oracle import exchange


def _weights(tf, *shape):
    values = np.sin(np.arange(np.prod(shape)) * 1.7 + len(shape)).reshape(shape) * 0.6
    return tf.Variable(values.astype(np.float32))


def _fitted(tf, y, optimizer=None):
    loss = tf.reduce_mean(tf.square(y - 0.25))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        return loss, (optimizer or tf.train.MomentumOptimizer(0.1, 0.5)).minimize(loss)


def _rows(tf, x):
    return tf.reshape(x, [-1, 4])


def nested_conds(tf, x):
    w, rows = _weights(tf, 4), _rows(tf, x)
    high = tf.reduce_sum(w) > 0.1

    def inner():
        return tf.cond(w[0] > 0, lambda: tf.tanh(rows * w), lambda: rows * w * w), tf.sin(w)

    first, second = tf.cond(high, lambda: (rows + w, w), inner)
    first += tf.cond(high, lambda: tf.gather(w, [0, 0, 2, 1]), lambda: tf.gather(w, [3, 2, 1, 0]))
    third = tf.case([(w[1] > 5, lambda: w), (w[1] > -5, lambda: first * w)], lambda: first)
    return _fitted(tf, tf.cond(high, lambda: first, lambda: third * second))


def batch_norm(tf, x):
    """With a fused norm in a cond, and averages that are updated inside a branch."""
    training = tf.placeholder_with_default(True, [])
    scale, offset = _weights(tf, 1), _weights(tf, 1)
    mean, variance = (tf.Variable([value], trainable=False) for value in (0.0, 1.0))

    def learn():
        y, found, spread = tf.nn.fused_batch_norm(x * x, scale, offset)
        updates = [tf.assign_sub(mean, (mean - found) * 0.5), tf.assign(variance, spread)]
        with tf.control_dependencies(updates):
            return tf.identity(y)

    def serve():
        return tf.nn.fused_batch_norm(x * x, scale, offset, mean, variance, is_training=False)[0]

    _, step = _fitted(tf, tf.cond(training, learn, serve), tf.train.AdamOptimizer(0.1))
    return tf.reduce_sum(tf.cond(tf.logical_not(training), learn, serve)), step


def recurrent(tf, x):
    """What dynamic_rnn builds, on embeddings."""
    kernel, table = _weights(tf, 6, 2), _weights(tf, 5, 4)
    steps = tf.transpose(x[..., 0] + tf.gather(table, [1, 3, 3, 0]), [1, 0, 2])
    count = tf.shape(x)[0] + 2
    inputs = tf.TensorArray(tf.float32, count).unstack(steps)

    def turn(time, state, outputs):
        new = tf.tanh(tf.matmul(tf.concat([inputs.read(time), state], 1), kernel))
        new = tf.where(time < tf.constant([4, 2]), new, state)
        return time + 1, new, outputs.write(time, new)

    start = 0, tf.zeros([2, 2]), tf.TensorArray(tf.float32, count)
    _, state, outputs = tf.while_loop(lambda time, *_: time < count, turn, start)
    return _fitted(tf, outputs.stack() + state, tf.train.AdamOptimizer(0.1))


def dynamic_rnn(tf, x):
    start = tf.constant_initializer(np.sin(np.arange(48)).reshape(6, 8))
    cell = tf.nn.rnn_cell.LSTMCell(2, initializer=start)
    _, state = tf.nn.dynamic_rnn(cell, x[..., 0], [4, 3], dtype=tf.float32)
    # Its updates come after the loop, and yet the gradient's counter in the loop waits for them.
    return _fitted(tf, tf.layers.batch_normalization(state.h, training=True))


def cond_in_loop(tf, x):
    w = _weights(tf, 4)

    def turn(h, row):
        return tf.cond(row[0] > 0, lambda: tf.tanh(h * w + row), lambda: h * row + w)

    return _fitted(tf, tf.scan(turn, _rows(tf, x)))


def loop_in_loop(tf, x):
    w = _weights(tf, 4)

    def outer(time, h):
        def inner(count, g):
            return count + 1, tf.tanh(g * w + 0.5)

        return time + 1, tf.while_loop(lambda count, _: count <= time, inner, (0, h))[1] + h

    return _fitted(tf, tf.while_loop(lambda time, _: time < 3, outer, (0, _rows(tf, x)))[1])


def arrays_in_loops(tf, x):
    w = _weights(tf, 4)

    def each(block):
        return tf.map_fn(lambda row: tf.sin(row * w), block * w)

    return _fitted(tf, tf.cond(w[0] < 9, lambda: tf.map_fn(each, x[..., 0]), lambda: x[..., 0]))


def growing(tf, x):
    w, rows = _weights(tf, 4), _rows(tf, x)

    def turn(time, array):
        return time + 1, array.write(time, rows[: time + 1] * w)

    start = 0, tf.TensorArray(tf.float32, 0, True, clear_after_read=False, infer_shape=False)
    _, array = tf.while_loop(lambda time, _: time < 3, turn, start)
    return tf.reduce_sum(array.concat()) + array.read(1)[1], tf.assign_add(w, rows[0])


def pieces(tf, x):
    w = _weights(tf, 4)
    array = tf.TensorArray(tf.float32, 2, infer_shape=False, clear_after_read=False)
    array = array.split(_rows(tf, x) * w, [3, 5])
    return _fitted(tf, array.concat() * tf.reduce_sum(array.read(0)))


def counting(tf, x):
    total = tf.Variable(0.0)

    def turn(time):
        with tf.control_dependencies([tf.assign_add(total, tf.reduce_max(x) + 1)]):
            return time + 1

    return total + 0, tf.while_loop(lambda time: time < 3, turn, [0], parallel_iterations=1)


def functions(tf, x):
    w, calls = _weights(tf, 4), tf.Variable(0.0, trainable=False)

    @tf.function(autograph=False)
    def layer(rows):
        return tf.nn.top_k(tf.tanh(rows * w), 2)[0]

    @tf.function(autograph=False)
    def model(rows):
        calls.assign_add(1.0)
        return tf.switch_case(tf.shape(rows)[1] - 3, [lambda: rows[:, :2], lambda: layer(rows)])

    loss, step = _fitted(tf, model(_rows(tf, x)))
    with tf.control_dependencies([loss]):
        return loss + calls.read_value(), step


OURS = [nested_conds, batch_norm, recurrent, dynamic_rnn, cond_in_loop, loop_in_loop]
OURS += [arrays_in_loops, growing, pieces, counting]
# TensorFlow 2 writes resource variables, and If and While with functions.
THEIRS = {1: OURS, 2: [*(x for x in OURS if x is not dynamic_rnn), functions]}


def main(action, folder):
    import tensorflow as tf

    version, tf, results = int(tf.__version__[0]), tf.compat.v1, {}
    tf.disable_eager_execution()
    if action == "write":
        for model in THEIRS[version]:
            path = Path(folder, model.__name__ + ".pb.gz")
            with gzip.GzipFile(path, "wb", mtime=0) as file:
                file.write(exchange.export(tf, model))
    for path in sorted(Path(folder).glob("*.pb.gz")):
        results[path.name[:-6]] = exchange.run(tf, gzip.decompress(path.read_bytes())).tolist()
    Path(folder, "results.json").write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
