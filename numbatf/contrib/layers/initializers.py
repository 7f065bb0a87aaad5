"""Initializers that keep the scale of signals the same from layer to layer."""

import math
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.ops.scoping.initializers import fans

__all__ = ["variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d"]

_TRUNCATION_LOSS = 1.3
"""Roughly the factor by which cutting a normal at two deviations lowers its variance."""


def _floating(dtype: Any) -> Any:
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError(f"This initializer gives floats, not {dtypes.as_dtype(dtype).name}")
    return dtype


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Any]:
    """Draws with variance `factor / n`, where `mode` says which connections `n` counts."""
    shares = {"FAN_IN": 1.0, "FAN_OUT": 0.0, "FAN_AVG": 0.5}
    if mode not in shares:
        raise TypeError(f"mode must be one of {', '.join(shares)}, not {mode!r}")
    _floating(dtype)

    def initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Any:
        fan_in, fan_out = fans(shape)
        variance = factor / (shares[mode] * fan_in + (1 - shares[mode]) * fan_out or 1)
        if uniform:
            limit = math.sqrt(3 * variance)
            return ops.random_uniform(shape, -limit, limit, _floating(dtype), seed)
        deviation = math.sqrt(_TRUNCATION_LOSS * variance)
        return ops.truncated_normal(shape, 0.0, deviation, _floating(dtype), seed)

    return initializer


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Any]:
    """Glorot and Bengio's: the variance is 2 / (inputs + outputs)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer
