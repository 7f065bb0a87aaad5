"""tf.keras.activations"""

from typing import Any

from numbatf import nn, ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.serialization import Family
from numbatf.version2 import neural


def _with_logits(output: Any, logits: Any) -> Tensor:
    """A cross-entropy of `output` works from the logits, which is exact at the extremes."""
    output._keras_logits = logits
    return output


def linear(x: Any) -> Any:
    """The activation that does nothing."""
    return x


def softmax(x: Any, axis: Any = -1) -> Tensor:
    """exp(x), scaled to sum to 1 along an axis or a tuple of them."""
    x = ops.convert_to_tensor(x)
    if x.sizes is not None and len(x.sizes) <= 1:
        raise ValueError(f"softmax needs an axis for the batch and one for classes, not {x.shape}")
    if isinstance(axis, int):
        return _with_logits(ops.softmax(x, axis), x)
    powers = ops.exp(x - ops.reduce_max(x, axis, keepdims=True))
    return _with_logits(powers / ops.reduce_sum(powers, axis, keepdims=True), x)


def log_softmax(x: Any, axis: Any = -1) -> Tensor:
    """The logarithm of `softmax`."""
    return ops.log_softmax(x, axis)


def sigmoid(x: Any) -> Tensor:
    """1 / (1 + exp(-x))."""
    x = ops.convert_to_tensor(x)
    return _with_logits(ops.sigmoid(x), x)


def relu(
    x: Any,
    alpha: Any = 0.0,
    max_value: Any = None,
    threshold: Any = 0.0,
    negative_slope: Any = None,
) -> Tensor:
    """x, capped at `max_value`; and below `threshold`, a line of slope `alpha` that ends at 0."""
    alpha = alpha if negative_slope is None else negative_slope
    leaks = ops.is_tensor(alpha) or alpha != 0
    x = ops.convert_to_tensor(x)
    if max_value is None and threshold == 0:
        return ops.leaky_relu(x, alpha) if leaks else ops.relu(x)
    if threshold == 0 and max_value == 6:
        y = ops.relu6(x)
    else:
        y = ops.relu(x) if threshold == 0 else x * ops.cast(x > threshold, x.dtype)
        y = y if max_value is None else ops.clip_by_value(y, 0, max_value)
    return y - alpha * ops.relu(threshold - x) if leaks else y


def relu6(x: Any) -> Tensor:
    """x, kept between 0 and 6."""
    return ops.relu6(x)


def leaky_relu(x: Any, negative_slope: float = 0.2) -> Tensor:
    """x, times `negative_slope` where it is negative."""
    return ops.leaky_relu(x, negative_slope)


def elu(x: Any, alpha: float = 1.0) -> Tensor:
    """x above zero, and alpha * (exp(x) - 1) below it."""
    y = ops.elu(x)
    return y if alpha == 1 else ops.where_v2(y > 0, y, alpha * y)


def selu(x: Any) -> Tensor:
    """`elu`, scaled so that layers keep a mean of 0 and a variance of 1."""
    return ops.selu(x)


def gelu(x: Any, approximate: bool = False) -> Tensor:
    """x times the chance that a standard normal value is below it."""
    return neural.gelu(x, approximate)


def softplus(x: Any) -> Tensor:
    """log(1 + exp(x))."""
    return nn.softplus(x)


def softsign(x: Any) -> Tensor:
    """x / (1 + abs(x))."""
    return nn.softsign(x)


def swish(x: Any) -> Tensor:
    """x * sigmoid(x)."""
    return ops.swish(x)


def mish(x: Any) -> Tensor:
    """x * tanh(softplus(x))."""
    return ops.tanh(nn.softplus(x)) * x


def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return ops.tanh(x)


def exponential(x: Any) -> Tensor:
    """exp(x)."""
    return ops.exp(x)


def hard_sigmoid(x: Any) -> Tensor:
    """A line from 0 at -2.5 to 1 at 2.5, and level outside."""
    return ops.clip_by_value(ops.convert_to_tensor(x) * 0.2 + 0.5, 0.0, 1.0)


def hard_silu(x: Any) -> Tensor:
    """x * relu6(x + 3) / 6."""
    x = ops.convert_to_tensor(x)
    return x * ops.relu6(x + 3) / 6


silu, hard_swish = swish, hard_silu

# The _v2 names are those that TensorFlow's own tf.nn functions are saved under.
_family = Family(
    "activation",
    "activations",
    "layers",
    aliases={"softmax_v2": "softmax", "log_softmax_v2": "log_softmax"},
)
deserialize = _family.deserialize


def get(identifier: Any) -> Any:
    """The function or layer that `identifier` is, names or describes. None is `linear`."""
    if identifier is None:
        return linear
    if not isinstance(identifier, str | dict) and not callable(identifier):
        raise TypeError(f"An activation must be a function or a name, not {identifier!r}")
    return identifier if callable(identifier) else deserialize(identifier)


def serialize(activation: Any, use_legacy_format: bool = False) -> Any:
    """The name of a built-in activation, or the config of any other."""
    name = getattr(activation, "__name__", "")
    if name in globals() and activation.__module__.startswith("numbatf."):
        return name
    return _family.serialize(activation, use_legacy_format)
