"""Depthwise convolution, in which each channel has a filter of its own, and its gradients.

Images are [batch, height, width, channels], and filters [height, width, channels]. Vectors run
along the channels. A table for each axis says which source meets which tap, so nothing is padded,
and one kernel serves both the convolution and its input's gradient.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, simd, target
from numbatf_kernels.codegen.builder import Variable, loop, when
from numbatf_kernels.codegen.intrinsics import procedure, share
from numbatf_kernels.codegen.simd import INT64, Pointer, Vec
from numbatf_kernels.cpu import loops
from numbatf_kernels.memory import Span, ceil_div
from numbatf_kernels.tape import Tape
from numbatf_kernels.window import Slide

Array = Any
_WIDTHS = 3, 1  # the pixels in a tile, or the taps in a tile of the filter's gradient
_VECTORS = 4  # along the channels, so that a tile reads whole cache lines in order
_STRETCH_BYTES = 4096  # of each row, which stay in the first cache while all the taps use them


class _Tile:
    """Sums in registers: `width` rows, each of `count` vectors from channel `first`."""

    def __init__(
        self, dtype: np.dtype, width: int, first: Vec, count: int, mask: Vec | None
    ) -> None:
        self.lanes, self.first, self.mask = target.lanes(dtype.itemsize), first, mask
        zero = simd.constant(first.builder, 0, dtype, self.lanes)
        self.sums = [[Variable(zero) for _ in range(width)] for _ in range(count)]

    def _load(self, row: Pointer, vector: int) -> Vec:
        return (row + self.first + vector * self.lanes).load(self.lanes, self.mask)

    def add_products(self, rows: Pointer, step: Vec, factors: Pointer) -> None:
        for vector, sums in enumerate(self.sums):
            factor = self._load(factors, vector)
            for at, total in enumerate(sums):
                total.set(self._load(rows + step * at, vector).fma(factor, total.get()))

    def store(self, rows: Pointer, step: Vec, adds: bool) -> None:
        for vector, sums in enumerate(self.sums):
            for at, total in enumerate(sums):
                row = rows + step * at
                value = total.get() + self._load(row, vector) if adds else total.get()
                (row + self.first + vector * self.lanes).store(value, self.mask)


def _each_tile(dtype: np.dtype, width: Vec, channels: Vec) -> Iterator[_Tile]:
    """Writes its body for each shape of tile, within the loops that cover the channels."""
    lanes = target.lanes(dtype.itemsize)
    wide, whole = channels - channels % (_VECTORS * lanes), channels - channels % lanes
    for own in _WIDTHS:
        with when(width.eq(own)):
            for start, stop, count in (0, wide, _VECTORS), (wide, whole, 1):
                with loop(start, stop, count * lanes) as first:
                    yield _Tile(dtype, own, first, count, None)
            with when(whole < channels):
                yield _Tile(dtype, own, whole, 1, simd.first_lanes(channels - whole, lanes))


@procedure
def _convolve(
    x: Pointer,
    w: Pointer,
    y: Pointer,
    rows: Pointer,
    columns: Pointer,
    height: Vec,
    length: Vec,
    channels: Vec,
    x_step: Vec,
    y_step: Vec,
    pixels: Vec,
) -> None:
    """Sets `pixels` pixels of y, from the first one's offsets into x under each tap."""
    for tile in _each_tile(x.dtype, pixels, channels):
        with loop(0, height) as i, when(rows[i] >= 0), loop(0, length) as j, when(columns[j] >= 0):
            tile.add_products(x + rows[i] + columns[j], x_step, w + (i * length + j) * channels)
        tile.store(y, y_step, adds=False)


@jit.helper
def _slide_rows(
    x: Array, w: Array, y: Array, rows: Array, columns: Array, tiles: Array, span: tuple[int, int]
) -> None:
    height, length, channels = w.shape
    for number in range(*span):
        image, row = number // len(rows), number % len(rows)
        for at in range(len(tiles)):
            column, pixels, x_step, y_step = tiles[at, 0], tiles[at, 1], tiles[at, 2], tiles[at, 3]
            out, down, across = y[image, row, column], rows[row], columns[column]
            _convolve(
                x[image], w, out, down, across, height, length, channels, x_step, y_step, pixels
            )


@jit.kernel(parallel=True)
def _slide(
    x: Array, w: Array, y: Array, rows: Array, columns: Array, tiles: Array, parts: int
) -> None:
    """One thread owns each row of y."""
    for part in prange(parts):
        _slide_rows(x, w, y, rows, columns, tiles, share(len(y) * len(rows), part, parts))


@procedure
def _add_products(
    x: Pointer,
    dy: Pointer,
    dw: Pointer,
    channels: Vec,
    pixels: Vec,
    x_step: Vec,
    taps: Vec,
    x_down: Vec,
    dw_down: Vec,
) -> None:
    """Adds to `taps` taps, one below another, the sum over `pixels` pixels of x times dy."""
    for tile in _each_tile(x.dtype, taps, channels):
        with loop(0, pixels) as pixel:
            tile.add_products(x + pixel * x_step, x_down, dy + pixel * channels)
        tile.store(dw, dw_down, adds=True)


