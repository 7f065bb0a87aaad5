"""A tf.function computes what its Python would, whatever it reads and writes, and wherever."""

import numpy as np
import pytest

from numbatf.compat import v2 as tf
from numbatf.eager import replays
from tests import random_programs


@pytest.mark.parametrize("seed", range(8))
def test_a_traced_program_equals_the_eager_one(v2, monkeypatch, seed):
    program = random_programs.program(seed, length=3)
    expected = random_programs.observed(tf, program, "eager")
    monkeypatch.setattr(replays, "_SIGHTINGS", 2)
    for mode in "mixed", "called", "traced":
        seen = random_programs.observed(tf, program, mode)
        np.testing.assert_allclose(seen, expected, 2e-3, 2e-3, err_msg=f"{mode}: {program}")


@pytest.mark.parametrize("turns", [3, 40])
def test_a_second_derivative_through_a_loop_whose_turns_are_alike(v2, turns):
    u, v = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 5.0])

    @tf.function
    def mixed_derivative(turns):
        with tf.GradientTape() as outer:
            with tf.GradientTape() as inner:
                y = tf.zeros(2)
                for _ in tf.range(turns):
                    y = -v * u
                loss = tf.reduce_sum(y * y)
            slope = inner.gradient(loss, u)
        return outer.gradient(slope, v)

    np.testing.assert_allclose(mixed_derivative(tf.constant(turns)), 4 * u * v)
