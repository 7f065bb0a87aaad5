"""The private helpers of TensorFlow's metrics, on which tf-slim builds its own."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.metrics import classes, curves, totals
from numbatf.ops.neural.weighting import squeezed_above, with_rank_of

_streaming_confusion_matrix = classes.running_confusion
_KINDS = {
    "tp": "true_positives",
    "fn": "false_negatives",
    "tn": "true_negatives",
    "fp": "false_positives",
}


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: Any = None) -> Any:
    """A local variable of zeros."""
    keys = [ops.GraphKeys.LOCAL_VARIABLES, ops.GraphKeys.METRIC_VARIABLES]
    return ops.Variable(lambda: ops.zeros(shape, dtype), False, keys, validate_shape, name=name)


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 from whichever has one axis more than expected."""
    with ops.name_scope(name, "remove_squeezable_dimensions"):
        labels, predictions = ops.convert_to_tensor(labels), ops.convert_to_tensor(predictions)
        labels = squeezed_above(labels, predictions, 1 - expected_rank_diff)
        return labels, squeezed_above(predictions, labels, 1 + expected_rank_diff)


def _remove_squeezable_dimensions(predictions: Any, labels: Any, weights: Any) -> tuple[Any, ...]:
    predictions = ops.convert_to_tensor(predictions)
    if labels is not None:
        labels, predictions = totals.paired(labels, predictions)
    if weights is not None:
        weights = with_rank_of(ops.convert_to_tensor(weights), predictions)
    return predictions, labels, weights


def _confusion_matrix_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    includes: Sequence[str] | None = None,
) -> tuple[dict[str, Any], ...]:
    keys = list(includes or _KINDS)
    found = curves.outcomes(
        labels, predictions, weights, thresholds, *(_KINDS[key] for key in keys)
    )
    return tuple(dict(zip(keys, half, strict=True)) for half in zip(*found, strict=True))


def _aggregate_variable(v: Any, collections: Any) -> Tensor:
    value = ops.identity(v)
    ops.add_to_collections(collections or (), value)
    return value


def _safe_scalar_div(numerator: Any, denominator: Any, name: str) -> Tensor:
    return ops.div_no_nan(numerator, denominator, name)
