"""Weights that are packed or transformed once must never be used after they change."""

import numpy as np
import pytest

import numbatf as tf
from numbatf_kernels.arrays import dense

RANDOM = np.random.RandomState(0)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("columns", [3, 16, 77])
def test_a_product_follows_its_variable(columns, transposed):
    shape = (columns, 500) if transposed else (500, columns)
    w, x = tf.Variable(RANDOM.randn(*shape)), tf.placeholder(tf.float64, [None, 500])
    y = tf.matmul(x, w, transpose_b=transposed)
    in_loop = tf.while_loop(lambda i: i < 2, lambda i: tf.tuple([i + 1, w.assign(w * 2)])[0], [0])
    changes = [w.initializer, w.assign(-w), tf.scatter_add(w, [1], w[:1]), in_loop, w.initializer]
    with tf.Session() as session:
        for change in changes:
            session.run(change)
            for rows in 9, 40:
                given, now = RANDOM.randn(rows, 500), session.run(w)
                expected = given @ (now.T if transposed else now)
                np.testing.assert_allclose(session.run(y, {x: given}), expected, atol=1e-10)
        assert len(session._machine.prepared) in (1, 2)


def test_a_convolution_follows_its_variable():
    pixels = RANDOM.randn(4, 24, 24, 32).astype("float32")
    w, x = tf.Variable(tf.random_normal([3, 3, 32, 32])), tf.placeholder(tf.float32)
    y = tf.nn.conv2d(x, w, 1, "SAME")
    with tf.Session() as session:
        for _ in range(2):
            session.run(w.initializer)
            expected = dense.conv(pixels, session.run(w), 1, "SAME")
            np.testing.assert_array_equal(session.run(y, {x: pixels}), expected)
        assert len(session._machine.prepared) == 1
