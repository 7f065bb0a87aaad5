"""Products and quotients in which a zero wins over infinity and NaN."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph.dtypes import INEXACT
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import binary, unbroadcast

__all__ = ["div_no_nan"]


DIV_NO_NAN = binary("DivNoNan", INEXACT, lambda x, y: ir.select(y.eq(0), 0, x / y))
MUL_NO_NAN = binary("MulNoNan", INEXACT, lambda x, y: ir.select(y.eq(0), 0, x * y))
XDIVY = binary("Xdivy", INEXACT, lambda x, y: ir.select(x.eq(0), 0, x / y))
XLOGY = binary("Xlogy", INEXACT, lambda x, y: ir.select(x.eq(0), 0, x * ir.apply("log", y)))
XLOG1PY = binary("Xlog1py", INEXACT, lambda x, y: ir.select(x.eq(0), 0, x * ir.apply("log1p", y)))


@XLOG1PY.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    x, y = map(ops.conj, op.inputs)
    return unbroadcast(op, dz * ops.log1p(y), dz * XDIVY(x, y + 1))


@DIV_NO_NAN.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    x, y = map(ops.conj, op.inputs)
    return unbroadcast(op, DIV_NO_NAN(dz, y), dz * DIV_NO_NAN(DIV_NO_NAN(-x, y), y))


@MUL_NO_NAN.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    x, y = map(ops.conj, op.inputs)
    return unbroadcast(op, MUL_NO_NAN(dz, y), MUL_NO_NAN(x, dz))


@XDIVY.gradient
@XLOGY.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor | None]:
    x, y = map(ops.conj, op.inputs)
    by_x = op.definition(ops.cast(ops.not_equal(x, 0), x.dtype), y)
    by_y = XDIVY(x, y) if op.type == "Xlogy" else XDIVY(-x, ops.square(y))
    return unbroadcast(op, dz * by_x, dz * by_y)


def div_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, or zero where y is."""
    return DIV_NO_NAN(x, y, name=name or "div_no_nan")


divide_no_nan = div_no_nan


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """1 / x, or zero where x is."""
    return DIV_NO_NAN(1, ops.convert_to_tensor(x), name=name or "reciprocal_no_nan")


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y, or zero where y is, whatever x may be."""
    return MUL_NO_NAN(x, y, name=name or "multiply_no_nan")


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, or zero where x is."""
    return XDIVY(x, y, name=name)


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(y), or zero where x is."""
    return XLOGY(x, y, name=name)


def xlog1py(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * log(1 + y), or zero where x is."""
    return XLOG1PY(x, y, name=name)
