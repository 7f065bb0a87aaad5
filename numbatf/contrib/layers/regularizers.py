"""Penalties on the size of weights. A regularizer maps weights to a loss, or to None."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from numbatf import nn, ops
from numbatf.graph.scopes import GraphKeys

__all__ = [
    "apply_regularization",
    "l1_l2_regularizer",
    "l1_regularizer",
    "l2_regularizer",
    "sum_regularizer",
]

Regularizer = Callable[[Any], Any]


def _scaled(scale: Any, norm: Regularizer, scope: str | None, default_name: str) -> Regularizer:
    if isinstance(scale, numbers.Integral) or (isinstance(scale, numbers.Real) and scale < 0):
        raise ValueError(f"A regularizer's scale must be a float, 0.0 or more, not {scale!r}")
    if isinstance(scale, numbers.Real) and scale == 0:
        return ops.no_regularizer

    def regularizer(weights: Any) -> Any:
        with ops.name_scope(scope, default_name, [weights]) as name:
            factor = ops.convert_to_tensor(scale, weights.dtype.base_dtype, "scale")
            return ops.multiply(factor, norm(weights), name)

    return regularizer


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale * sum(|weights|)`."""
    return _scaled(scale, lambda weights: ops.reduce_sum(ops.abs(weights)), scope, "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """`scale * sum(weights ** 2) / 2`."""
    return _scaled(scale, nn.l2_loss, scope, "l2_regularizer")


def l1_l2_regularizer(
    scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None
) -> Regularizer | None:
    """The sum of an L1 and an L2 penalty."""
    scope, parts = (
        scope or "l1_l2_regularizer",
        [l1_regularizer(scale_l1), l2_regularizer(scale_l2)],
    )
    if parts[0] is ops.no_regularizer:
        return l2_regularizer(scale_l2, scope)
    if parts[1] is ops.no_regularizer:
        return l1_regularizer(scale_l1, scope)
    return sum_regularizer(parts, scope)


def sum_regularizer(
    regularizer_list: Sequence[Regularizer | None], scope: str | None = None
) -> Regularizer | None:
    """The sum of several regularizers, or None if there are none."""
    parts = [part for part in regularizer_list if part is not None]

    def regularizer(weights: Any) -> Any:
        with ops.name_scope(scope, "sum_regularizer", [weights]) as name:
            losses = [loss for part in parts if (loss := part(weights)) is not None]
            return ops.add_n(losses, name) if losses else None

    return regularizer if parts else None


def apply_regularization(
    regularizer: Regularizer, weights_list: Sequence[Any] | None = None
) -> Any:
    """The total penalty on these weights, or on WEIGHTS. It also joins REGULARIZATION_LOSSES."""
    weights = weights_list or ops.get_collection(GraphKeys.WEIGHTS)
    if not weights:
        raise ValueError("There are no weights to regularize: none given, and none in WEIGHTS")
    with ops.name_scope("get_regularization_penalty", values=weights) as scope:
        losses = [ops.constant(0.0) if loss is None else loss for loss in map(regularizer, weights)]
        for loss in losses:
            if loss.shape.ndims != 0:
                raise ValueError(f"A regularizer must give a scalar, not shape {loss.shape}")
        total = ops.add_n(losses, scope)
    ops.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
