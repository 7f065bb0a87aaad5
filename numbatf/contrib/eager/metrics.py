"""tf.contrib.eager.metrics: running means that are called with each batch."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, nest
from numbatf.graph.tensor import Tensor

__all__ = ["Accuracy", "Mean"]


class Mean:
    """The weighted mean of all the values that it has been called with."""

    def __init__(
        self,
        name: str | None = None,
        dtype: Any = dtypes.float64,
        use_global_variables: bool = False,
    ) -> None:
        self.name, self.dtype = name or type(self).__name__, dtypes.as_dtype(dtype)
        keys = ops.GraphKeys
        home = keys.GLOBAL_VARIABLES if use_global_variables else keys.LOCAL_VARIABLES
        self.numer, self.denom = self.variables = [
            ops.Variable(0, False, [home, keys.METRIC_VARIABLES], name=part, dtype=self.dtype)
            for part in ("numer", "denom")
        ]

    def _add(self, values: Any, weights: Any, result: Any) -> Any:
        values = ops.cast(values, self.dtype)
        counts = ops.ones_like(values) if weights is None else ops.cast(weights, self.dtype)
        total = self.numer.assign_add(ops.reduce_sum(values * counts))
        with ops.control_dependencies([total, self.denom.assign_add(ops.reduce_sum(counts))]):
            return nest.map_structure(ops.identity, result)

    def __call__(self, values: Any, weights: Any = None) -> Any:
        """Counts a batch. Returns its sum, or else the weighted values and the weights."""
        if weights is None:
            return self._add(values, None, ops.reduce_sum(values))
        weights = ops.cast(weights, self.dtype)
        return self._add(values, weights, (ops.cast(values, self.dtype) * weights, weights))

    def result(self) -> Tensor:
        """The mean so far."""
        return self.numer / self.denom

    def init_variables(self) -> Any:
        """Starts afresh. In a graph, it returns the op that does so."""
        return ops.group(*(x.assign(ops.zeros([], self.dtype)) for x in self.variables))


class Accuracy(Mean):
    """How often the predictions have equalled the labels."""

    def __init__(self, name: str | None = None, dtype: Any = dtypes.float64) -> None:
        super().__init__(name, dtype)

    def __call__(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        """Counts a batch, and returns what it was given."""
        given = [ops.convert_to_tensor(x) for x in (labels, predictions, weights) if x is not None]
        given[0].shape.assert_is_compatible_with(given[1].shape)
        return self._add(ops.equal(given[0], given[1]), weights, tuple(given))
