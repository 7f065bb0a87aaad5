"""Max and average pooling of [batch, height, width, channels] arrays, and their gradients.

Padding takes no part: it is never the maximum and does not count towards an average.
"""

from collections.abc import Sequence

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, target
from numbatf_kernels.codegen.intrinsics import lanes_of, lanewise, load, share, splat, store
from numbatf_kernels.codegen.scalars import PRIMITIVES
from numbatf_kernels.codegen.simd import Vec
from numbatf_kernels.cpu import loops
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape
from numbatf_kernels.window import Slide

Rows = tuple[int, int]  # start and stop


@lanewise
def _maximum(best: Vec, x: Vec) -> Vec:
    return PRIMITIVES["maximum"].emit(best, x)


@lanewise
def _where_chosen(chosen: Vec, otherwise: Vec, x: Vec, best: Vec) -> Vec:
    return (x.eq(best) | x.is_nan()).select(chosen, otherwise)


@jit.helper
def _inputs(axis: Slide, output: int) -> tuple[int, int]:
    """The start and stop of the inputs under one output's window."""
    start = output * axis.stride - axis.before
    return max(start, 0), min(start + axis.taps, axis.size)


@jit.helper
def _max_rows(x: np.ndarray, y: np.ndarray, down: Slide, across: Slide, rows: Rows) -> None:
    channels = x.shape[3]
    for row in range(*rows):
        top, bottom = _inputs(down, row % down.outputs)
        image = row // down.outputs * down.size
        for column in range(across.outputs):
            left, right = _inputs(across, column)
            for c in range(0, channels, lanes_of(x)):
                count = channels - c
                best = load(x, ((image + top) * across.size + left) * channels + c, count)
                for i in range(image + top, image + bottom):
                    for j in range(i * across.size + left, i * across.size + right):
                        best = _maximum(best, load(x, j * channels + c, count))
                store(y, (row * across.outputs + column) * channels + c, count, best)


@jit.kernel(parallel=True)
def _max_pool(x: np.ndarray, y: np.ndarray, down: Slide, across: Slide, parts: int) -> None:
    """One thread owns each row of y."""
    for part in prange(parts):
        _max_rows(x, y, down, across, share(y.shape[0] * y.shape[1], part, parts))


@jit.helper
def _avg_rows(x: np.ndarray, y: np.ndarray, down: Slide, across: Slide, rows: Rows) -> None:
    channels = x.shape[3]
    for row in range(*rows):
        top, bottom = _inputs(down, row % down.outputs)
        image = row // down.outputs * down.size
        for column in range(across.outputs):
            left, right = _inputs(across, column)
            taps = splat(x, (bottom - top) * (right - left))
            for c in range(0, channels, lanes_of(x)):
                count, total = channels - c, splat(x, 0)
                for i in range(image + top, image + bottom):
                    line = splat(x, 0)
                    for j in range(i * across.size + left, i * across.size + right):
                        line = line + load(x, j * channels + c, count)
                    total = total + line
                store(y, (row * across.outputs + column) * channels + c, count, total / taps)


@jit.kernel(parallel=True)
def _avg_pool(x: np.ndarray, y: np.ndarray, down: Slide, across: Slide, parts: int) -> None:
    """One thread owns each row of y."""
    for part in prange(parts):
        _avg_rows(x, y, down, across, share(y.shape[0] * y.shape[1], part, parts))


