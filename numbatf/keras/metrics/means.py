"""Weighted sums and means of values, or of a function of labels and predictions."""

from types import FunctionType
from typing import Any, Self

from numbatf import keras, ops
from numbatf.eager.autograph import converted
from numbatf.graph import sizes
from numbatf.graph.tensor import Tensor
from numbatf.keras import serialization
from numbatf.keras.losses.weighting import mask_of, masked, squeezed_pair
from numbatf.keras.metrics.base import Tally
from numbatf.ops.neural.weighting import with_rank_of

__all__ = [
    "Mean",
    "MeanMetricWrapper",
    "MeanRelativeError",
    "MeanTensor",
    "RootMeanSquaredError",
    "Sum",
]


def _weighted(values: Tensor, weights: Any, combine: Any) -> tuple[Tensor, Tensor]:
    """Values and weights of one shape. `combine` reduces the axes that the weights lack."""
    weights = with_rank_of(ops.cast(weights, values.dtype), values)
    own, theirs = sizes.rank(weights.sizes), sizes.rank(values.sizes)
    if own and theirs and own < theirs:
        values = combine(values, list(range(own, theirs)))
    return values, weights * ops.ones_like(values)


class _Reduce(Tally):
    def __init__(self, name: str | None, dtype: Any) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        return self._add(self._increments, values, sample_weight)


class Sum(_Reduce):
    """The weighted sum of the values."""

    def __init__(self, name: str | None = "sum", dtype: Any = None) -> None:
        super().__init__(name, dtype)

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        values, weights = ops.cast(batch[0], self.dtype), batch[1]
        if weights is not None:
            values = ops.multiply(*_weighted(values, weights, ops.reduce_sum))
        return [(self.total, ops.reduce_sum(values))]

    def _value(self) -> Tensor:
        return ops.identity(self.total)


class Mean(_Reduce):
    """The weighted mean of the values."""

    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.count = self.add_weight("count")

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        values, weights = ops.cast(batch[0], self.dtype), batch[1]
        if weights is None:
            count = ops.cast(ops.size(values), self.dtype)
        else:
            values, weights = _weighted(values, weights, ops.reduce_mean)
            values, count = values * weights, ops.reduce_sum(weights)
        return [(self.total, ops.reduce_sum(values)), (self.count, count)]

    def _value(self) -> Tensor:
        return ops.div_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    """The weighted mean of `fn(y_true, y_pred, **kwargs)`."""

    def __init__(self, fn: Any, name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name, dtype)
        self._fn, self._self_arguments = fn, kwargs

    def _scores(self, y_true: Any, y_pred: Any, weights: Any) -> tuple[Any, Any]:
        pair = squeezed_pair(ops.cast(y_true, self.dtype), ops.cast(y_pred, self.dtype))
        scores = converted(self._fn)(*pair, **self._self_arguments)
        mask = mask_of(scores)
        return scores, weights if mask is None else masked(weights, ops.cast(mask, self.dtype))

    def _scored_increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        return self._increments(*self._scores(*batch))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        if isinstance(self._fn, FunctionType) and serialization.is_built_in(self._fn):
            return self._add(self._scored_increments, y_true, y_pred, sample_weight)
        return super().update_state(*self._scores(y_true, y_pred, sample_weight))

    def get_config(self) -> dict[str, Any]:
        own = {"fn": self._fn} if type(self) is MeanMetricWrapper else {}
        return {"name": self.name, "dtype": self.dtype, **self._self_arguments, **own}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        settings = {key: item for key, item in config.items() if key != "fn"}
        if cls is MeanMetricWrapper:
            fn = config["fn"]
            settings["fn"] = fn if callable(fn) else serialization.deserialize_keras_object(fn)
            settings["fn"] = keras.metrics.get(settings["fn"])
        return cls(**settings)


def _squared_errors(y_true: Tensor, y_pred: Tensor) -> Tensor:
    return ops.squared_difference(y_pred, y_true)


class RootMeanSquaredError(MeanMetricWrapper):
    """The root of the mean of (y_pred - y_true) ** 2."""

    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(_squared_errors, name, dtype)

    def _value(self) -> Tensor:
        return ops.sqrt(super()._value())


def _relative_errors(y_true: Tensor, y_pred: Tensor, normalizer: Any) -> Tensor:
    scale = with_rank_of(ops.cast(normalizer, y_pred.dtype), y_pred)
    return ops.div_no_nan(ops.abs(y_true - y_pred), scale)


class MeanRelativeError(MeanMetricWrapper):
    """The mean of abs(y_pred - y_true) / normalizer."""

    def __init__(self, normalizer: Any, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(_relative_errors, name, dtype, normalizer=normalizer)


class MeanTensor(Tally):
    """The weighted mean of each element, over tensors of one shape."""

    def __init__(self, name: str = "mean_tensor", dtype: Any = None, shape: Any = None) -> None:
        super().__init__(name, dtype)
        self._shape, self.built = shape, shape is not None
        if shape is not None:
            self._build(ops.zeros(shape))

    def _build(self, *batch: Any) -> None:
        self.total = self.add_weight("total", batch[0].shape)
        self.count = self.add_weight("count", batch[0].shape)

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        return self._add(self._increments, values, sample_weight)

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        values = ops.cast(batch[0], self.dtype)
        if not values.shape.is_compatible_with(self.total.shape):
            raise ValueError(f"{self.name} has the shape {self.total.shape}, not {values.shape}")
        values, weights = _weighted(values, 1 if batch[1] is None else batch[1], ops.reduce_mean)
        return [(self.total, values * weights), (self.count, weights)]

    def _value(self) -> Tensor:
        return ops.div_no_nan(self.total, self.count)
