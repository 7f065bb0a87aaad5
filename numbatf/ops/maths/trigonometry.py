"""Circular and hyperbolic functions, and their inverses."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.dtypes import FLOATS, INEXACT
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import primitive, unary, unbroadcast

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "sin",
    "sinh",
    "tan",
]


def _function(name: str, slope: Callable[[Tensor], Tensor]) -> Op:
    """The op for the primitive of the same name, whose derivative at x is `slope(x)`."""
    op = unary(name, INEXACT, primitive(name.lower()))
    op.gradient(lambda op, dy: dy * ops.conj(slope(op.inputs[0])))
    return op


SIN = _function("Sin", lambda x: cos(x))
COS = _function("Cos", lambda x: -sin(x))
TAN = _function("Tan", lambda x: ops.square(ops.reciprocal(cos(x))))
ASIN = _function("Asin", lambda x: ops.rsqrt(1 - ops.square(x)))
ACOS = _function("Acos", lambda x: -ops.rsqrt(1 - ops.square(x)))
ATAN = _function("Atan", lambda x: ops.reciprocal(1 + ops.square(x)))
SINH = _function("Sinh", lambda x: cosh(x))
COSH = _function("Cosh", lambda x: sinh(x))
ASINH = _function("Asinh", lambda x: ops.reciprocal(cosh(asinh(x))))
ACOSH = _function("Acosh", lambda x: ops.reciprocal(sinh(acosh(x))))
ATANH = _function("Atanh", lambda x: ops.reciprocal(1 - ops.square(x)))


def sin(x: Any, name: str | None = None) -> Tensor:
    """The sine of an angle in radians."""
    return SIN(x, name=name)


def cos(x: Any, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians."""
    return COS(x, name=name)


def tan(x: Any, name: str | None = None) -> Tensor:
    """The tangent of an angle in radians."""
    return TAN(x, name=name)


def asin(x: Any, name: str | None = None) -> Tensor:
    """The inverse sine, from -pi / 2 to pi / 2."""
    return ASIN(x, name=name)


def acos(x: Any, name: str | None = None) -> Tensor:
    """The inverse cosine, from 0 to pi."""
    return ACOS(x, name=name)


def atan(x: Any, name: str | None = None) -> Tensor:
    """The inverse tangent, from -pi / 2 to pi / 2."""
    return ATAN(x, name=name)


def sinh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return SINH(x, name=name)


def cosh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return COSH(x, name=name)


def asinh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
    return ASINH(x, name=name)


def acosh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
    return ACOSH(x, name=name)


def atanh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
    return ATANH(x, name=name)


ATAN2 = Op("Atan2", "y: T, x: T -> T", T=FLOATS)
ATAN2.shape(sizes.broadcast)
ATAN2.lowering(primitive("atan2"))


@ATAN2.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    y, x = op.inputs
    share = dz / (ops.square(x) + ops.square(y))
    return unbroadcast(op, x * share, -y * share)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), from -pi to pi."""
    return ATAN2(y, x, name=name)
