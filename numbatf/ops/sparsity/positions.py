"""Checking a sparse tensor's indices, and turning them into flat positions and back."""

import math
from collections.abc import Sequence

import numpy as np

from numbatf import ir
from numbatf.graph.context import Context
from numbatf_kernels.memory import c_strides


def _out_of_bounds(indices: np.ndarray, shape: np.ndarray) -> str:
    at = np.flatnonzero(((indices < 0) | (indices >= shape)).any(1))[0]
    return (
        f"indices[{at}] = {indices[at].tolist()} is out of bounds: "
        f"need 0 <= index < {shape.tolist()}"
    )


def _out_of_order(indices: np.ndarray) -> str:
    at = np.flatnonzero(order_of_neighbours(indices) <= 0)[0] + 1
    repeated = np.array_equal(indices[at], indices[at - 1])
    problem = "is repeated" if repeated else "is out of order; use tf.sparse.reorder"
    return f"indices[{at}] = {indices[at].tolist()} {problem}"


def order_of_neighbours(indices: np.ndarray) -> np.ndarray:
    """For each index but the first: 1, 0 or -1, as it follows, equals or precedes the last."""
    order = np.zeros(max(len(indices) - 1, 0), np.int8)
    for column in indices.T[::-1]:
        step = (column[1:] > column[:-1]).view(np.int8) - (column[1:] < column[:-1]).view(np.int8)
        order = np.where(step, step, order)
    return order


def require_inside(indices: ir.Value, shape: Sequence[int], context: Context) -> None:
    """Fails the run unless each row of `indices` is a position in `shape`."""
    inside = ir.constant(True, np.dtype(bool))
    for axis, size in enumerate(shape):
        column = ir.cast(ir.index(indices, slice(None), axis), np.int64)
        inside = inside & (column >= 0) & (column < size)
    context.require(inside, lambda array: _out_of_bounds(array, np.array(shape)), indices)


def require_ordered(indices: ir.Value, positions: ir.Value, context: Context) -> None:
    """Fails the run unless the indices' flat `positions` rise strictly."""
    rising = ir.index(positions, slice(1, None)) > ir.index(positions, slice(None, -1))
    context.require(rising, _out_of_order, indices)


def offsets(indices: ir.Value, strides: Sequence[int]) -> ir.Value:
    """Each index times the strides, summed."""
    total = ir.full(indices.shape[:1], 0, np.dtype(np.int64))
    for axis, stride in enumerate(strides):
        total = total + ir.cast(ir.index(indices, slice(None), axis), np.int64) * stride
    return total


def flat_positions(indices: ir.Value, shape: Sequence[int], context: Context) -> ir.Value:
    """Where each index lies in a C-ordered array of `shape`. Strays fail the run."""
    if math.prod(shape) >= 2**63:
        raise ValueError(f"a tensor of shape {list(shape)} has too many elements")
    require_inside(indices, shape, context)
    return offsets(indices, c_strides(tuple(shape)))
