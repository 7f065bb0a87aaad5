"""Operations on the bits of integers."""

from typing import Any

from numbatf import ir
from numbatf.graph.dtypes import INTEGERS
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import Formula, binary, primitive, unary


def _shift(name: str) -> Formula:
    """A count is kept within the width, since processors differ on what lies outside."""
    return lambda x, y: ir.apply(name, x, ir.minimum(ir.maximum(y, 0), 8 * x.dtype.itemsize - 1))


BITWISE_AND = binary("BitwiseAnd", INTEGERS, primitive("and")).no_gradient()
BITWISE_OR = binary("BitwiseOr", INTEGERS, primitive("or")).no_gradient()
BITWISE_XOR = binary("BitwiseXor", INTEGERS, primitive("xor")).no_gradient()
INVERT = unary("Invert", INTEGERS, primitive("not")).no_gradient()
LEFT_SHIFT = binary("LeftShift", INTEGERS, _shift("left_shift")).no_gradient()
RIGHT_SHIFT = binary("RightShift", INTEGERS, _shift("right_shift")).no_gradient()


def bitwise_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits that are set in both."""
    return BITWISE_AND(x, y, name=name)


def bitwise_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits that are set in either."""
    return BITWISE_OR(x, y, name=name)


def bitwise_xor(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits that are set in just one."""
    return BITWISE_XOR(x, y, name=name)


def left_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x << y."""
    return LEFT_SHIFT(x, y, name=name)


def right_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >> y, which keeps the sign of a signed x."""
    return RIGHT_SHIFT(x, y, name=name)


def invert(x: Any, name: str | None = None) -> Tensor:
    """Every bit flipped."""
    return INVERT(x, name=name)
