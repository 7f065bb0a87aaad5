"""Smooth relatives of the rectifier and the sign."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import backward, unary

__all__ = ["log_sigmoid"]


def _softplus(x: ir.Value) -> ir.Value:
    return ir.maximum(x, 0) + ir.apply("log1p", ir.apply("exp", -abs(x)))


SOFTPLUS = unary("Softplus", FLOATS, _softplus, argument="features")
SOFTPLUS_GRAD = backward("SoftplusGrad", FLOATS, lambda dy, x: dy * ir.apply("sigmoid", x))
SOFTPLUS.gradient(lambda op, dy: SOFTPLUS_GRAD(dy, op.inputs[0]))


@SOFTPLUS_GRAD.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor]:
    dy, x = op.inputs
    return [SOFTPLUS_GRAD(dz, x), SOFTPLUS_GRAD(dz * dy, x) * ops.sigmoid(-x)]


def softplus(features: Any, name: str | None = None) -> Tensor:
    """log(1 + exp(features))."""
    return SOFTPLUS(features, name=name)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), accurate at both ends."""
    with ops.name_scope(name, "LogSigmoid", [x]) as scope:
        return ops.negative(softplus(-ops.convert_to_tensor(x, name="x")), scope)


SOFTSIGN = unary("Softsign", FLOATS, lambda x: x / (1 + abs(x)), argument="features")
SOFTSIGN_GRAD = backward("SoftsignGrad", FLOATS, lambda dy, x: dy / ((1 + abs(x)) * (1 + abs(x))))
SOFTSIGN.gradient(lambda op, dy: SOFTSIGN_GRAD(dy, op.inputs[0]))


def softsign(features: Any, name: str | None = None) -> Tensor:
    """features / (1 + abs(features))."""
    return SOFTSIGN(features, name=name)
