"""Ops that move blocks of an image's pixels into its batch or its channels, and back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Size, Sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import one_of
from numbatf.ops.indexing.padding import cropped_size, margins, padded

__all__ = [
    "batch_to_space",
    "batch_to_space_nd",
    "depth_to_space",
    "required_space_to_batch_paddings",
    "space_to_batch",
    "space_to_batch_nd",
    "space_to_depth",
]

Known = tuple[int, ...]


def _divided(size: Size, block: Size) -> Size:
    if size is None or block is None:
        return None
    if size % block:
        raise ValueError(f"a size of {size} is not evenly divisible by {block}")
    return size // block


def _rearranged(
    x: ir.Value, split: Sequence[int], order: Sequence[int], out: Sequence[int]
) -> ir.Value:
    return ir.reshape(ir.transpose(ir.reshape(x, split), order), out)


def _blocks(x: Shape, block: Static, borders: Static, what: str) -> tuple[Sizes, list[Size]]:
    """The block's sizes, and the margin of each axis that it spans."""
    sizes.with_rank(block.shape, 1, "block_shape")
    if block.entries is None:
        raise ValueError("the length of block_shape must be known")
    if any(size is not None and size < 1 for size in block.entries):
        raise ValueError(f"block_shape must be positive, but is {list(block.entries)}")
    sizes.with_rank_at_least(x, len(block.entries) + 1, "the input")
    return block.entries, margins(borders, len(block.entries), what) or []


SPACE_TO_BATCH = Op(
    "SpaceToBatchND",
    "input: T, block_shape: Tblock_shape, paddings: Tpaddings -> T",
    static=["block_shape", "paddings"],
    Tblock_shape=INDICES,
    Tpaddings=INDICES,
)
SPACE_TO_BATCH.gradient(lambda op, dy: [BATCH_TO_SPACE(dy, *op.inputs[1:]), None, None])


@SPACE_TO_BATCH.shape
def _(x: Shape, block_shape: Static, paddings: Static) -> Shape:
    block, added = _blocks(x, block_shape, paddings, "paddings")
    if x is None:
        return None
    space = map(_divided, map(sizes.total, zip(x[1:], added, strict=False)), block)
    return (sizes.product((x[0], *block)), *space, *x[len(block) + 1 :])


@SPACE_TO_BATCH.lowering
def _(x: ir.Value, block_shape: ir.Value, paddings: ir.Value, *, out: Known) -> ir.Value:
    block, end = ir.integers(block_shape), 2 * block_shape.size + 1
    rest = out[len(block) + 1 :]
    whole = padded(x, [[0, 0], *ir.known(paddings).tolist(), *[[0, 0]] * len(rest)])
    space = [size for pair in zip(out[1:], block, strict=False) for size in pair]
    order = [*range(2, end, 2), 0, *range(1, end, 2), end]
    return _rearranged(whole, [x.shape[0], *space, math.prod(rest)], order, out)


BATCH_TO_SPACE: Op = Op(
    "BatchToSpaceND",
    "input: T, block_shape: Tblock_shape, crops: Tcrops -> T",
    static=["block_shape", "crops"],
    Tblock_shape=INDICES,
    Tcrops=INDICES,
)
BATCH_TO_SPACE.gradient(lambda op, dy: [SPACE_TO_BATCH(dy, *op.inputs[1:]), None, None])


@BATCH_TO_SPACE.shape
def _(x: Shape, block_shape: Static, crops: Static) -> Shape:
    block, removed = _blocks(x, block_shape, crops, "crops")
    if x is None:
        return None
    space = map(cropped_size, map(sizes.product, zip(x[1:], block, strict=False)), removed)
    return (_divided(x[0], sizes.product(block)), *space, *x[len(block) + 1 :])


@BATCH_TO_SPACE.lowering
def _(x: ir.Value, block_shape: ir.Value, crops: ir.Value, *, out: Known) -> ir.Value:
    block, count = ir.integers(block_shape), block_shape.size
    space, rest = x.shape[1 : count + 1], x.shape[count + 1 :]
    pairs = [axis for at in range(count) for axis in (count + 1 + at, at)]
    whole = _rearranged(
        x,
        [*block, out[0], *space, math.prod(rest)],
        [count, *pairs, 2 * count + 1],
        [out[0], *(size * own for size, own in zip(space, block, strict=True)), *rest],
    )
    starts = ir.integers(crops)[::2]
    return ir.index(
        whole,
        slice(None),
        *(slice(at, at + size) for at, size in zip(starts, out[1:], strict=False)),
    )