@jit.helper
def _band(dx: np.ndarray, down: Slide, band: int, bands: int) -> tuple[int, int, int, Rows]:
    """Zeroes one of the `bands` that each image of dx is cut in.

    Returns its image, its first row, its end, and the output rows whose windows touch it.
    """
    image, number = band // bands, band % bands
    first, stop = down.size * number // bands, down.size * (number + 1) // bands
    row = dx.shape[2] * dx.shape[3]
    end = (image * down.size + stop) * row
    for at in range((image * down.size + first) * row, end, lanes_of(dx)):
        store(dx, at, end - at, splat(dx, 0))
    top = max((first + down.before - down.taps) // down.stride + 1, 0)
    bottom = min((stop - 1 + down.before) // down.stride + 1, down.outputs)
    return image, first, stop, (top, bottom)


@jit.helper
def _max_gradient_band(
    x: np.ndarray,
    y: np.ndarray,
    dy: np.ndarray,
    dx: np.ndarray,
    down: Slide,
    across: Slide,
    band: int,
    bands: int,
) -> None:
    image, first, stop, rows = _band(dx, down, band, bands)
    channels, zero = x.shape[3], splat(x, 0)
    for row in range(*rows):
        top, bottom = _inputs(down, row)
        for column in range(across.outputs):
            left, right = _inputs(across, column)
            out = ((image * down.outputs + row) * across.outputs + column) * channels
            for c in range(0, channels, lanes_of(x)):
                count = channels - c
                best, unclaimed = load(y, out + c, count), load(dy, out + c, count)
                for i in range(top, min(bottom, stop)):
                    for j in range(left, right):
                        at = ((image * down.size + i) * across.size + j) * channels + c
                        value = load(x, at, count)
                        if i >= first:
                            claim = _where_chosen(unclaimed, zero, value, best)
                            store(dx, at, count, load(dx, at, count) + claim)
                        unclaimed = _where_chosen(zero, unclaimed, value, best)


@jit.kernel(parallel=True)
def _max_pool_gradient(
    x: np.ndarray,
    y: np.ndarray,
    dy: np.ndarray,
    dx: np.ndarray,
    down: Slide,
    across: Slide,
    bands: int,
    parts: int,
) -> None:
    """A window's gradient goes to its first maximum. One thread owns each band of dx's rows."""
    for part in prange(parts):
        first, stop = share(x.shape[0] * bands, part, parts)
        for band in range(first, stop):
            _max_gradient_band(x, y, dy, dx, down, across, band, bands)


@jit.helper
def _avg_gradient_band(
    dy: np.ndarray, dx: np.ndarray, down: Slide, across: Slide, band: int, bands: int
) -> None:
    image, first, stop, rows = _band(dx, down, band, bands)
    channels = dx.shape[3]
    for row in range(*rows):
        top, bottom = _inputs(down, row)
        for column in range(across.outputs):
            left, right = _inputs(across, column)
            out = ((image * down.outputs + row) * across.outputs + column) * channels
            taps = splat(dx, (bottom - top) * (right - left))
            for c in range(0, channels, lanes_of(dx)):
                count = channels - c
                each = load(dy, out + c, count) / taps
                for i in range(max(top, first), min(bottom, stop)):
                    for j in range(left, right):
                        at = ((image * down.size + i) * across.size + j) * channels + c
                        store(dx, at, count, load(dx, at, count) + each)


@jit.kernel(parallel=True)
def _avg_pool_gradient(
    dy: np.ndarray, dx: np.ndarray, down: Slide, across: Slide, bands: int, parts: int
) -> None:
    """One thread owns each band of dx's rows."""
    for part in prange(parts):
        first, stop = share(dx.shape[0] * bands, part, parts)
        for band in range(first, stop):
            _avg_gradient_band(dy, dx, down, across, band, bands)


@jit.helper
def _chosen_rows(
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
    down: Slide,
    across: Slide,
    rows: Rows,
) -> None:
    channels = x.shape[3]
    for row in range(*rows):
        top, bottom = _inputs(down, row % down.outputs)
        image = row // down.outputs * down.size
        for column in range(across.outputs):
            left, right = _inputs(across, column)
            for c in range(0, channels, lanes_of(x)):
                count, at = channels - c, (row * across.outputs + column) * channels + c
                best, found = load(y, at, count), splat(x, 0)
                # Backwards, so that the first maximum has the last word.
                for i in range(image + bottom - 1, image + top - 1, -1):
                    for j in range(right - 1, left - 1, -1):
                        tap = (i * across.size + j) * channels + c
                        found = _where_chosen(
                            load(values, tap, count), found, load(x, tap, count), best
                        )
                store(out, at, count, found)


@jit.kernel(parallel=True)
def _at_maximum(
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
    down: Slide,
    across: Slide,
    parts: int,
) -> None:
    """One thread owns each row of out."""
    for part in prange(parts):
        _chosen_rows(x, y, values, out, down, across, share(y.shape[0] * y.shape[1], part, parts))


def at_maximum(
    tape: Tape, x: Span, y: Span, values: Span, out: Span, window: Sequence[Slide]
) -> None:
    """For each window, the element of `values` that lies where x has its first maximum, y."""
    tape.call(_at_maximum, x, y, values, out, *window, _parts(tape, out, window))


def max_pool(tape: Tape, x: Span, out: Span, window: Sequence[Slide]) -> None:
    tape.call(_max_pool, x, out, *window, _parts(tape, out, window), title=f"max pool {x.shape}")


def avg_pool(tape: Tape, x: Span, out: Span, window: Sequence[Slide]) -> None:
    tape.call(_avg_pool, x, out, *window, _parts(tape, out, window), title=f"avg pool {x.shape}")


def max_pool_gradient(
    tape: Tape, x: Span, y: Span, dy: Span, out: Span, window: Sequence[Slide]
) -> None:
    _gradient(tape, _max_pool_gradient, [x, y, dy], out, window)


def avg_pool_gradient(tape: Tape, dy: Span, out: Span, window: Sequence[Slide]) -> None:
    _gradient(tape, _avg_pool_gradient, [dy], out, window)


def _gradient(
    tape: Tape, kernel: jit.Kernel, inputs: list[Span], dx: Span, window: Sequence[Slide]
) -> None:
    if not inputs[-1].size:
        loops.zero(tape, loops.whole(dx))
        return
    parts = _parts(tape, inputs[-1], window)
    # Enough bands to share out evenly, each small enough to stay in cache once it is zeroed.
    image_bytes = dx.size // dx.shape[0] * dx.dtype.itemsize
    bands = max(-(-4 * parts // dx.shape[0]), 8 * image_bytes // target.LEVEL2_BYTES)
    bands = max(min(bands, dx.shape[1] // window[0].taps), 1)
    title = f"{kernel.name.replace('_', ' ').strip()} {dx.shape}"
    tape.call(kernel, *inputs, dx, *window, bands, parts, title=title)


def _parts(tape: Tape, y: Span, window: Sequence[Slide]) -> int:
    vectors = y.size // y.shape[3] * -(-y.shape[3] // target.lanes(y.dtype.itemsize))
    return tape.parts_for(3 * vectors * window[0].taps * window[1].taps, y.shape[0] * y.shape[1])
