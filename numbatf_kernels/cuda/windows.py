"""Pools and depthwise convolution of [batch, height, width, channels] arrays, with gradients.

A thread owns each element of the result, and neighbouring threads take neighbouring channels.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import cuda

from numbatf_kernels.cpu import loops
from numbatf_kernels.cuda.code import Array, Kernel, helper, kernel
from numbatf_kernels.cuda.tape import GpuTape, require_reals
from numbatf_kernels.memory import Span, ceil_div
from numbatf_kernels.window import Slide

Window = Sequence[Slide]
_PIXELS = 256  # that one thread adds into a filter's gradient


@helper
def _pixel(task: int, height: int, width: int, channels: int) -> tuple[int, int, int, int]:
    """The image, row, column and channel of a flat index."""
    pixel = task // channels
    return pixel // (height * width), pixel // width % height, pixel % width, task % channels


@helper
def _inputs(axis: Slide, output: int) -> tuple[int, int]:
    """The start and stop of the inputs under one output's window, which is not dilated."""
    start = output * axis.stride - axis.before
    return max(start, 0), min(start + axis.taps, axis.size)


@helper
def _outputs(axis: Slide, at: int) -> tuple[int, int]:
    """The start and stop of the outputs whose windows cover one input."""
    first = max((at + axis.before - axis.taps) // axis.stride + 1, 0)
    return first, min((at + axis.before) // axis.stride + 1, axis.outputs)


@helper
def _in_x(down: Slide, across: Slide, channels: int, image: int, i: int, j: int) -> int:
    return ((image * down.size + i) * across.size + j) * channels


@helper
def _in_y(down: Slide, across: Slide, channels: int, image: int, i: int, j: int) -> int:
    return ((image * down.outputs + i) * across.outputs + j) * channels


@helper
def _first_maximum(x: Array, best: Any, down: Slide, across: Slide, channels: int, at: int) -> int:
    """Where in x the window of the output `at` first has the value `best`, or else -1."""
    image, row, column, channel = _pixel(at, down.outputs, across.outputs, channels)
    (top, bottom), (left, right) = _inputs(down, row), _inputs(across, column)
    for i in range(top, bottom):
        for j in range(left, right):
            tap = _in_x(down, across, channels, image, i, j) + channel
            if x[tap] == best or x[tap] != x[tap]:
                return tap
    return -1


@kernel
def _pool(dtype: np.dtype, averages: bool) -> Callable[..., None]:
    real = dtype.type

    def pool(count: int, x: Array, y: Array, down: Slide, across: Slide, channels: int) -> None:
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            image, row, column, channel = _pixel(task, down.outputs, across.outputs, channels)
            (top, bottom), (left, right) = _inputs(down, row), _inputs(across, column)
            total = (
                real(0)
                if averages
                else x[_in_x(down, across, channels, image, top, left) + channel]
            )
            for i in range(top, bottom):
                line = real(0)
                for j in range(left, right):
                    value = x[_in_x(down, across, channels, image, i, j) + channel]
                    if averages:
                        line += value
                    elif value > total or value != value:
                        total = value
                if averages:
                    total += line
            if averages:
                y[task] = total / real((bottom - top) * (right - left))
            else:
                y[task] = total

    return pool


@kernel
def _pool_gradient(dtype: np.dtype, averages: bool) -> Callable[..., None]:
    real = dtype.type

    def pool_gradient(
        count: int,
        x: Array,
        y: Array,
        dy: Array,
        dx: Array,
        down: Slide,
        across: Slide,
        channels: int,
    ) -> None:
        """A maximum's gradient goes to the first element of its window that equals it."""
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            image, i, j, channel = _pixel(task, down.size, across.size, channels)
            rows, columns, total = _outputs(down, i), _outputs(across, j), real(0)
            for row in range(rows[0], rows[1]):
                for column in range(columns[0], columns[1]):
                    at = _in_y(down, across, channels, image, row, column) + channel
                    if averages:
                        (top, bottom), (left, right) = _inputs(down, row), _inputs(across, column)
                        total += dy[at] / real((bottom - top) * (right - left))
                    elif not x[task] < y[at] and task == _first_maximum(
                        x, y[at], down, across, channels, at
                    ):
                        total += dy[at]
            dx[task] = total

    return pool_gradient


@kernel
def _at_maximum(dtype: np.dtype) -> Callable[..., None]:
    real = dtype.type

    def at_maximum(
        count: int,
        x: Array,
        y: Array,
        values: Array,
        out: Array,
        down: Slide,
        across: Slide,
        channels: int,
    ) -> None:
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            tap = _first_maximum(x, y[task], down, across, channels, task)
            out[task] = values[tap] if tap >= 0 else real(0)

    return at_maximum


@helper
def _met(axis: Slide, at: int, tap: int, backwards: bool) -> int:
    """The input that an output meets at a tap, or the output that an input does. Else -1."""
    shift = tap * axis.dilation - axis.before
    if not backwards:
        return at * axis.stride + shift if at * axis.stride + shift < axis.size else -1
    output = (at - shift) // axis.stride
    return output if output < axis.outputs and output * axis.stride == at - shift else -1


@kernel
def _depthwise(dtype: np.dtype, backwards: bool) -> Callable[..., None]:
    real = dtype.type

    def depthwise(
        count: int, x: Array, w: Array, y: Array, down: Slide, across: Slide, channels: int
    ) -> None:
        """Backwards, x is the outputs' gradient and y the inputs'."""
        inputs, outputs = (down.size, across.size), (down.outputs, across.outputs)
        (height, width), own = (outputs, inputs) if backwards else (inputs, outputs)
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            image, row, column, channel = _pixel(task, own[0], own[1], channels)
            total = real(0)
            for tap in range(down.taps * across.taps):
                i = _met(down, row, tap // across.taps, backwards)
                j = _met(across, column, tap % across.taps, backwards)
                if i >= 0 and j >= 0:
                    at = ((image * height + i) * width + j) * channels + channel
                    total += x[at] * w[tap * channels + channel]
            y[task] = total

    return depthwise


@kernel
def _depthwise_filter_gradient(dtype: np.dtype) -> Callable[..., None]:
    real = dtype.type

    def filter_gradient(
        count: int,
        x: Array,
        dy: Array,
        sums: Array,
        down: Slide,
        across: Slide,
        channels: int,
        pixels: int,
    ) -> None:
        """Each share of the pixels has its own copy of the filter in `sums`."""
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            share, tap_i, tap_j, channel = _pixel(task, down.taps, across.taps, channels)
            total = real(0)
            for pixel in range(share * _PIXELS, min((share + 1) * _PIXELS, pixels)):
                image, row, column, _ = _pixel(pixel, down.outputs, across.outputs, 1)
                i, j = _met(down, row, tap_i, False), _met(across, column, tap_j, False)
                if i >= 0 and j >= 0:
                    at = _in_x(down, across, channels, image, i, j) + channel
                    total += x[at] * dy[pixel * channels + channel]
            sums[task] = total

    return filter_gradient


def _each(tape: GpuTape, code: Kernel, inputs: Sequence[Span], out: Span, window: Window) -> None:
    require_reals(out)
    tape.spread(code, out.size, *inputs, out, *window, out.shape[3])


def max_pool(tape: GpuTape, x: Span, out: Span, window: Window) -> None:
    _each(tape, _pool(x.dtype, False), [x], out, window)


def avg_pool(tape: GpuTape, x: Span, out: Span, window: Window) -> None:
    _each(tape, _pool(x.dtype, True), [x], out, window)


def max_pool_gradient(tape: GpuTape, x: Span, y: Span, dy: Span, out: Span, window: Window) -> None:
    _each(tape, _pool_gradient(x.dtype, False), [x, y, dy], out, window)


def avg_pool_gradient(tape: GpuTape, dy: Span, out: Span, window: Window) -> None:
    _each(tape, _pool_gradient(dy.dtype, True), [dy, dy, dy], out, window)


def at_maximum(tape: GpuTape, x: Span, y: Span, values: Span, out: Span, window: Window) -> None:
    _each(tape, _at_maximum(out.dtype), [x, y, values], out, window)


def depthwise(tape: GpuTape, x: Span, w: Span, out: Span, window: Window) -> None:
    _each(tape, _depthwise(x.dtype, False), [x, w], out, window)


def depthwise_input_gradient(tape: GpuTape, w: Span, dy: Span, out: Span, window: Window) -> None:
    _each(tape, _depthwise(w.dtype, True), [dy, w], out, window)


def depthwise_filter_gradient(tape: GpuTape, x: Span, dy: Span, out: Span, window: Window) -> None:
    require_reals(out)
    channels, code = out.shape[-1], _depthwise_filter_gradient(out.dtype)
    pixels = dy.size // channels
    sums = tape.scratch((max(ceil_div(pixels, _PIXELS), 1), out.size), out.dtype)
    tape.spread(code, sums.size, x, dy, sums, *window, channels, pixels)
    loops.run_loop(tape, loops.sum_rows(sums, out))