def space_to_batch_nd(
    input: Any, block_shape: Any, paddings: Any, name: str | None = None
) -> Tensor:
    """Pads the axes after the first, then makes a batch item of each position within a block."""
    return SPACE_TO_BATCH(input, block_shape, paddings, name=name)


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """Undoes `space_to_batch_nd`."""
    return BATCH_TO_SPACE(input, block_shape, crops, name=name)


def _of_images(op: Op, x: Any, borders: Any, size: Any, shape: Any, name: str | None) -> Tensor:
    size = one_of("block_shape", shape, "block_size", size)
    result = op(x, np.array([size, size], np.int64), borders, name=name)
    result.set_shape([None] * 4)
    return result


def space_to_batch(
    input: Any,
    paddings: Any,
    block_size: int | None = None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """`space_to_batch_nd` for square blocks of [batch, height, width, channels] images."""
    return _of_images(SPACE_TO_BATCH, input, paddings, block_size, block_shape, name)


def batch_to_space(
    input: Any,
    crops: Any,
    block_size: int | None,
    name: str | None = None,
    block_shape: int | None = None,
) -> Tensor:
    """Undoes `space_to_batch`."""
    return _of_images(BATCH_TO_SPACE, input, crops, block_size, block_shape, name)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The least paddings from `base_paddings` up that make whole blocks, and crops to undo them."""
    with ops.name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        shape = ops.convert_to_tensor(input_shape, dtypes.int32, "input_shape")
        block = ops.convert_to_tensor(block_shape, dtypes.int32, "block_shape")
        block.shape.assert_is_fully_defined()
        (count,) = sizes.with_rank(block.sizes, 1, "block_shape")
        base_paddings = (
            ops.zeros([count, 2], dtypes.int32) if base_paddings is None else base_paddings
        )
        base = ops.convert_to_tensor(base_paddings, dtypes.int32, "base_paddings")
        shape.shape.assert_is_compatible_with([count])
        base.shape.assert_is_compatible_with([count, 2])
        before, after = ops.unstack(base, 2, 1)
        excess = -(shape + before + after) % block
        return (
            ops.stack([before, after + excess], 1, "paddings"),
            ops.stack([ops.zeros_like(excess), excess], 1, "crops"),
        )


def _image_sizes(x: Shape, block_size: int, data_format: str) -> list[Size]:
    """Batch, height, width and channels."""
    if data_format not in ("NHWC", "NCHW"):
        raise ValueError(f"data_format must be 'NHWC' or 'NCHW', not {data_format!r}")
    if block_size < 2:
        raise ValueError(f"block_size must be 2 or more, but is {block_size}")
    shape = sizes.with_rank(x, 4, "the input")
    return [shape[data_format.index(axis)] for axis in "NHWC"]


def _between_space_and_depth(name: str, to_depth: bool) -> Op:
    op = Op(name, "input: T -> T", attrs={"block_size": ..., "data_format": "NHWC"})

    @op.shape
    def _(x: Shape, *, block_size: int, data_format: str) -> Shape:
        batch, *space, channels = _image_sizes(x, block_size, data_format)
        if to_depth:
            space = [_divided(size, block_size) for size in space]
            channels = sizes.product([channels, block_size**2])
        else:
            space = [sizes.product([size, block_size]) for size in space]
            channels = _divided(channels, block_size**2)
        return tuple([batch, *space, channels]["NHWC".index(axis)] for axis in data_format)

    @op.lowering
    def _(x: ir.Value, *, block_size: int, data_format: str, out: Known) -> ir.Value:
        # y and x are a pixel's place within its block.
        wide, deep = data_format.replace("HW", "HyWx"), data_format.replace("C", "yxC")
        lengths = dict(
            zip(data_format, map(min, x.shape, out), strict=True), y=block_size, x=block_size
        )
        old, new = (wide, deep) if to_depth else (deep, wide)
        return _rearranged(
            x, [lengths[axis] for axis in old], [old.index(axis) for axis in new], out
        )

    return op


SPACE_TO_DEPTH = _between_space_and_depth("SpaceToDepth", True)
DEPTH_TO_SPACE = _between_space_and_depth("DepthToSpace", False)
SPACE_TO_DEPTH.gradient(lambda op, dy: DEPTH_TO_SPACE(dy, **op.attrs))
DEPTH_TO_SPACE.gradient(lambda op, dy: SPACE_TO_DEPTH(dy, **op.attrs))


def space_to_depth(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """Makes one pixel of each square block of pixels, with all their channels."""
    return SPACE_TO_DEPTH(input, block_size=int(block_size), data_format=data_format, name=name)


def depth_to_space(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """Undoes `space_to_depth`."""
    return DEPTH_TO_SPACE(input, block_size=int(block_size), data_format=data_format, name=name)
