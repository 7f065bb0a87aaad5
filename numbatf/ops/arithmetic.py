"""Elementwise arithmetic."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Context
from numbatf.graph.convert import dtype_within
from numbatf.graph.dtypes import COMPLEX, FLOATS, INEXACT, NUMBERS, REALS, SIGNED
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir import complex_math
from numbatf.ops.common import Formula, binary, primitive, same_shape, unary, unbroadcast

__all__ = [
    "abs",
    "add",
    "add_n",
    "ceil",
    "clip_by_value",
    "div",
    "divide",
    "floor",
    "floor_div",
    "floordiv",
    "floormod",
    "maximum",
    "minimum",
    "mod",
    "mul",
    "multiply",
    "neg",
    "negative",
    "realdiv",
    "rint",
    "round",
    "sign",
    "square",
    "squared_difference",
    "sub",
    "subtract",
    "truediv",
    "truncatediv",
    "truncatemod",
]

Gradients = list[Tensor | None]

ADD = binary("Add", NUMBERS | {dtypes.string}, lambda x, y: x + y)
ADD_V2 = binary("AddV2", NUMBERS, lambda x, y: x + y)


@ADD.gradient
@ADD_V2.gradient
def _(op: Operation, dz: Tensor) -> Gradients:
    return unbroadcast(op, dz, dz)


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    return ADD(x, y, name=name)


ADD_N = Op("AddN", "inputs: *T -> T", T=NUMBERS)
ADD_N.shape(lambda inputs: functools.reduce(sizes.merge, inputs))
ADD_N.lowering(lambda inputs: functools.reduce(operator.add, inputs))
ADD_N.gradient(lambda op, dy: [dy] * len(op.inputs))


def add_n(inputs: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of tensors of one shape."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("inputs must be a list of at least one Tensor")
    tensors = [ops.convert_to_tensor(item) for item in inputs]
    if len(tensors) == 1:
        return ops.identity(tensors[0], name) if name else tensors[0]
    return ADD_N(tensors, name=name)


SUB = binary("Sub", NUMBERS, lambda x, y: x - y)
SUB.gradient(lambda op, dz: unbroadcast(op, dz, -dz))


def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x - y."""
    return SUB(x, y, name=name)


MUL = binary("Mul", NUMBERS, lambda x, y: x * y)


@MUL.gradient
def _(op: Operation, dz: Tensor) -> Gradients:
    x, y = map(ops.conj, op.inputs)
    return unbroadcast(op, dz * y, x * dz)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y."""
    return MUL(x, y, name=name)


def division(name: str, formula: Formula, types: Any = NUMBERS) -> Op:
    """An op that divides, and fails if an integer divisor is zero."""

    def lowering(x: ir.Value, y: ir.Value, *, context: Context) -> ir.Value:
        if y.dtype.kind in "iu" and x.size:
            context.require(y.ne(0), lambda: "Integer division by zero")
        return formula(x, y)

    return binary(name, types, lowering)


def _overshoots(remainder: ir.Value, y: ir.Value) -> ir.Value:
    """Where rounding the quotient towards zero went up."""
    return remainder.ne(0) & ((remainder < 0) ^ (y < 0))


def _floor_divide(x: ir.Value, y: ir.Value) -> ir.Value:
    quotient = x / y
    if x.dtype.kind not in "iu":
        return ir.apply("floor", quotient)
    if x.dtype.kind == "u":
        return quotient
    return quotient - ir.cast(_overshoots(x - quotient * y, y), x.dtype)


def _floor_mod(x: ir.Value, y: ir.Value) -> ir.Value:
    remainder = ir.apply("remainder", x, y)
    return ir.select(_overshoots(remainder, y), remainder + y, remainder)


DIV = division("Div", operator.truediv)
REAL_DIV = division("RealDiv", operator.truediv)
FLOOR_DIV = division("FloorDiv", _floor_divide, REALS).no_gradient()
FLOOR_MOD = division("FloorMod", _floor_mod, REALS)
FLOOR_MOD.gradient(lambda op, dz: unbroadcast(op, dz, dz * -floor_div(*op.inputs)))


@DIV.gradient
@REAL_DIV.gradient
def _(op: Operation, dz: Tensor) -> Gradients:
    x, y = map(ops.conj, op.inputs)
    return unbroadcast(op, REAL_DIV(dz, y), dz * REAL_DIV(REAL_DIV(-x, y), y))


def _pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    hint = dtype_within([x, y])
    x = ops.convert_to_tensor(x, name="x", dtype_hint=hint)
    return x, ops.convert_to_tensor(y, name="y", dtype_hint=x.dtype)


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python 3: integers give a float."""
    with ops.name_scope(name, "truediv", [x, y]) as scope:
        x, y = _pair(x, y)
        if x.dtype.is_integer and x.dtype.base_dtype is y.dtype.base_dtype:
            wide = dtypes.float32 if x.dtype.size < 4 else dtypes.float64
            x, y = ops.cast(x, wide), ops.cast(y, wide)
        return REAL_DIV(x, y, name=scope)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """x / y as in Python 3: integers give a float."""
    return x / y if name is None else truediv(x, y, name)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y as in Python 2: integers give an integer, rounded down."""
    with ops.name_scope(name, "div", [x, y]) as scope:
        x, y = _pair(x, y)
        return (FLOOR_DIV if x.dtype.is_integer else REAL_DIV)(x, y, name=scope)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, with no change of dtype."""
    return REAL_DIV(x, y, name=name)


