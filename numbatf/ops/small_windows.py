"""Pools with a few taps and no padding, as elementwise work on views, which fuses and unrolls."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from numbatf import ir
from numbatf_kernels.codegen import target
from numbatf_kernels.memory import c_strides
from numbatf_kernels.window import Slide

_MOST_TAPS = 9


def applies(x: ir.Value, slides: Sequence[Slide]) -> bool:
    """x is [batch, height, width, channels]."""
    is_inside = all(not axis.before and axis.outputs and axis.reach <= axis.size for axis in slides)
    is_wide = x.size > 0 and x.shape[-1] >= target.lanes(x.dtype.itemsize)
    return is_inside and is_wide and math.prod(axis.taps for axis in slides) <= _MOST_TAPS


def tiles(slides: Sequence[Slide]) -> bool:
    """Whether each element is in exactly one window."""
    return all(axis.taps == axis.stride and axis.reach == axis.size for axis in slides)


def _taps(x: ir.Value, slides: Sequence[Slide]) -> list[ir.Value]:
    (down, across), (image, row, pixel, _) = slides, c_strides(x.shape)
    shape = x.shape[0], down.outputs, across.outputs, x.shape[3]
    steps = image, row * down.stride, pixel * across.stride, 1
    corners = itertools.product(range(down.taps), range(across.taps))
    dense = ir.contiguous(x)
    return [ir.view(dense, shape, steps, i * row + j * pixel) for i, j in corners]


def maximum(x: ir.Value, slides: Sequence[Slide]) -> ir.Value:
    return functools.reduce(ir.maximum, _taps(x, slides))


def average(x: ir.Value, slides: Sequence[Slide]) -> ir.Value:
    first, *others = _taps(x, slides)
    return sum(others, first) / (1 + len(others))


def maximum_gradient(x: ir.Value, y: ir.Value, dy: ir.Value, slides: Sequence[Slide]) -> ir.Value:
    """For windows that `tiles`. A window's gradient goes to its first maximum."""
    first = ir.constant(-1, np.int32)
    for number, tap in reversed(list(enumerate(_taps(x, slides)))):
        first = ir.select(tap.eq(y) | tap.ne(tap), number, first)
    (down, across), channels = slides, x.shape[3]
    apart = x.shape[0] * down.outputs, 1, across.outputs, 1, channels
    numbers = ir.reshape(ir.iota([down.taps * across.taps], 0), (down.taps, 1, across.taps, 1))
    chosen = ir.reshape(first, apart).eq(numbers)
    return ir.reshape(ir.select(chosen, ir.reshape(dy, apart), 0), x.shape)
