"""Checks that pass, calls of Python, and writes to part of a variable."""

from benchmarks.workloads import sweep

SMALL, LARGE, FLOATS = (8, 8), (2000, 2000), ("float32", "float64")


def asserted(tf, x):
    with tf.control_dependencies([tf.assert_positive(x, message="x")]):
        return tf.reduce_max(x)


def near(tf, x):
    with tf.control_dependencies([tf.assert_near(x, x * x, atol=5.0)]):
        return tf.reduce_max(x)


def finite(tf, x):
    return tf.reduce_max(tf.check_numerics(x * x, "x"))


def through_python(tf, x):
    return tf.py_func(lambda array: array[0], [x + x], x.dtype)


def assigned_slice(tf, x):
    shape = [2] + x.shape.as_list()
    v = tf.Variable(tf.zeros(shape, x.dtype))
    return v[1].assign(x)[1, 0]


WORKLOADS = (
    sweep("assert_positive", asserted, [SMALL], [LARGE])
    + sweep("assert_near", near, [SMALL], [LARGE], FLOATS)
    + sweep("check_numerics", finite, [SMALL], [LARGE], FLOATS)
    + sweep("py_func", through_python, [SMALL], [LARGE])
    + sweep("slice assignment", assigned_slice, [SMALL], [LARGE])
)
