"""Indices whose last axis holds coordinates, as gather_nd and the scatter_nd family take them."""

import numpy as np

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf_kernels.memory import c_strides


def blocks_shape(x: Shape, indices: Shape) -> Shape:
    """The shape of all the blocks of x that the indices name."""
    sizes.with_rank_at_least(indices, 1, "indices")
    if x is None or indices is None or indices[-1] is None:
        return None
    if indices[-1] > len(x):
        raise ValueError(f"{indices[-1]} coordinates are too many for the shape {sizes.text(x)}")
    return (*indices[:-1], *x[indices[-1] :])


def blocks_at(
    shape: tuple[int, ...], indices: ir.Value, context: Context
) -> tuple[list[int], ir.Value]:
    """The strides and offsets with which `ir.take` and `ir.put` walk the blocks. Checks them."""
    *outer, depth = indices.shape
    steps = c_strides(shape)

    def explain(array: np.ndarray) -> str:
        at = np.argwhere(((array < 0) | (array >= shape[:depth])).any(-1))[0].tolist()
        return f"indices{at} = {array[tuple(at)].tolist()} does not index into shape {list(shape)}"

    offsets, inside = ir.full(outer, 0, np.dtype(np.int64)), ir.constant(True)
    for axis in range(depth):
        own = ir.cast(ir.index(indices, *[slice(None)] * len(outer), axis), np.int64)
        inside &= (own >= 0) & (own < shape[axis])
        offsets += own * steps[axis]
    context.require(inside, explain, indices)
    spread = ir.reshape(offsets, (*outer, *[1] * (len(shape) - depth)))
    return [*[0] * len(outer), *steps[depth:]], spread


def with_batch_coordinates(indices: Tensor, batch: int) -> Tensor:
    """Puts before each set of coordinates its own place along the first `batch` axes."""
    shape, columns = ops.shape(indices), []
    column = ops.concat([shape[:-1], [1]], 0)
    for axis in range(batch):
        along = ops.concat([[shape[axis]], ops.ones_like(shape[axis + 1 :])], 0)
        places = ops.reshape(ops.cast(ops.range(shape[axis]), indices.dtype), along)
        columns.append(ops.broadcast_to(places, column))
    return ops.concat([*columns, indices], -1)
