"""A mistake raises TensorFlow's error, which names the cause, the op and the user's line."""

import re

import numpy as np
import pytest

import numbatf as tf
from numbatf.errors import FailedPreconditionError, InvalidArgumentError


def missing_feed(session):
    x = tf.placeholder(tf.float32, [None, 3], "pixels")  # here
    session.run(x + 1)


def ill_shaped_feed(session):
    x = tf.placeholder(tf.float32, [None, 3], "pixels")  # here
    session.run(x + 1, {x: np.ones((2, 4))})


def feed_of_text(session):
    x = tf.placeholder(tf.float32, name="pixels")  # here
    session.run(x + 1, {x: ["one"]})


def uninitialised_variable(session):
    w = tf.Variable([1.0], name="weights")
    session.run(w * 2)  # here


def mismatched_dtypes(session):
    tf.matmul(tf.ones([2, 2]), tf.ones([2, 2], tf.int32), name="logits")  # here


def mismatched_shapes(session):
    tf.matmul(tf.ones([2, 3]), tf.ones([4, 5]), name="logits")  # here


def shapes_that_mismatch_once_fed(session):
    x = tf.placeholder(tf.float32)
    y = tf.add(x, tf.ones([5]), name="biased")  # here
    session.run(y, {x: np.ones((2, 4))})


def label_out_of_range(session):
    y = tf.placeholder(tf.int32, [2])
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=tf.ones([2, 3]))  # here
    session.run(loss, {y: [1, 17]})


MISTAKES = [
    (missing_feed, InvalidArgumentError, r"feed a value.*'pixels' \(Placeholder\)"),
    (ill_shaped_feed, ValueError, r"\(2, 4\).*\(\?, 3\).*'pixels' \(Placeholder\)"),
    (feed_of_text, ValueError, r"'one'.*float32.*'pixels' \(Placeholder\)"),
    (
        uninitialised_variable,
        FailedPreconditionError,
        r"uninitialized value weights.*initializer.*Mul",
    ),
    (mismatched_dtypes, TypeError, r"int32.*float32.*'logits' \(MatMul\)"),
    (mismatched_shapes, ValueError, r"3.*4.*'logits' \(MatMul\)"),
    (shapes_that_mismatch_once_fed, InvalidArgumentError, r"4.*5.*'biased' \(Add\)"),
    (label_out_of_range, InvalidArgumentError, r"17.*\[0, 3\).*\(SparseSoftmaxCrossEntropy"),
]


@pytest.mark.parametrize(("mistake", "kind", "message"), MISTAKES)
def test_the_message(mistake, kind, message):
    with tf.Session() as session:
        with pytest.raises(kind, match=f"(?s){message}") as caught:
            mistake(session)
        assert re.search(r"test_bad_input\.py:\d+\n.*# here$", str(caught.value))
        assert session.run(tf.constant(2) + 1) == 3


def test_a_closed_session():
    with tf.Session() as session:
        one = tf.constant(1)
        session.run(one)
    with pytest.raises(RuntimeError, match="closed Session"):
        session.run(one)


@pytest.mark.parametrize("label", [-1, 3, 2**31 - 1])
def test_a_step_that_fails_changes_no_variable(label):
    labels, logits = tf.placeholder(tf.int32, [2]), tf.Variable(tf.ones([2, 3]))
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    train = tf.train.AdamOptimizer().minimize(loss, tf.train.get_or_create_global_step())
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(train, {labels: [0, 1]})
        before = session.run(tf.global_variables())
        with pytest.raises(InvalidArgumentError, match=str(label)):
            session.run(train, {labels: [0, label]})
        np.testing.assert_equal(session.run(tf.global_variables()), before)
