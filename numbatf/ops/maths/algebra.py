"""Sums, products and polynomials over several tensors, and evenly spaced numbers."""

import functools
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, INDICES, REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import binary, unbroadcast

__all__ = ["accumulate_n", "cross", "lin_space", "linspace", "scalar_mul"]


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """A scalar times a Tensor or IndexedSlices."""
    scalar = ops.convert_to_tensor(scalar, dtypes.as_dtype(x.dtype), "scalar")
    if scalar.sizes != ():
        raise ValueError(f"Only a scalar will do, but the shape is {sizes.text(scalar.sizes)}")
    if isinstance(x, ops.IndexedSlices):
        return x.with_values(ops.multiply(scalar, x.values, name))
    return ops.multiply(scalar, x, name)


def accumulate_n(
    inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    """As `add_n`, checking the sum against `shape` and `tensor_dtype` where they are given."""
    if isinstance(inputs, list | tuple):
        inputs = [ops.convert_to_tensor(item) for item in inputs]
        if len({item.dtype.base_dtype for item in inputs}) > 1:
            raise ValueError("inputs must all have the same dtype")
        name = name or ("AccumulateNV2" if len(inputs) > 1 else None)
    total = ops.add_n(inputs, name)
    if tensor_dtype is not None and total.dtype.base_dtype != tensor_dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but the inputs are {total.dtype.name}")
    total.set_shape(shape)
    return total


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Tensor:
    """The polynomial at x whose coefficients are listed from the highest power down."""
    with ops.name_scope(name, "polyval", [*coeffs, x]):
        x = ops.convert_to_tensor(x, name="x")
        terms = [ops.convert_to_tensor(item, dtype_hint=x.dtype) for item in coeffs]
        return functools.reduce(lambda total, term: term + total * x, terms or [ops.zeros_like(x)])


CROSS = Op("Cross", "a: T, b: T -> T", T=REALS)
CROSS.gradient(lambda op, dy: [cross(op.inputs[1], dy), cross(dy, op.inputs[0])])


@CROSS.shape
def _(a: Shape, b: Shape) -> Shape:
    shape = sizes.with_rank_at_least(sizes.merge(a, b), 1, "each input")
    if shape is not None:
        sizes.merge_size(shape[-1], 3, "The last dimension and three")
    return shape


@CROSS.lowering
def _(a: ir.Value, b: ir.Value) -> ir.Value:
    p, q = ([ir.view(x, (x.size // 3, 1), (3, 1), at) for at in range(3)] for x in (a, b))
    parts = [p[at - 2] * q[at - 1] - p[at - 1] * q[at - 2] for at in range(3)]
    return ir.reshape(ir.concatenate(parts, 1), a.shape)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross products of the vectors of three along the last axis."""
    return CROSS(a, b, name=name)


def _next_after(x: ir.Value, y: ir.Value) -> ir.Value:
    bits = ir.bitcast(x, f"i{x.dtype.itemsize}")
    neighbour = ir.bitcast(ir.select((x < y) ^ (x < 0), bits + 1, bits - 1), x.dtype)
    least = ir.apply("copysign", float(np.finfo(x.dtype).smallest_subnormal), y)
    moved = ir.select(x.eq(y), y, ir.select(x.eq(0), least, neighbour))
    return ir.select(x.ne(x) | y.ne(y), np.nan, moved)


NEXTAFTER = binary("NextAfter", {dtypes.float32, dtypes.float64}, _next_after)
NEXTAFTER.gradient(lambda op, dy: unbroadcast(op, dy, ops.zeros_like(dy)))


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The float next to x1, in the direction of x2."""
    return NEXTAFTER(x1, x2, name=name)


LINSPACE = Op(
    "LinSpace", "start: T, stop: T, num: Tidx -> T", static=["num"], T=FLOATS, Tidx=INDICES
).no_gradient()


@LINSPACE.shape
def _(start: Shape, stop: Shape, num: Static) -> Shape:
    sizes.with_rank(start, 0, "start")
    sizes.with_rank(stop, 0, "stop")
    count = num.scalar("num")
    if count is not None and count <= 0:
        raise ValueError(f"Requires num > 0, but it is {count}")
    return (count,)


@LINSPACE.lowering
def _(start: ir.Value, stop: ir.Value, num: ir.Value, *, out: tuple[int]) -> ir.Value:
    steps, last = ir.iota(out, 0, num.dtype), out[0] - 1
    if not last:
        return ir.reshape(start, out)
    return ir.select(
        steps < last, start + (stop - start) / last * ir.cast(steps, start.dtype), stop
    )


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`, both included."""
    return LINSPACE(start, stop, num, name=name)


lin_space = linspace
