"""Checks for NaN and infinity."""

from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph.context import Context
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.graph import get_default_graph
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import one_of, same_shape
from numbatf.ops.grouping import after

__all__ = ["add_check_numerics_ops", "check_numerics", "verify_tensor_all_finite"]

CHECK_NUMERICS = Op("CheckNumerics", "tensor: T -> T", attrs={"message": ...}, T=FLOATS)
CHECK_NUMERICS.shape(same_shape)


@CHECK_NUMERICS.lowering
def _(x: ir.Value, *, message: str, context: Context) -> ir.Value:
    def explain(array: np.ndarray) -> str:
        found = [name for name, test in (("Inf", np.isinf), ("NaN", np.isnan)) if test(array).any()]
        return f"{message} : Tensor had {' and '.join(found)} values"

    context.require(abs(x) < np.inf, explain, x)
    return x


@CHECK_NUMERICS.gradient
def _(op: Operation, dy: Tensor) -> Tensor:
    return check_numerics(dy, f"In the gradient of: {op.attrs['message']}")


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """The same tensor. The run fails if it, or its gradient, holds a NaN or an infinity."""
    if not isinstance(message, str | bytes):
        raise TypeError(f"message must be a string, not {message!r}")
    return CHECK_NUMERICS(tensor, message=message, name=name)


def verify_tensor_all_finite(
    t: Any = None, msg: Any = None, name: str | None = None, x: Any = None, message: Any = None
) -> Tensor:
    """As `check_numerics`, but the gradient is not checked."""
    x, message = one_of("x", x, "t", t), one_of("message", message, "msg", msg)
    with ops.name_scope(name, "VerifyFinite", [x]):
        x = ops.convert_to_tensor(x, name="x")
        return after([check_numerics(x, message)], x)


def add_check_numerics_ops() -> Operation:
    """An op that checks each float tensor made so far, in order, so the first bad one is named."""
    last: list[Tensor] = []
    for op in get_default_graph().get_operations():
        for output in op.outputs:
            if output.dtype in FLOATS:
                with ops.control_dependencies(last):
                    last = [check_numerics(output, output.name)]
    return ops.group(*last)
