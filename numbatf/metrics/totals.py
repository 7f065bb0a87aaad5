"""What all metrics share: running totals, and the lining up of labels, predictions and weights."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Tensor
from numbatf.ops.neural.weighting import broadcast_weights, squeezed_above, with_rank_of
from numbatf.ops.variables import Variable

Collections = Sequence[str] | None
Metric = tuple[Tensor, Tensor]
"""The value so far, and the value once a batch has been added."""


class Total(NamedTuple):
    """A running total, as it stands and after an update."""

    now: Any
    updated: Tensor


def local_zeros(name: str, shape: Any, dtype: Any) -> Variable:
    """A metric's variable, which starts afresh whenever the local variables are initialized."""
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return Variable(lambda: ops.zeros(shape, dtype), False, keys, name=name)


def running(name: str, increment: Tensor, shape: Any = ()) -> Total:
    """A new total, to which an update adds `increment`."""
    variable = local_zeros(name, shape, increment.dtype.base_dtype)
    return Total(variable, ops.assign_add(variable, increment))


def computed(
    formula: Callable[..., Any], *totals: Any, names: Sequence[str] = ("value", "update_op")
) -> Metric:
    """The formula of the totals as they stand, and of them after an update."""
    now, updated = zip(*totals, strict=True)
    return ops.identity(formula(*now), names[0]), ops.identity(formula(*updated), names[1])


def collected(metric: Metric, values: Collections, updates: Collections) -> Metric:
    """Adds each half of a metric to its collections."""
    for tensor, keys in zip(metric, (values, updates), strict=True):
        tensor.graph.add_to_collections(keys or (), tensor)
    return metric[0], metric[1]


def ratio(above: Any, below: Any) -> Tensor:
    """The quotient, or zero while `below` is not positive."""
    return ops.div_no_nan(above, ops.maximum(below, 0))


def paired(labels: Any, predictions: Any) -> tuple[Tensor, Tensor]:
    """The two with one shape. Either may have had a further axis of size 1."""
    labels, predictions = ops.convert_to_tensor(labels), ops.convert_to_tensor(predictions)
    labels = squeezed_above(labels, predictions, 1)
    predictions = squeezed_above(predictions, labels, 1)
    if not labels.shape.is_compatible_with(predictions.shape):
        raise ValueError(
            f"labels and predictions must have one shape, not {labels.shape} and "
            f"{predictions.shape}. To compare classes, take the argmax of scores first"
        )
    return labels, predictions


def weights_for(values: Tensor, weights: Any) -> Tensor:
    """A weight for each of the float values. Those given may have or lack a last axis of size 1."""
    if weights is None:
        return ops.ones_like(values)
    weights = ops.convert_to_tensor(weights, name="weights")
    return broadcast_weights(with_rank_of(weights, values), values)
