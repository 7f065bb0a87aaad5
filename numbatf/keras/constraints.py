"""tf.keras.constraints: projections that an optimizer applies to a weight after each update."""

from typing import Any, Self

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.defaults import epsilon
from numbatf.keras.serialization import Family


def _norms(w: Any, axis: Any) -> Tensor:
    return ops.sqrt(ops.reduce_sum(ops.square(w), axis, keepdims=True))


class Constraint:
    """Called with a weight, it gives the nearest value that is allowed."""

    def __call__(self, w: Any) -> Any:
        return w

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal constraint."""
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The constraint that `get_config` described."""
        return cls(**config)


class MaxNorm(Constraint):
    """Norms along `axis` of at most `max_value`."""

    def __init__(self, max_value: Any = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Tensor:
        norms = _norms(w, self.axis)
        return ops.minimum(norms, self.max_value) / (epsilon() + norms) * w

    def get_config(self) -> dict[str, Any]:
        return {"max_value": self.max_value, "axis": self.axis}


class MinMaxNorm(Constraint):
    """Moves the norms along `axis` the fraction `rate` of the way into a range."""

    def __init__(
        self, min_value: Any = 0.0, max_value: Any = 1.0, rate: Any = 1.0, axis: Any = 0
    ) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Tensor:
        norms = _norms(w, self.axis)
        allowed = ops.clip_by_value(norms, self.min_value, self.max_value)
        return (self.rate * allowed + (1 - self.rate) * norms) / (epsilon() + norms) * w

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("min_value", "max_value", "rate", "axis")}


class NonNeg(Constraint):
    """No negative elements."""

    def __call__(self, w: Any) -> Tensor:
        return ops.relu(w)


class UnitNorm(Constraint):
    """Norms of 1 along `axis`."""

    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Tensor:
        return ops.divide(w, epsilon() + _norms(w, self.axis))

    def get_config(self) -> dict[str, Any]:
        return {"axis": self.axis}


max_norm = maxnorm = MaxNorm
min_max_norm = MinMaxNorm
non_neg = nonneg = NonNeg
unit_norm = unitnorm = UnitNorm

_family = Family("constraint", "constraints")
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
