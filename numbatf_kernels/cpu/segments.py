"""Reductions over segments of rows.

The order in which rows combine follows from the shapes alone, so any number of threads gives the
same bits. Each routine checks the ids as it goes, and says in `valid` whether they were good.
"""

import math
from typing import Any

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, target
from numbatf_kernels.codegen.intrinsics import share
from numbatf_kernels.codegen.simd import INT64
from numbatf_kernels.cpu import loops
from numbatf_kernels.cpu.rows import blank, fold, fold_column, merge, merge_element, run_end
from numbatf_kernels.memory import Span, ceil_div, round_up
from numbatf_kernels.tape import Tape

_IN_ORDER = jit.Choice("in order")  # in place of an array that picks rows
_BLOCK = 16384  # elements
_BAND = 64  # columns are shared out in multiples of this
_BATCH = 256  # rows
_MOST_COPIES = 64


@jit.helper
def _sorted_block(
    how: Any,
    data: np.ndarray,
    picks: Any,
    ids: np.ndarray,
    out: np.ndarray,
    carries: np.ndarray,
    edges: np.ndarray,
    is_column: int,
    step: int,
    block: int,
    left: int,
    right: int,
) -> bool:
    """Reduces the columns from `left` to `right` of one block of `step` rows.

    Rows that continue an earlier block's segment go to this block's row of `carries`. `edges` gets
    their number, and that of the rows of a segment that begins here and ends in a later block.
    """
    (height, width), rows = data.shape, ids.shape[0]
    row, stop = block * step, min(block * step + step, rows)
    previous = np.int64(ids[row - 1] if row else -1)
    head = tail = 0
    while row < stop:
        segment, end = np.int64(ids[row]), run_end(ids, row, stop)
        if previous < -1 or segment < max(previous, np.int64(0)) or segment >= out.shape[0]:
            return False
        into, at, count = out, segment * width + left, end - row
        if segment == previous:
            into, at, head, count = carries, block * width + left, count, 1
        elif end == stop and stop < rows and ids[stop] == segment:
            tail, count = count, 1
        if segment > previous + 1 and left == 0:
            blank(how, out, (previous + 1) * width, segment * width)
        if is_column:
            fold_column(how, into, at, data, row, end, count)
        else:
            fold(how, into, at, data, left, right - left, width, picks, height, row, end, count)
        previous, row = segment, end
    if stop == rows and left == 0:
        blank(how, out, (previous + 1) * width, out.size)
    edges[block, 0], edges[block, 1] = head, tail
    return True


@jit.helper
def _join_blocks(
    how: Any, ids: np.ndarray, out: np.ndarray, carries: np.ndarray, edges: np.ndarray, step: int
) -> None:
    """Completes the segments that span blocks."""
    width, count = out.shape[1], 0
    for block in range(edges.shape[0]):
        row, head, tail = block * step, edges[block, 0], edges[block, 1]
        if head:
            count += head
            goes_on = row + head < ids.shape[0] and ids[row + head] == ids[row]
            at = np.int64(ids[row]) * width
            merge(how, out, at, carries, block * width, width, 1 if goes_on else count)
        if tail:
            count = tail


