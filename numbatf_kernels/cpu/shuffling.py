"""Shuffling through a window, in TensorFlow's order."""

import numpy as np

from numbatf_kernels.codegen import jit
from numbatf_kernels.cpu.philox import words_at


@jit.kernel()
def random_words(state: np.ndarray, out: np.ndarray, first: int) -> None:
    """Each row of `out` gets the four words of one counter, from `first` on."""
    for row in range(out.shape[0]):
        out[row, 0], out[row, 1], out[row, 2], out[row, 3] = words_at(state, first + row)


@jit.kernel()
def pick(line: np.ndarray, words: np.ndarray, window: int) -> None:
    """Swaps each of the first len(words) places with one of the `window` that start there."""
    for at in range(words.shape[0]):
        other = at + np.int64(np.uint64(words[at]) % np.uint64(min(window, line.shape[0] - at)))
        line[at], line[other] = line[other], line[at]
