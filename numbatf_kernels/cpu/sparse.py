"""Kernels on sparse tensors, given as a matrix of indices and a vector of values."""

from typing import Any

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit
from numbatf_kernels.codegen.intrinsics import lanes_of, load, share, splat, store
from numbatf_kernels.cpu import loops
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape

Range = tuple[int, int]  # start and stop


@jit.helper
def _add_run(
    indices: np.ndarray, values: np.ndarray, b: np.ndarray, out: np.ndarray, side: int, run: Range
) -> None:
    """Adds the products of a run of entries that share a row, summing them in registers."""
    width, lanes = b.shape[1], lanes_of(b)
    row, wide = indices[run[0], side] * width, width - width % (4 * lanes)
    for at in range(0, wide, 4 * lanes_of(b)):
        s0, s1 = load(out, row + at, lanes), load(out, row + at + lanes, lanes)
        s2, s3 = load(out, row + at + 2 * lanes, lanes), load(out, row + at + 3 * lanes, lanes)
        for entry in range(*run):
            value, start = splat(b, values[entry]), indices[entry, 1 - side] * width + at
            s0 = s0 + value * load(b, start, lanes)
            s1 = s1 + value * load(b, start + lanes, lanes)
            s2 = s2 + value * load(b, start + 2 * lanes, lanes)
            s3 = s3 + value * load(b, start + 3 * lanes, lanes)
        store(out, row + at, lanes, s0)
        store(out, row + at + lanes, lanes, s1)
        store(out, row + at + 2 * lanes, lanes, s2)
        store(out, row + at + 3 * lanes, lanes, s3)
    for at in range(wide, width, lanes_of(b)):
        total = load(out, row + at, width - at)
        for entry in range(*run):
            start = indices[entry, 1 - side] * width + at
            total = total + splat(b, values[entry]) * load(b, start, width - at)
        store(out, row + at, width - at, total)


@jit.helper
def _product_rows(
    indices: np.ndarray, values: np.ndarray, b: np.ndarray, out: np.ndarray, side: int, rows: Range
) -> None:
    start, count = 0, len(values)
    while start < count:
        row, stop = indices[start, side], start
        if rows[0] <= row < rows[1]:
            while (
                stop < count
                and indices[stop, side] == row
                and 0 <= indices[stop, 1 - side] < len(b)
            ):
                stop += 1
        if stop > start:
            _add_run(indices, values, b, out, side, (start, stop))
        start = max(stop, start + 1)


@jit.kernel(parallel=True)
def _product(
    indices: np.ndarray, values: np.ndarray, b: np.ndarray, out: np.ndarray, side: int, parts: int
) -> None:
    """One thread owns each row of out, and picks its entries from the whole list."""
    for part in prange(parts):
        _product_rows(indices, values, b, out, side, share(len(out), part, parts))


def matmul(tape: Tape, indices: Span, values: Span, b: Span, out: Span, transpose: bool) -> None:
    """out = a @ b, or a.T @ b. The entries of a may be in any order, and strays are skipped."""
    loops.zero(tape, loops.whole(out))
    # Each part reads every index, so only the work on b's rows is shared out.
    parts = tape.parts_for(values.size * (b.shape[1] // 4), out.shape[0])
    tape.call(_product, indices, values, b, out, int(transpose), parts, title="sparse matmul")


@jit.kernel()
def _merge(a: np.ndarray, b: np.ndarray, union: np.ndarray, slots: np.ndarray) -> None:
    i = j = count = 0
    rank = a.shape[1]
    while i < len(a) and j < len(b):
        # Which list goes next is a coin toss, so it is worked out without a branch.
        order: Any = 0
        for axis in range(rank):
            step = np.int64(a[i, axis] > b[j, axis]) - np.int64(a[i, axis] < b[j, axis])
            order = order + step * (order == 0)
        for axis in range(rank):
            union[count, axis] = b[j, axis] + (order <= 0) * (a[i, axis] - b[j, axis])
        slots[i] = slots[len(a) + j] = count
        i, j, count = i + (order <= 0), j + (order >= 0), count + 1
    for rest, first, base in (a, i, 0), (b, j, len(a)):
        for at in range(first, len(rest)):
            for axis in range(rank):
                union[count, axis] = rest[at, axis]
            slots[base + at] = count
            count += 1


def merge(tape: Tape, a: Span, b: Span, union: Span, slots: Span) -> None:
    """Merges two ordered lists of indices into the first rows of `union`, which has room for both.

    `slots` gets the row of `union` for each index of a, and then for each of b.
    """
    tape.call(_merge, a, b, union, slots)
