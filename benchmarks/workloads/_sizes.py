"""BENCHMARK_SHAPES seeds odd sizes in place of the usual ones."""

import os

import numpy as np

_SEED = os.environ.get("BENCHMARK_SHAPES")


class Sizes:
    """Each suite has its own, so that its sizes do not depend on which others have loaded."""

    def __init__(self):
        self._random = np.random.RandomState(int(_SEED or 0))

    def about(self, *sizes):
        """The sizes, or else odd ones from two thirds of each to four thirds."""
        draw = self._random.uniform
        return tuple(int(n * draw(2 / 3, 4 / 3)) | 1 if _SEED else n for n in sizes)

    def one_of(self, usual, *others):
        return int(self._random.choice(others)) if _SEED else usual
