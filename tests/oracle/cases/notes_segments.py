"""The notes' worked examples of segment reductions and top_k."""

import numpy as np

from tests.oracle.harness import program


@program
def segment_sum_of_a_vector(tf):
    return tf.Session().run(tf.segment_sum(tf.constant([1, 2, 3, 4]), tf.constant([0, 0, 1, 1])))


@program
def segmentation(tf):
    ids = tf.constant([0, 1, 1, 2, 2])
    x = tf.constant([[2, 5, 3, -5], [0, 3, -2, 5], [4, 3, 5, 3], [6, 1, 4, 0], [6, 1, 4, 0]])
    functions = tf.segment_sum, tf.segment_prod, tf.segment_min, tf.segment_max, tf.segment_mean
    with tf.Session():
        return [function(x, ids).eval() for function in functions]


@program
def top_two(tf):
    found = tf.Session().run(tf.nn.top_k(tf.constant(np.random.RandomState(0).rand(3, 4)), k=2))
    return type(found).__name__, found.values, found.indices


@program
def in_top_two(tf):
    predictions = tf.constant(np.random.RandomState(0).rand(3, 4), tf.float32)
    return tf.Session().run(tf.nn.in_top_k(predictions, [3, 3, 3], 2))
