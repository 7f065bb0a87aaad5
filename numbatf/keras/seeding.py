"""One seed for Python, NumPy, TensorFlow and Keras's initializers."""

import random

import numpy as np

from numbatf import ops

_source: random.Random | None = None


def set_random_seed(seed: int) -> None:
    """Makes a program's random numbers repeat from run to run."""
    global _source
    if not isinstance(seed, int):
        raise ValueError(f"The seed must be an int, not {seed!r}")
    random.seed(seed)
    np.random.seed(seed)
    ops.set_random_seed(seed)
    _source = random.Random(seed)


def next_seed() -> int | None:
    """A seed for an initializer that has none, if `set_random_seed` was called."""
    return None if _source is None else _source.randint(1, 10**9)
