"""Activations as layers."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.keras import activations
from numbatf.keras.layers.builtin import ShapeKeeping
from numbatf.layers.specs import InputSpec

__all__ = ["ELU", "Activation", "LeakyReLU", "PReLU", "ReLU", "Softmax", "ThresholdedReLU"]


def _number(value: Any, what: str, signed: bool = False) -> float:
    if value is None or not (signed or value >= 0):
        raise ValueError(f"{what} must be a number{'' if signed else ' >= 0'}, not {value!r}")
    return float(value)


class Activation(ShapeKeeping):
    """A function, or the one of this name."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class ReLU(ShapeKeeping):
    """x up to `max_value`, and `negative_slope * (x - threshold)` below the threshold."""

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_value = None if max_value is None else _number(max_value, "max_value")
        self.negative_slope = _number(negative_slope, "negative_slope")
        self.threshold = _number(threshold, "threshold")

    def call(self, inputs: Any) -> Any:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(ShapeKeeping):
    """x, or `alpha * x` where it is negative. `negative_slope` is another name for `alpha`."""

    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        self.alpha = _number(kwargs.pop("negative_slope", alpha), "alpha", signed=True)
        super().__init__(**kwargs)

    def call(self, inputs: Any) -> Any:
        return activations.relu(inputs, self.alpha)


class ELU(ShapeKeeping):
    """x, or `alpha * (exp(x) - 1)` where it is negative."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alpha = _number(alpha, "alpha", signed=True)

    def call(self, inputs: Any) -> Any:
        return activations.elu(inputs, self.alpha)


class ThresholdedReLU(ShapeKeeping):
    """x where it is above `theta`, and 0 elsewhere."""

    def __init__(self, theta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.theta = _number(theta, "theta")

    def call(self, inputs: Any) -> Any:
        return inputs * ops.cast(inputs > self.theta, inputs.dtype)


class PReLU(ShapeKeeping):
    """A leaky ReLU that learns a slope for each unit, or one for all along `shared_axes`."""

    def __init__(
        self,
        alpha_initializer: Any = "zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._remember(locals())
        axes = [shared_axes] if isinstance(shared_axes, int) else shared_axes
        self.shared_axes = None if axes is None else list(axes)

    def build(self, input_shape: Any) -> None:
        sizes = TensorShape(input_shape).as_list()
        for axis in self.shared_axes or ():
            sizes[axis] = 1
        if None in sizes[1:]:
            raise ValueError(f"Layer {self.name} needs known sizes or shared_axes: {input_shape}")
        self.alpha = self._weight("alpha", sizes[1:])
        self.input_spec, self.built = InputSpec(ndim=len(sizes)), True

    def call(self, inputs: Any) -> Any:
        return ops.relu(inputs) - self.alpha * ops.relu(-inputs)


class Softmax(ShapeKeeping):
    """Probabilities along one axis or several. What is masked gets none.

    With `robust_masking` a masked input is replaced, and otherwise only lowered by a large number.
    """

    _config_if_set = ("robust_masking",)

    def __init__(self, axis: Any = -1, robust_masking: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis, self.robust_masking = axis, robust_masking

    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is not None:
            inputs = masked_scores(inputs, mask, self.robust_masking)
        axes = [self.axis] if isinstance(self.axis, int) else list(self.axis)
        if len(axes) == 1:
            return activations.softmax(inputs, axes[0])
        return ops.exp(inputs - ops.reduce_logsumexp(inputs, axes, keepdims=True))


def masked_scores(scores: Any, mask: Any, replace: bool = False) -> Any:
    """Scores so low where the mask is false that a softmax leaves nothing there."""
    low = dtypes.float16.min / 2 if scores.dtype == dtypes.float16 else -1e9
    kept = ops.cast(mask, scores.dtype)
    if replace:
        return ops.where_v2(kept > 0.5, scores, ops.constant(low, scores.dtype))
    return scores + (1.0 - kept) * low
