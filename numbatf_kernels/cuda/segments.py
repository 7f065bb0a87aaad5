"""Reductions over segments of rows. Unsorted ids are sorted first, so that nothing is atomic.

A thread owns each element of the result. It takes a long segment in chunks, whose totals other
threads have found.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from numbatf_kernels.codegen import scalars
from numbatf_kernels.cpu import loops
from numbatf_kernels.cuda import sorting
from numbatf_kernels.cuda.code import Array, helper, kernel
from numbatf_kernels.cuda.tape import GpuTape, require_reals
from numbatf_kernels.memory import Span

_HOWS = "sum", "mean", "sqrt_n", "prod", "min", "max"
_SUM, _MEAN, _SQRT_N, _PROD, _MIN, _MAX = range(6)
_PRIMITIVES = {"prod": "multiply", "min": "minimum", "max": "maximum"}


@helper
def _combine(how: int, total: Any, x: Any) -> Any:
    if how == _PROD:
        return total * x
    if how == _MIN:
        return x if x < total or x != x else total
    if how == _MAX:
        return x if x > total or x != x else total
    return total + x


@helper
def _source(picks: Array, row: int, height: int, is_picked: int) -> Any:
    return min(max(np.int64(picks[row]), 0), height - 1) if is_picked else row


@helper
def _first_from(ids: Array, rows: int, segment: int) -> int:
    """The first row whose id is `segment` or more."""
    low, high = 0, rows
    while low < high:
        middle = (low + high) // 2
        if ids[middle] < segment:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _chunk_totals(dtype: np.dtype, how: int) -> Callable[..., None]:
    real = dtype.type

    def chunk_totals(
        count: int, data: Array, picks: Array, ids: Array, totals: Array, sizes: tuple[int, ...]
    ) -> None:
        """Only of the chunks that lie within one segment."""
        height, width, _, chunk, is_picked = sizes
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            start, column = task // width * chunk, task % width
            if ids[start] == ids[start + chunk - 1]:
                total = data[_source(picks, start, height, is_picked) * width + column]
                for row in range(start + 1, start + chunk):
                    x = data[_source(picks, row, height, is_picked) * width + column]
                    total = real(_combine(how, total, x))
                totals[task] = total

    return chunk_totals


@kernel
def _segment_totals(dtype: np.dtype, how: int) -> Callable[..., None]:
    real, is_float = dtype.type, dtype.kind == "f"
    wide = real if is_float or dtype.itemsize == 8 else np.int64

    def segment_totals(
        count: int,
        data: Array,
        picks: Array,
        ids: Array,
        totals: Array,
        ends: Array,
        out: Array,
        sizes: tuple[int, ...],
    ) -> None:
        """`ends` has what a total starts from, and the result of an empty segment."""
        height, width, rows, chunk, is_picked = sizes
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            segment, column = task // width, task % width
            start, stop = _first_from(ids, rows, segment), _first_from(ids, rows, segment + 1)
            total, row = ends[0], start
            while row < stop:
                if row + chunk <= stop and row % chunk == 0:
                    x, row = totals[row // chunk * width + column], row + chunk
                else:
                    x, row = data[_source(picks, row, height, is_picked) * width + column], row + 1
                total = real(_combine(how, total, x))
            if stop <= start:
                total = ends[1]
            elif how == _SQRT_N:
                total = real(total / real(math.sqrt(stop - start)))
            elif how == _MEAN and is_float:
                total = real(total / real(stop - start))
            elif how == _MEAN:
                size = abs(wide(total)) // wide(stop - start)  # towards zero
                total = real(-size) if total < 0 else real(size)
            out[task] = total

    return segment_totals


@kernel
def _check_ids() -> Callable[..., None]:
    def check_ids(count: int, ids: Array, valid: Array, segments: int, in_order: int) -> None:
        for row in range(cuda.grid(1), count, cuda.gridsize(1)):
            least = ids[row - 1] if row else 0
            if ids[row] >= segments or (in_order and ids[row] < least):
                valid[0] = 0

    return check_ids


def sorted_segments(tape: GpuTape, data: Span, ids: Span, out: Span, valid: Span, how: str) -> None:
    sparse_segments(tape, data, None, ids, out, valid, how)


def sparse_segments(
    tape: GpuTape, data: Span, picks: Span | None, ids: Span, out: Span, valid: Span, how: str
) -> None:
    require_reals(data, ids)
    start = scalars.identity(_PRIMITIVES.get(how, "add"), data.dtype)
    _check(tape, ids, out, valid, in_order=True)
    _reduce(tape, data, picks, ids, out, how, [start, how == "prod"])


def unsorted_segments(
    tape: GpuTape, data: Span, ids: Span, out: Span, valid: Span, how: str, initial: Any
) -> None:
    require_reals(data, ids)
    _check(tape, ids, out, valid, in_order=False)
    ids, picks = sorting.ascending(tape, ids)
    _reduce(tape, data, picks, ids, out, how, [initial, initial])


def _check(tape: GpuTape, ids: Span, out: Span, valid: Span, in_order: bool) -> None:
    loops.fill(tape, valid, True)
    tape.spread(_check_ids(), ids.size, ids, valid, out.shape[0], in_order)


def _reduce(
    tape: GpuTape, data: Span, picks: Span | None, ids: Span, out: Span, how: str, ends: list[Any]
) -> None:
    rows, options = ids.size, (data.dtype, _HOWS.index(how))
    chunk = max(math.isqrt(rows), tape.device.block)
    totals = tape.scratch((rows // chunk, data.shape[1]), data.dtype)
    sizes = *data.shape, rows, chunk, picks is not None
    inputs, edges = (data, picks or ids, ids, totals), tape.fixed(np.array(ends, data.dtype))
    tape.spread(_chunk_totals(*options), totals.size, *inputs, sizes)
    tape.spread(_segment_totals(*options), out.size, *inputs, edges, out, sizes)


@kernel
def _sum_repeats() -> Callable[..., None]:
    def sum_repeats(
        count: int, rows: Array, keys: Array, order: Array, sums: Array, firsts: Array, width: int
    ) -> None:
        """The thread of a key's first row owns its sum."""
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            start, column = task // width, task % width
            if start == 0 or keys[start] != keys[start - 1]:
                first, at = np.int64(order[start]), start
                total = rows[first * width + column]
                while at < count // width and keys[at] == keys[start]:
                    if at > start:
                        total += rows[np.int64(order[at]) * width + column]
                    if column == 0:
                        firsts[order[at]] = first
                    at += 1
                sums[first * width + column] = total

    return sum_repeats


def sum_repeats(tape: GpuTape, rows: Span, keys: Span, sums: Span, firsts: Span) -> None:
    require_reals(rows)
    in_order = sorting.ascending(tape, keys)
    tape.spread(_sum_repeats(), rows.size, rows, *in_order, sums, firsts, rows.shape[1])