@jit.helper
def _within(shift: int, step: int, size: int, start: int, stop: int) -> tuple[int, int]:
    """The part of range(start, stop) in which `shift + number * step` is in range(size)."""
    return max(-(shift // step), start), min(-((shift - size) // step), stop)


@jit.helper
def _correlate_rows(
    x: Array, dy: Array, dw: Array, down: Slide, across: Slide, span: tuple[int, int]
) -> None:
    channels = x.shape[3]
    x_step, x_down = across.stride * channels, down.dilation * across.size * channels
    stretch = max(_STRETCH_BYTES // (x_step * x.itemsize), 16)
    for number in range(*span):
        image, row = number // down.outputs, number % down.outputs
        top = row * down.stride - down.before
        highest, end = _within(top, down.dilation, down.size, 0, down.taps)
        for start in range(0, across.outputs, stretch):
            for j in range(across.taps):
                shift, i = j * across.dilation - across.before, highest
                first, stop = _within(
                    shift, across.stride, across.size, start, min(start + stretch, across.outputs)
                )
                while i < end and first < stop:
                    taps = _WIDTHS[0] if end - i >= _WIDTHS[0] else 1
                    under = x[image, top + i * down.dilation, shift + first * across.stride]
                    _add_products(
                        under,
                        dy[image, row, first],
                        dw[i, j],
                        channels,
                        stop - first,
                        x_step,
                        taps,
                        x_down,
                        across.taps * channels,
                    )
                    i += taps


@jit.kernel(parallel=True)
def _correlate(x: Array, dy: Array, sums: Array, down: Slide, across: Slide, parts: int) -> None:
    """Each thread adds its share of dy's rows to a filter of its own."""
    for part in prange(parts):
        _correlate_rows(x, dy, sums[part], down, across, share(len(dy) * down.outputs, part, parts))


def depthwise(tape: Tape, x: Span, w: Span, out: Span, window: Sequence[Slide]) -> None:
    def sources(axis: Slide) -> np.ndarray:
        found = np.arange(axis.outputs)[:, None] * axis.stride + _shifts(axis)
        return np.where(found < axis.size, found, -1)

    _run(tape, x, w, out, list(map(sources, window)), window[1].stride, 1)


def input_gradient(tape: Tape, w: Span, dy: Span, out: Span, window: Sequence[Slide]) -> None:
    def sources(axis: Slide) -> np.ndarray:
        found, missed = np.divmod(np.arange(axis.size)[:, None] - _shifts(axis), axis.stride)
        return np.where((found < axis.outputs) & (missed == 0), found, -1)

    _run(tape, dy, w, out, list(map(sources, window)), 1, window[1].stride)


def filter_gradient(tape: Tape, x: Span, dy: Span, out: Span, window: Sequence[Slide]) -> None:
    parts = _parts(tape, dy, out)
    sums = (
        tape.scratch((parts, *out.shape), out.dtype) if parts > 1 else out.reshape((1, *out.shape))
    )
    loops.zero(tape, loops.whole(sums))
    if dy.size:
        tape.call(
            _correlate, x, dy, sums, *window, parts, title=f"depthwise filter gradient {x.shape}"
        )
    if parts > 1:
        loops.run_loop(tape, loops.sum_rows(sums, out))


def _shifts(axis: Slide) -> np.ndarray:
    return np.arange(axis.taps) * axis.dilation - axis.before


def _run(
    tape: Tape, x: Span, w: Span, y: Span, sources: list[np.ndarray], x_step: int, y_step: int
) -> None:
    """`sources` has, for y's rows and columns, that of x under each tap, or a negative number.

    Columns of y that are `y_step` apart have sources that are `x_step` apart.
    """
    rows, columns = (table * step for table, step in zip(sources, x.strides[1:], strict=False))
    if not x.size:
        loops.zero(tape, loops.whole(y))
        return
    steps = x_step * w.shape[2], y_step * w.shape[2]
    tiles = [(*tile, *steps) for tile in sorted(_tiles(columns >= 0, y_step))]
    tables = [tape.fixed(np.array(table, INT64)) for table in (rows, columns, tiles)]
    tape.call(_slide, x, w, y, *tables, _parts(tape, y, w), title=f"depthwise {y.shape}")


def _tiles(meets: np.ndarray, step: int) -> Iterator[tuple[int, int]]:
    """The first column and the width of runs, `step` apart, that meet the same taps."""
    for phase in range(min(step, len(meets))):
        own = meets[phase::step]
        changes = np.flatnonzero((own[1:] != own[:-1]).any(1)) + 1
        for start, stop in itertools.pairwise([0, *changes.tolist(), len(own)]):
            for width in _WIDTHS:
                while stop - start >= width:
                    yield phase + start * step, width
                    start += width


def _parts(tape: Tape, y: Span, w: Span) -> int:
    vectors = y.size // w.shape[2] * ceil_div(w.shape[2], target.lanes(y.dtype.itemsize))
    return tape.parts_for(vectors * (w.shape[0] * w.shape[1] + 4), y.shape[0] * y.shape[1])
