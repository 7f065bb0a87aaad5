"""Ops that pass tensors on as they are, or reckon with their shapes."""

from typing import Any

from numbatf import ir
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import same_shape

__all__ = [
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "ensure_shape",
    "guarantee_const",
    "identity_n",
]

IDENTITY_N = Op("IdentityN", "input: **T -> **T")
IDENTITY_N.shape(same_shape)
IDENTITY_N.lowering(lambda values: values)
IDENTITY_N.gradient(lambda op, *dys: dys)
IDENTITY_N.passes_slices = True


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """`identity` of each tensor in a list, as one op."""
    return IDENTITY_N(input, name=name)


def _passing(op: Op) -> Op:
    op.shape(same_shape)
    op.lowering(lambda x: x)
    op.gradient(lambda op, dy: dy)
    return op


SNAPSHOT = _passing(Op("Snapshot", "input: T -> T"))
GUARANTEE_CONST = _passing(Op("GuaranteeConst", "input: T -> T", stateful=True))


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """The same value, with a promise that it never changes. The promise is only a hint."""
    return GUARANTEE_CONST(input, name=name)


ENSURE_SHAPE = _passing(Op("EnsureShape", "input: T -> T", attrs={"shape": ...}))
ENSURE_SHAPE.shape(
    lambda x, *, shape: sizes.merge(
        x, TensorShape(shape).sizes, "The tensor's shape and the expected one,"
    )
)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """x with a better known static shape. Unlike with `set_shape`, each run checks it."""
    return ENSURE_SHAPE(x, shape=TensorShape(shape), name=name)


BROADCAST_ARGS = Op(
    "BroadcastArgs", "s0: T, s1: T -> T", static=["s0", "s1"], T=INDICES
).no_gradient()


@BROADCAST_ARGS.shape
def _(first: Static, second: Static) -> Shape:
    (one,), (other,) = (sizes.with_rank(item.shape, 1, "a shape") for item in (first, second))
    return (None if one is None or other is None else max(one, other),)


@BROADCAST_ARGS.lowering
def _(first: ir.Value, second: ir.Value) -> ir.Value:
    shape = sizes.broadcast(tuple(ir.integers(first)), tuple(ir.integers(second)))
    return ir.constant(shape, first.dtype)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape to which two shapes, given as vectors, broadcast."""
    return BROADCAST_ARGS(shape_x, shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The TensorShape to which two others broadcast."""
    return TensorShape(sizes.broadcast(TensorShape(shape_x).sizes, TensorShape(shape_y).sizes))
