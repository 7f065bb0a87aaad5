"""Rearrangements that move no data. A chain of them collapses into one set of strides."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.ir.folding import FOLD_LIMIT, constant, evaluate, folded
from numbatf.ir.values import Constant, Counter, Map, Shape, Value, View
from numbatf_kernels.memory import c_strides, merge_axes


def layout(x: Value) -> tuple[Value, Shape, int]:
    """The value that holds x's elements, and x's strides and start within it."""
    return (x.inputs[0], x.strides, x.start) if isinstance(x, View) else (x, c_strides(x.shape), 0)


def holder(x: Value) -> Value:
    """The node whose memory a value is read from."""
    return x.inputs[0] if isinstance(x, View) else x


def is_dense(x: Value) -> bool:
    """Whether x's elements lie one after another, in order."""
    if not isinstance(x, View):
        return True
    in_order = x.size == 1 or merge_axes(x.shape, x.strides) == [(x.size, 1)]
    return in_order and not isinstance(x.inputs[0], Counter)


def is_whole(x: Value) -> bool:
    """Whether x is at most a reshape of the value that holds its elements."""
    return not isinstance(x, View) or (x.size == x.inputs[0].size and is_dense(x))


def contiguous(x: Value) -> Value:
    return x if is_dense(x) else folded(Map("copy", x.dtype, [x]))


def _over(source: Value, shape: Sequence[int], strides: Sequence[int], start: int) -> Value:
    shape = tuple(shape)
    strides = tuple(step if size > 1 else 0 for size, step in zip(shape, strides, strict=True))
    node = View(shape, [source], strides, start)
    if not node.size:
        return folded(node)
    if shape == source.shape and is_whole(node):
        return source
    # A broadcast stays a view, so that what is computed from it can stay small.
    spreads = any(size > 1 and not step for size, step in zip(shape, strides, strict=True))
    if isinstance(source, Constant) and node.size <= FOLD_LIMIT and not spreads:
        return Constant(evaluate(node))
    return node


def view(x: Value, shape: Sequence[int], strides: Sequence[int], start: int = 0) -> Value:
    """Any strided walk through x's elements in C order. It must stay inside x."""
    source, _, first = layout(contiguous(x))
    return _over(source, shape, strides, first + start)


def reshape(x: Value, shape: Sequence[int]) -> Value:
    if tuple(shape) == x.shape:
        return x
    assert math.prod(shape) == x.size, f"cannot reshape {x} to {shape}"
    source, strides, start = layout(x)
    steps = restride(x.shape, strides, shape) if x.size else None
    return view(x, shape, c_strides(shape)) if steps is None else _over(source, shape, steps, start)


def restride(shape: Shape, strides: Shape, new_shape: Sequence[int]) -> Shape | None:
    """Strides that make the same walk under another shape, if there are any."""
    runs, result = merge_axes(shape, strides), []
    for size in reversed(new_shape):
        length, step = runs.pop() if size > 1 else (1, 0)
        if length % size:
            return None
        runs += [(length // size, step * size)] if length > size else []
        result.append(step)
    return tuple(reversed(result))


def transpose(x: Value, order: Sequence[int]) -> Value:
    source, strides, start = layout(x)
    return _over(source, [x.shape[at] for at in order], [strides[at] for at in order], start)


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    if tuple(shape) == x.shape:
        return x
    source, strides, start = layout(x)
    kept = [step if size > 1 else 0 for size, step in zip(x.shape, strides, strict=True)]
    return _over(source, shape, [0] * (len(shape) - x.rank) + kept, start)


def index(x: Value, *items: slice | int) -> Value:
    """x[items], for slices and for integers that are in range."""
    source, old_strides, start = layout(x)
    shape, strides = [], []
    for axis, (size, step) in enumerate(zip(x.shape, old_strides, strict=True)):
        chosen = range(size)[items[axis] if axis < len(items) else slice(None)]
        if isinstance(chosen, range):
            shape.append(len(chosen))
            strides.append(step * chosen.step)
        start += step * (chosen.start if isinstance(chosen, range) else chosen)
    return _over(source, shape, strides, start)


def full(shape: Sequence[int], value: Any, dtype: np.dtype) -> Value:
    return broadcast(constant(value, dtype), shape)


def iota(shape: Sequence[int], axis: int, dtype: Any = np.int32) -> Value:
    """Each element's index along `axis`, as int32 or int64."""
    strides = [int(at == axis % len(shape)) for at in range(len(shape))]
    return _over(Counter(np.dtype(dtype), shape[axis]), shape, strides, 0)