def floor_div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
    return FLOOR_DIV(x, y, name=name)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x // y."""
    return FLOOR_DIV(x, y, name=name or "floordiv")


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x % y, with the sign of y."""
    return FLOOR_MOD(x, y, name=name)


def _truncate_divide(x: ir.Value, y: ir.Value) -> ir.Value:
    return ir.apply("trunc", x / y) if x.dtype.kind == "f" else x / y


TRUNCATE_DIV = division("TruncateDiv", _truncate_divide, REALS).no_gradient()
TRUNCATE_MOD = division("TruncateMod", primitive("remainder"), REALS)
MOD = division("Mod", primitive("remainder"), REALS)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded towards zero."""
    return TRUNCATE_DIV(x, y, name=name)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of `truncatediv`, with the sign of x."""
    return TRUNCATE_MOD(x, y, name=name)


NEG = unary("Neg", SIGNED | INEXACT, lambda x: -x)
NEG.gradient(lambda op, dy: -dy)


def negative(x: Any, name: str | None = None) -> Tensor:
    """-x."""
    return NEG(x, name=name)


mod, mul, neg, sub = floormod, multiply, negative, subtract

ABS = unary("Abs", SIGNED | FLOATS, primitive("abs"))
ABS.gradient(lambda op, dy: dy * sign(op.inputs[0]))


COMPLEX_ABS = Op("ComplexAbs", "x: T -> Tout", attrs={"Tout": dtypes.float32}, T=COMPLEX)
COMPLEX_ABS.shape(same_shape)
COMPLEX_ABS.lowering(complex_math.magnitude)
COMPLEX_ABS.gradient(lambda op, dy: ops.cast(dy, op.inputs[0].dtype) * sign(op.inputs[0]))


def abs(x: Any, name: str | None = None) -> Tensor:
    """The absolute value, which is real even if x is complex."""
    with ops.name_scope(name, "Abs", [x]) as scope:
        x = ops.convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return COMPLEX_ABS(x, Tout=x.dtype.real_dtype, name=scope)
        return ABS(x, name=scope)


def _sign(x: ir.Value) -> ir.Value:
    if x.dtype.kind != "c":
        return ir.select(x > 0, 1, ir.select(x < 0, -1, x))
    size = complex_math.magnitude(x)
    return ir.select(size.eq(0), 0, complex_math.join(*(z / size for z in complex_math.parts(x))))


SIGN = unary("Sign", SIGNED | INEXACT, _sign)
SIGN.gradient(lambda op, dy: ops.zeros_like(dy))


def sign(x: Any, name: str | None = None) -> Tensor:
    """-1, 0 or 1, and NaN for NaN. For a complex number, x / abs(x)."""
    return SIGN(x, name=name)


FLOOR = unary("Floor", FLOATS, primitive("floor")).no_gradient()


def floor(x: Any, name: str | None = None) -> Tensor:
    """The largest whole number that is not above x."""
    return FLOOR(x, name=name)


CEIL = unary("Ceil", FLOATS, primitive("ceil")).no_gradient()
RINT = unary("Rint", FLOATS, primitive("rint")).no_gradient()
ROUND = unary("Round", FLOATS, primitive("rint")).no_gradient()


def ceil(x: Any, name: str | None = None) -> Tensor:
    """The smallest whole number that is not below x."""
    return CEIL(x, name=name)


def rint(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number, and the even one on a tie."""
    return RINT(x, name=name)


def round(x: Any, name: str | None = None) -> Tensor:
    """As `rint`, but integers are accepted too."""
    x = ops.convert_to_tensor(x, name="x")
    return x if x.dtype.is_integer else ROUND(x, name=name)


SQUARE = unary("Square", NUMBERS, lambda x: x * x)
SQUARE.gradient(lambda op, dy: dy * (ops.conj(op.inputs[0]) * 2))


def square(x: Any, name: str | None = None) -> Tensor:
    """x * x."""
    return SQUARE(x, name=name)


def _squared_difference(x: ir.Value, y: ir.Value) -> ir.Value:
    return complex_math.conjugate(x - y) * (x - y)


SQUARED_DIFFERENCE = binary("SquaredDifference", NUMBERS, _squared_difference)


@SQUARED_DIFFERENCE.gradient
def _(op: Operation, dz: Tensor) -> Gradients:
    dx = dz * 2 * (op.inputs[0] - op.inputs[1])
    return unbroadcast(op, dx, -dx)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The square of the distance between x and y."""
    return SQUARED_DIFFERENCE(x, y, name=name)


MAXIMUM = binary("Maximum", REALS, ir.maximum)
MINIMUM = binary("Minimum", REALS, ir.minimum)


@MAXIMUM.gradient
@MINIMUM.gradient
def _(op: Operation, dz: Tensor) -> Gradients:
    x, y = op.inputs
    is_x, zeros = x >= y if op.type == "Maximum" else x <= y, ops.zeros_like(dz)
    return unbroadcast(op, ops.where(is_x, dz, zeros), ops.where(is_x, zeros, dz))


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of x and y, or NaN if either is."""
    return MAXIMUM(x, y, name=name)


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of x and y, or NaN if either is."""
    return MINIMUM(x, y, name=name)


def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    """`t`, with elements outside the two limits moved to the nearer."""
    with ops.name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        if hasattr(t, "with_values"):
            return t.with_values(clip_by_value(t.values, clip_value_min, clip_value_max, scope))
        t = ops.convert_to_tensor(t, name="t")
        clipped = maximum(minimum(t, clip_value_max), clip_value_min, scope)
        sizes.merge(t.sizes, clipped.sizes, "The limits must not widen the tensor:")
        return clipped
