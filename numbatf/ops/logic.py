"""Comparisons and boolean operators."""

from collections.abc import Callable
from typing import Any

from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import FLOATS, NUMBERS, QUANTIZED, REALS
from numbatf.graph.record import Op
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import Formula, binary, same_shape, unary

__all__ = [
    "equal",
    "greater",
    "greater_equal",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
]

_COMPARABLE = NUMBERS | QUANTIZED | {dtypes.bool, dtypes.string}
_INFINITY = float("inf")


def _boolean(name: str, inputs: str, shape: Callable[..., Any], formula: Formula) -> Op:
    op = Op(name, f"{inputs} -> bool")
    op.shape(shape)
    op.lowering(formula)
    return op.no_gradient()


EQUAL = binary("Equal", _COMPARABLE, lambda x, y: x.eq(y), "bool").no_gradient()
NOT_EQUAL = binary("NotEqual", _COMPARABLE, lambda x, y: x.ne(y), "bool").no_gradient()
LESS = binary("Less", REALS, lambda x, y: x < y, "bool").no_gradient()
LESS_EQUAL = binary("LessEqual", REALS, lambda x, y: x <= y, "bool").no_gradient()
GREATER = binary("Greater", REALS, lambda x, y: x > y, "bool").no_gradient()
GREATER_EQUAL = binary("GreaterEqual", REALS, lambda x, y: x >= y, "bool").no_gradient()
AND = _boolean("LogicalAnd", "x: bool, y: bool", sizes.broadcast, lambda x, y: x & y)
OR = _boolean("LogicalOr", "x: bool, y: bool", sizes.broadcast, lambda x, y: x | y)
NOT = _boolean("LogicalNot", "x: bool", same_shape, lambda x: ~x)
IS_NAN = unary("IsNan", FLOATS, lambda x: x.ne(x), "bool").no_gradient()
IS_INF = unary("IsInf", FLOATS, lambda x: abs(x).eq(_INFINITY), "bool").no_gradient()
IS_FINITE = unary("IsFinite", FLOATS, lambda x: abs(x) < _INFINITY, "bool").no_gradient()


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x == y, for each element."""
    return EQUAL(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x != y, for each element."""
    return NOT_EQUAL(x, y, name=name)


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x < y."""
    return LESS(x, y, name=name)


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x <= y."""
    return LESS_EQUAL(x, y, name=name)


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x > y."""
    return GREATER(x, y, name=name)


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >= y."""
    return GREATER_EQUAL(x, y, name=name)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x and y, for each element."""
    return AND(x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x or y, for each element."""
    return OR(x, y, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    """not x, for each element."""
    return NOT(x, name=name)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """Whether just one of x and y is true."""
    return AND(OR(x, y), NOT(AND(x, y)), name=name)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    """Which elements are NaN."""
    return IS_NAN(x, name=name)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    """Which elements are infinite."""
    return IS_INF(x, name=name)


def is_finite(x: Any, name: str | None = None) -> Tensor:
    """Which elements are neither infinite nor NaN."""
    return IS_FINITE(x, name=name)
