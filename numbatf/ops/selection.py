"""Choosing elements by a condition."""

from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import sum_to
from numbatf_kernels.cpu import sifting

__all__ = ["select", "sequence_mask", "where", "where_v2"]

SELECT = Op("Select", "condition: bool, t: T, e: T -> T")


@SELECT.shape
def _(condition: Shape, x: Shape, y: Shape) -> Shape:
    out = sizes.merge(x, y, "The shapes of x and y,")
    if condition is not None and len(condition) == 1 and out is not None and len(out) > 1:
        return (sizes.merge_size(condition[0], out[0], "The condition's and x's lengths"), *out[1:])
    if not condition or (out is None and len(condition) == 1):
        return out
    return sizes.merge(condition, out, "The shapes of the condition and x,")


@SELECT.lowering
def _(condition: ir.Value, x: ir.Value, y: ir.Value) -> ir.Value:
    return ir.select(
        ir.reshape(condition, condition.shape + (1,) * (x.rank - condition.rank)), x, y
    )


@SELECT.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    condition, zeros = op.inputs[0], ops.zeros_like(dz)
    return [None, SELECT(condition, dz, zeros), SELECT(condition, zeros, dz)]


def select(condition: Any, t: Any, e: Any, name: str | None = None) -> Tensor:
    """The older name of `where` with three arguments."""
    return SELECT(condition, t, e, name=name)


SELECT_V2 = Op("SelectV2", "condition: bool, t: T, e: T -> T")
SELECT_V2.shape(lambda condition, x, y: sizes.broadcast(condition, sizes.broadcast(x, y)))
SELECT_V2.lowering(ir.select)


@SELECT_V2.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    (condition, x, y), zero = op.inputs, ops.zeros([], dz.dtype)
    dx, dy = SELECT_V2(condition, dz, zero), SELECT_V2(condition, zero, dz)
    return [None, sum_to(dx, x), sum_to(dy, y)]


WHERE = Op("Where", "input: T -> int64", T=dtypes.NUMBERS | {dtypes.bool}).no_gradient()
WHERE.shape(lambda condition: (None, sizes.rank(condition)))


@WHERE.host
def _(condition: np.ndarray) -> np.ndarray:
    sizes.with_rank_at_least(condition.shape, 1, "the condition")
    return sifting.coordinates(condition.astype(bool, copy=False))


def _where(choose: Op, condition: Any, x: Any, y: Any, name: str | None) -> Tensor:
    if x is None and y is None:
        with ops.name_scope(name, "Where", [condition]) as scope:
            condition = ops.convert_to_tensor(condition, name="condition", dtype_hint=dtypes.bool)
            return WHERE(condition, name=scope)
    if x is None or y is None:
        raise ValueError("x and y must both be given, or neither")
    return choose(condition, x, y, name=name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """x where the condition holds, and y elsewhere. A vector condition chooses whole rows.

    With neither, a row of coordinates for each element of the condition that is true or not zero.
    """
    return _where(SELECT, condition, x, y, name)


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """As `where`, but the condition, x and y broadcast."""
    return _where(SELECT_V2, condition, x, y, name)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """Adds an axis of size `maxlen`, or of the greatest length, that is true up to each length."""
    with ops.name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = ops.convert_to_tensor(lengths)
        if maxlen is None:
            maxlen = ops.maximum(ops.reduce_max(lengths), 0)
        maxlen = ops.convert_to_tensor(maxlen)
        sizes.with_rank(maxlen.sizes, 0, "maxlen")
        limits = ops.cast(ops.expand_dims(lengths, -1), maxlen.dtype)
        mask = ops.range(maxlen, dtype=maxlen.dtype.base_dtype) < limits
        return mask if dtype is None else ops.cast(mask, dtype)