@jit.kernel(parallel=True)
def _sorted(
    how: Any,
    data: np.ndarray,
    picks: Any,
    ids: np.ndarray,
    out: np.ndarray,
    valid: np.ndarray,
    carries: np.ndarray,
    edges: np.ndarray,
    is_column: int,
    step: int,
    bands: int,
    parts: int,
) -> None:
    """One thread owns each band of each block's columns, and the segments that begin there."""
    valid[0] = True
    width = data.shape[1]
    band = -(-width // (bands * _BAND)) * _BAND
    for part in prange(parts):
        first, stop = share(edges.shape[0] * bands, part, parts)
        for task in range(first, stop):
            block, left = task // bands, task % bands * band
            right = max(min(left + band, width), left)
            if not _sorted_block(
                how, data, picks, ids, out, carries, edges, is_column, step, block, left, right
            ):
                valid[0] = False
    if valid[0]:
        _join_blocks(how, ids, out, carries, edges, step)


def sorted_segments(tape: Tape, data: Span, ids: Span, out: Span, valid: Span, how: str) -> None:
    """out[s] combines the rows of the matrix `data` whose id is s. The ids must not decrease."""
    _reduce_sorted(tape, data, _IN_ORDER, ids, out, valid, how)


def sparse_segments(
    tape: Tape, data: Span, picks: Span, ids: Span, out: Span, valid: Span, how: str
) -> None:
    """`sorted_segments` of data[picks], where data has rows. The caller checks the picks."""
    _reduce_sorted(tape, data, picks, ids, out, valid, how)


def _reduce_sorted(
    tape: Tape, data: Span, picks: Any, ids: Span, out: Span, valid: Span, how: str
) -> None:
    if not ids.size:
        loops.fill(tape, out, int(how == "prod"))
        loops.fill(tape, valid, True)
        return
    choice, data, out = _choice(how, data), _as_reals(data), _as_reals(out)
    width = data.shape[1]
    step = max(_BLOCK // max(width, 4), 32)
    blocks = ceil_div(ids.size, step)
    parts = tape.parts_for(_cycles(ids.size + out.shape[0], data), blocks * ceil_div(width, 256))
    bands = parts if blocks < 4 * parts and width >= 256 * parts else 1
    scratch = tape.scratch((blocks, width), data.dtype), tape.scratch((blocks, 2), INT64)
    options = int(width == 1 and picks is _IN_ORDER), step, bands, parts
    title = f"segment {how} {data.shape}"
    tape.call(_sorted, choice, data, picks, ids, out, valid, *scratch, *options, title=title)


@jit.helper
def _scatter_rows(
    how: Any,
    data: np.ndarray,
    ids: np.ndarray,
    copies: np.ndarray,
    batches: np.ndarray,
    segments: int,
    owners: int,
    task: int,
) -> bool:
    """Combines one copy's share of the rows into it, for the segments of one owner."""
    width, copy, owner = data.shape[1], task // owners, task % owners
    start, stop = share(ids.shape[0], copy, copies.shape[0])
    base, valid = copy * copies.shape[1], True
    if width == 1:
        for row in range(start, stop):
            segment = np.int64(ids[np.uint64(row)])
            if np.uint64(segment) < np.uint64(segments):
                merge_element(how, copies, base + segment, data, row)
            elif segment >= 0:
                return False
        return True
    for first in range(start, stop, _BATCH):
        # Listing this owner's rows first avoids a branch that could not be predicted.
        count = 0
        for row in range(first, min(first + _BATCH, stop)):
            segment = np.int64(ids[row])
            valid &= bool(segment < segments)
            is_own = (segment * 0x9E3779B9 & 0xFFFFFFFF) * owners >> 32 == owner
            batches[task, count] = row
            count += is_own & (np.uint64(segment) < np.uint64(segments))
        for at in range(count):
            row = batches[task, at]
            merge(how, copies, base + ids[row] * width, data, row * width, width, 1)
    return valid


@jit.kernel(parallel=True)
def _unsorted(
    how: Any,
    data: np.ndarray,
    ids: np.ndarray,
    copies: np.ndarray,
    valid: np.ndarray,
    batches: np.ndarray,
    segments: int,
    owners: int,
    parts: int,
) -> None:
    """Each share of the rows has its own copy of the output, whose segments `owners` threads share.

    A hash gives each segment its owner, since small ids are often the common ones.
    """
    valid[0] = True
    for part in prange(parts):
        first, stop = share(batches.shape[0], part, parts)
        for task in range(first, stop):
            if not _scatter_rows(how, data, ids, copies, batches, segments, owners, task):
                valid[0] = False


@jit.kernel(parallel=True)
def _join_copies(how: Any, copies: np.ndarray, in_order: Any, out: np.ndarray, parts: int) -> None:
    """One thread owns each band of out's elements."""
    count, stride = copies.shape
    for part in prange(parts):
        first, stop = share(-(-out.size // _BAND), part, parts)
        left, right = first * _BAND, min(stop * _BAND, out.size)
        fold(how, out, left, copies, left, right - left, stride, in_order, count, 0, count, 1)


def unsorted_segments(
    tape: Tape, data: Span, ids: Span, out: Span, valid: Span, how: str, initial: Any
) -> None:
    """out[s] combines `initial` and the rows of the matrix `data` whose id is s.

    `how` is "sum", "prod", "min" or "max". Rows with a negative id are left out.
    """
    (rows, width), segments, item = data.shape, out.shape[0], data.dtype.itemsize
    # Copies pay only while they are small beside the data. Wide rows can do without them.
    is_wide = width * item >= target.CACHE_LINE
    worthwhile = min(rows // (segments * (16 if is_wide else 4) + 1), data.size // _BLOCK)
    count = min(1 << max(worthwhile.bit_length() - 1, 0), _MOST_COPIES)
    copies = out.reshape((1, out.size))
    if count > 1:
        copies = tape.scratch((count, round_up(out.size, 2 * target.CACHE_LINE // item)), out.dtype)
    loops.fill(tape, copies, initial)
    choice, data, copies = _choice(how, data), _as_reals(data), _as_reals(copies)
    parts = tape.parts_for(_cycles(rows, data), count * (max(segments, 1) if is_wide else 1))
    owners = parts // math.gcd(parts, count) if is_wide and count < 4 * parts else 1
    batches = tape.scratch((count * owners, _BATCH), INT64)
    title = f"unsorted segment {how} {data.shape}"
    tape.call(
        _unsorted, choice, data, ids, copies, valid, batches, segments, owners, parts, title=title
    )
    if count > 1 and out.size:
        parts = tape.parts_for(_cycles(count, copies), ceil_div(out.size, _BAND))
        tape.call(_join_copies, choice, copies, _IN_ORDER, _as_reals(out), parts)


def _choice(how: str, data: Span) -> jit.Choice:
    return jit.Choice("complex_prod" if how == "prod" and data.dtype.kind == "c" else how)


def _as_reals(matrix: Span) -> Span:
    if matrix.dtype.kind != "c":
        return matrix
    rows, width = matrix.shape
    return Span(matrix.buffer, np.finfo(matrix.dtype).dtype, (rows, 2 * width), matrix.offset)


def _cycles(rows: int, matrix: Span) -> float:
    return rows * (2 + matrix.shape[1] * matrix.dtype.itemsize / 16)
