"""Binary search in sorted rows."""

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit
from numbatf_kernels.codegen.intrinsics import share
from numbatf_kernels.memory import Span, ceil_div
from numbatf_kernels.tape import Tape

_BLOCK = 64


@jit.helper
def _search_block(
    rows: np.ndarray, values: np.ndarray, out: np.ndarray, right: int, row: int, first: int
) -> None:
    """A block's searches take each step together and never branch, so their loads overlap."""
    columns = range(np.uint64(first), np.uint64(min(first + _BLOCK, values.shape[1])))
    own, length = np.uint64(row), rows.shape[1]
    for at in columns:
        out[own, at] = 0
    while length:
        # The last step, with one element left, decides on which side of it a value goes.
        step = max(length // 2, 1)
        for at in columns:
            middle, value = rows[own, np.uint64(out[own, at] + step - 1)], values[own, at]
            is_after = not value < middle if right else middle < value
            out[own, at] += step * is_after
        length -= step


@jit.kernel(parallel=True)
def _search(
    rows: np.ndarray, values: np.ndarray, out: np.ndarray, right: int, blocks: int, parts: int
) -> None:
    """One thread owns each of the `blocks` of each row of out."""
    for part in prange(parts):
        first, stop = share(out.shape[0] * blocks, part, parts)
        for block in range(first, stop):
            _search_block(rows, values, out, right, block // blocks, block % blocks * _BLOCK)


def search(tape: Tape, rows: Span, values: Span, out: Span, right: bool) -> None:
    """How many of rows[i] are below values[i, j], or with `right` not above. No row is empty."""
    blocks = ceil_div(out.shape[1], _BLOCK)
    parts = tape.parts_for(3 * out.size * rows.shape[1].bit_length(), out.shape[0] * blocks)
    tape.call(_search, rows, values, out, int(right), blocks, parts, title=f"search {out.shape}")
