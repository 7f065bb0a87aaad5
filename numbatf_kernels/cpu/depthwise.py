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
from numbatf_kernels.codegen.builder import Variable, either, loop, when
from numbatf_kernels.codegen.intrinsics import procedure, share
from numbatf_kernels.codegen.simd import INT64, Pointer, Vec
from numbatf_kernels.cpu import loops
from numbatf_kernels.memory import Span, ceil_div
from numbatf_kernels.tape import Tape
from numbatf_kernels.window import Slide

Array = Any
_WIDTHS = 8, 4, 1  # the pixels in a tile
_CHAINS = 4  # sums kept apart, so that each need not wait for the last


def _vectors(array: Pointer, channels: Vec) -> Iterator[tuple[Vec, int, Vec | None]]:
    """Writes a loop over the channels. Gives the first, the lanes, and the last vector's mask."""
    lanes = target.lanes(array.dtype.itemsize)
    with loop(0, channels, lanes) as first:
        for full in either(channels - first >= lanes):
            yield first, lanes, None if full else simd.first_lanes(channels - first, lanes)


def _sums(array: Pointer, lanes: int, count: int) -> list[Variable]:
    return [Variable(simd.constant(array.builder, 0, array.dtype, lanes)) for _ in range(count)]


@procedure
def _tile(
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
    for width in _WIDTHS:
        with when(pixels.eq(width)):
            for first, lanes, mask in _vectors(x, channels):
                sums = _sums(x, lanes, width)
                with (
                    loop(0, height) as i,
                    when(rows[i] >= 0),
                    loop(0, length) as j,
                    when(columns[j] >= 0),
                ):
                    weight = (w + (i * length + j) * channels + first).load(lanes, mask)
                    source = x + rows[i] + columns[j] + first
                    for at, total in enumerate(sums):
                        total.set((source + x_step * at).load(lanes, mask).fma(weight, total.get()))
                for at, total in enumerate(sums):
                    (y + y_step * at + first).store(total.get(), mask)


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
            _tile(x[image], w, out, down, across, height, length, channels, x_step, y_step, pixels)


@jit.kernel(parallel=True)
def _slide(
    x: Array, w: Array, y: Array, rows: Array, columns: Array, tiles: Array, parts: int
) -> None:
    """One thread owns each row of y."""
    for part in prange(parts):
        _slide_rows(x, w, y, rows, columns, tiles, share(len(y) * len(rows), part, parts))


@procedure
def _add_products(
    x: Pointer, dy: Pointer, out: Pointer, channels: Vec, x_step: Vec, pixels: Vec
) -> None:
    """Adds to each channel of `out` the sum, over `pixels` pixels, of x times dy."""
    whole = pixels - pixels % _CHAINS
    for first, lanes, mask in _vectors(x, channels):
        sums = _sums(x, lanes, _CHAINS)
        for start, stop, chains in (0, whole, sums), (whole, pixels, sums[:1]):
            with loop(start, stop, len(chains)) as pixel:
                for at, total in enumerate(chains):
                    left = (x + (pixel + at) * x_step + first).load(lanes, mask)
                    right = (dy + (pixel + at) * channels + first).load(lanes, mask)
                    total.set(left.fma(right, total.get()))
        result = sum((total.get() for total in sums), (out + first).load(lanes, mask))
        (out + first).store(result, mask)


@jit.helper
def _correlate_rows(
    x: Array, dy: Array, dw: Array, down: Slide, across: Slide, span: tuple[int, int]
) -> None:
    channels = x.shape[3]
    for number in range(*span):
        image, row = number // down.outputs, number % down.outputs
        for i in range(down.taps):
            source = row * down.stride + i * down.dilation - down.before
            for j in range(across.taps * (0 <= source < down.size)):
                shift = j * across.dilation - across.before
                first = max(-(shift // across.stride), 0)
                stop = min(-((shift - across.size) // across.stride), across.outputs)
                if first < stop:
                    left, right = (
                        x[image, source, first * across.stride + shift],
                        dy[image, row, first],
                    )
                    _add_products(
                        left, right, dw[i, j], channels, across.stride * channels, stop - first
                    )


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
