"""A tf.function computes what its Python would, whatever it reads and writes, and wherever."""

import numpy as np
import pytest

from numbatf.compat import v2 as tf
from tests import random_programs


@pytest.mark.parametrize("seed", range(12))
def test_a_traced_program_equals_the_eager_one(v2, seed):
    program = random_programs.program(seed, length=3)
    expected = random_programs.observed(tf, program, "eager")
    for mode in "called", "traced":
        seen = random_programs.observed(tf, program, mode)
        np.testing.assert_allclose(seen, expected, 2e-3, 2e-3, err_msg=f"{mode}: {program}")
