"""The other side of a test that exchanges GraphDefs. Run it with TensorFlow 1.15's Python:

    python -m tests.oracle.exchange FOLDER

For each model, it runs the GraphDef that numbatf left in the folder, and leaves its own there.
"""

import sys
from pathlib import Path

import numpy as np

from tests.oracle.cases.parsers import FULL, STORY

FEED = np.linspace(-1, 1, 32, dtype=np.float32).reshape(2, 4, 4, 1)


def without_variables(tf, x):
    rows = tf.reshape(x, [tf.shape(x)[0], -1])
    left, right = tf.unstack(rows, 2)
    picked = tf.where(left > -0.8, left, right)[1::2] + tf.one_hot(2, 8)
    noise = tf.random_uniform([8], seed=1) * tf.cast(tf.argmax(picked), tf.float32)
    return tf.concat([tf.nn.softmax(picked), tf.nn.relu(noise - 1)], 0), tf.no_op()


def trained(tf, x):
    kernel = tf.Variable(tf.truncated_normal([3, 3, 1, 2], seed=2))
    features = tf.nn.relu(tf.nn.conv2d(x, kernel, [1, 1, 1, 1], "SAME"))
    pooled = tf.nn.max_pool(features, [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    logits = tf.matmul(tf.reshape(pooled, [-1, 8]), tf.Variable(tf.ones([8, 3]) * [1, 2, 3]))
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 2], logits=logits)
    loss = tf.reduce_mean(losses)
    return loss, tf.train.AdamOptimizer(0.1).minimize(loss)


def dependent_variables(tf, x):
    first = tf.Variable([1.0, 2.0])
    second = tf.Variable(first.initialized_value() * 2)
    third = tf.Variable(second + 1)
    return third * tf.reduce_max(x), third.assign_add(first)


def embedded(tf, x):
    table = tf.Variable(tf.constant(0.5, shape=[600, 2]))
    loss = tf.reduce_sum(tf.square(tf.gather(table, [3, 1, 3]) - tf.reduce_max(x)))
    return loss, tf.train.RMSPropOptimizer(0.1).minimize(loss)


def from_records(tf, x):
    spec = {"xy": tf.FixedLenFeature([2], tf.float32), "word": tf.VarLenFeature(tf.string)}
    parsed, single = tf.parse_example([FULL], spec), tf.parse_single_example(FULL, spec)
    frames = {"frames": tf.FixedLenSequenceFeature([2], tf.float32)}
    steps = tf.parse_single_sequence_example(STORY, None, frames)[1]["frames"]
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [2.0]), 3.0)
    queue = tf.FIFOQueue(3, tf.float32, [[2]])
    fill = queue.enqueue(tf.stack(tf.decode_csv("4,", [[0.0], [5.0]])))
    with tf.control_dependencies([table.initializer, fill]):
        y = queue.dequeue() * table.lookup(parsed["word"].values) * tf.reduce_max(x)
    return y + parsed["xy"] + single["xy"] + steps, tf.no_op()


MODELS = without_variables, trained, dependent_variables, embedded, from_records


def export(tf, model):
    """A serialized GraphDef, with the nodes x, y, step and init."""
    with tf.Graph().as_default() as graph:
        tf.set_random_seed(3)
        y, step = model(tf, tf.placeholder(tf.float32, [None, 4, 4, 1], "x"))
        tf.identity(y, "y")
        tf.group(step, name="step")
        tf.global_variables_initializer()
    return graph.as_graph_def().SerializeToString()


def run(tf, serialized):
    """The values of y before each of three steps."""
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(serialized), name="")
        session.run("init")
        values = []
        for _ in range(3):
            values.append(session.run("y:0", {"x:0": FEED}))
            session.run("step", {"x:0": FEED})
    return np.array(values)


def main(folder):
    import tensorflow as tf

    tf = tf.compat.v1
    tf.disable_v2_behavior()
    for model in MODELS:
        path = Path(folder) / model.__name__
        np.save(path.with_suffix(".npy"), run(tf, path.with_suffix(".ours").read_bytes()))
        path.with_suffix(".theirs").write_bytes(export(tf, model))


if __name__ == "__main__":
    main(sys.argv[1])
