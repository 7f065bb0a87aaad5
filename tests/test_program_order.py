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
