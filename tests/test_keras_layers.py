"""Keras's layers on placeholders, and what cannot be recorded of them, such as their noise."""

import pytest

import numbatf as tf
from tests.compare import assert_same
from tests.oracle import harness, storage


@pytest.mark.parametrize(
    "name", ["dense_steps", "batch_norm_images", "heads", "both_ways", "time_distributed"]
)
def test_placeholders_give_the_eager_results(name):
    case = harness.families(["keras_layers"])["keras_layers"][name]
    with tf.Graph().as_default():
        seen = storage.plain(case.observe(tf))
    assert_same(seen, storage.read(storage.RECORDED, "keras_layers")[name], case.tolerance, "")
