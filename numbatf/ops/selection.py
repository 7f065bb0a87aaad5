"""Choosing elements by a condition."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor

__all__ = ["where"]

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


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """x where the condition holds, and y elsewhere. A vector condition chooses whole rows."""
    if x is None or y is None:
        raise ValueError("x and y must both be given")
    return SELECT(condition, x, y, name=name)
