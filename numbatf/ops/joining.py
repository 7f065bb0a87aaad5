"""Ops that join tensors along an axis, and take them apart."""

import functools
from collections.abc import Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.convert import dtype_within
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor

__all__ = ["concat", "stack", "unstack"]

PACK = Op("Pack", "values: *T -> T", attrs={"axis": 0}, moves=True)
PACK.gradient(lambda op, dy: unstack(dy, len(op.inputs), op.attrs["axis"]))


@PACK.shape
def _(values: list[Shape], *, axis: int) -> Shape:
    each = functools.reduce(sizes.merge, values)
    if each is None:
        return None
    at = sizes.axis(axis, len(each) + 1)
    return (*each[:at], len(values), *each[at:])


@PACK.lowering
def _(values: list[ir.Value], *, axis: int, out: tuple[int, ...]) -> ir.Value:
    at = axis % len(out)
    return ir.concatenate([ir.reshape(x, (*out[:at], 1, *out[at + 1 :])) for x in values], at)


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Joins tensors of one shape along a new axis."""
    if axis == 0 and (ops.is_tensor(values) or dtype_within(values) is None):
        return ops.convert_to_tensor(values, name=name)
    return PACK(list(values), axis=axis, name=name or "stack")


UNPACK = Op("Unpack", "value: T -> *T", attrs={"num": ..., "axis": 0}, moves=True)
UNPACK.gradient(lambda op, *dys: stack(dys, op.attrs["axis"]))


@UNPACK.shape
def _(x: Shape, *, num: int, axis: int) -> list[Shape]:
    if x is None:
        return [None] * num
    at = sizes.axis(axis, len(x))
    sizes.merge_size(x[at], num, "The axis's size and num")
    return [(*x[:at], *x[at + 1 :])] * num


@UNPACK.lowering
def _(x: ir.Value, *, num: int, axis: int) -> list[ir.Value]:
    return [ir.index(x, *[slice(None)] * (axis % x.rank), at) for at in range(num)]


def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """The slices along an axis, whose size must be known or given as `num`."""
    if num is None:
        value = ops.convert_to_tensor(value)
        num = None if value.sizes is None else value.sizes[sizes.axis(axis, len(value.sizes))]
        if num is None:
            raise ValueError(f"Cannot infer num from shape {value.shape}")
    return UNPACK(value, num=int(num), axis=axis, name=name)


CONCAT = Op("ConcatV2", "values: *T, axis: Tidx -> T", static=["axis"], moves=True, Tidx=INDICES)
CONCAT.lowering(lambda values, axis: ir.concatenate(values, ir.integers(axis)[0]))


@CONCAT.shape
def _(values: list[Shape], axis: Static) -> Shape:
    number, ranks = axis.scalar("the axis"), {len(x) for x in values if x is not None}
    if len(ranks) > 1 or 0 in ranks:
        raise ValueError(
            "the tensors must have one rank, and not be scalars (use tf.stack for those)"
        )
    if not ranks or number is None:
        return (None,) * ranks.pop() if ranks else None
    rank = ranks.pop()
    at, shapes = sizes.axis(number, rank), [x or (None,) * rank for x in values]
    return tuple(
        sizes.total(own)
        if axis == at
        else functools.reduce(
            functools.partial(sizes.merge_size, what=f"Sizes along axis {axis}"), own
        )
        for axis, own in enumerate(zip(*shapes, strict=True))
    )


@CONCAT.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    *values, axis = op.inputs
    rank = ops.rank(dy)
    along = ops.cast(ops.equal(ops.range(rank), ops.cast(axis, rank.dtype) % rank), rank.dtype)
    start, pieces = ops.zeros_like(along), []
    for value in values:
        shape = ops.shape(value)
        pieces.append(ops.slice(dy, start, shape))
        start += shape * along
    return [*pieces, None]


def concat(values: Sequence[Any] | Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Joins tensors along an axis that they have."""
    values = values if isinstance(values, list | tuple) else [values]
    if len(values) == 1:
        return ops.identity(values[0], name or "concat")
    return CONCAT(values, axis, name=name)
