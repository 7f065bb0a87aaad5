"""The metrics that count right and wrong predictions of classes."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.metrics.totals import (
    Collections,
    Metric,
    Total,
    collected,
    computed,
    local_zeros,
    paired,
    ratio,
    running,
    weights_for,
)

__all__ = [
    "false_negatives",
    "false_positives",
    "mean_iou",
    "mean_per_class_accuracy",
    "precision",
    "recall",
    "true_negatives",
    "true_positives",
]

OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}
"""The label and the prediction that each stands for."""


def outcome(kind: str, labels: Any, predictions: Any, weights: Any, name: Any = None) -> Total:
    """The total weight of the examples with one of the `OUTCOMES`."""
    with ops.variable_scope(name, kind, (labels, predictions, weights)):
        given = paired(ops.cast(labels, dtypes.bool), ops.cast(predictions, dtypes.bool))
        label, prediction = map(ops.equal, given, OUTCOMES[kind])
        hits = ops.to_float(label & prediction)
        count, updated = running("count", ops.reduce_sum(hits * weights_for(hits, weights)))
        return Total(ops.identity(count), updated)


def share(name: Any, default_name: str, kind: str, other: str, *examples: Any) -> Metric:
    """One outcome's share of two, for (labels, predictions, weights)."""
    with ops.variable_scope(name, default_name, examples):
        totals = outcome(kind, *examples), outcome(other, *examples)
        return computed(lambda own, rest: ratio(own, own + rest), *totals)


def true_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The total weight of the examples that are true, and are predicted so."""
    total = outcome("true_positives", labels, predictions, weights, name)
    return collected(total, metrics_collections, updates_collections)


def false_positives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The total weight of the examples that are false, but are predicted true."""
    total = outcome("false_positives", labels, predictions, weights, name)
    return collected(total, metrics_collections, updates_collections)


def true_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The total weight of the examples that are false, and are predicted so."""
    total = outcome("true_negatives", labels, predictions, weights, name)
    return collected(total, metrics_collections, updates_collections)


def false_negatives(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The total weight of the examples that are true, but are predicted false."""
    total = outcome("false_negatives", labels, predictions, weights, name)
    return collected(total, metrics_collections, updates_collections)


def precision(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the examples that are predicted true, the fraction that are."""
    kinds = "true_positives", "false_positives"
    metric = share(name, "precision", *kinds, labels, predictions, weights)
    return collected(metric, metrics_collections, updates_collections)


def recall(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the examples that are true, the fraction that are predicted so."""
    kinds = "true_positives", "false_negatives"
    metric = share(name, "recall", *kinds, labels, predictions, weights)
    return collected(metric, metrics_collections, updates_collections)


def _flat(labels: Any, predictions: Any, weights: Any, dtype: Any) -> list[Tensor]:
    labels, predictions = paired(*(ops.reshape(x, [-1]) for x in (labels, predictions)))
    shares = ops.ones_like(labels, dtype)
    if weights is not None:
        shares *= ops.reshape(ops.cast(weights, dtype), [-1])
    return [ops.to_int64(labels), ops.to_int64(predictions), shares]


def mean_overlap(matrix: Any, classes: Any = None) -> Tensor:
    """A confusion matrix's mean intersection over union, for those of the classes that it has."""
    both = ops.diag_part(matrix)
    either = ops.reduce_sum(matrix, 0) + ops.reduce_sum(matrix, 1) - both
    if classes is not None:
        both, either = ops.gather(both, classes), ops.gather(either, classes)
    return ratio(ops.reduce_sum(ratio(both, either)), ops.count_nonzero(either, dtype=both.dtype))


def running_confusion(labels: Any, predictions: Any, num_classes: int, weights: Any = None) -> Any:
    """The confusion matrix so far, and its update."""
    labels, predictions, shares = _flat(labels, predictions, weights, dtypes.float64)
    matrix = local_zeros("total_confusion_matrix", [num_classes] * 2, dtypes.float64)
    return matrix, ops.scatter_nd_add(matrix, ops.stack([labels, predictions], 1), shares)


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean, over the classes met so far, of the intersection over the union.

    The update gives the confusion matrix.
    """
    with ops.variable_scope(name, "mean_iou", (labels, predictions, weights)):
        matrix, update = running_confusion(labels, predictions, num_classes, weights)
        value = ops.to_float(mean_overlap(matrix), "mean_iou")
        return collected((value, update), metrics_collections, updates_collections)


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of the classes' accuracies, which the update gives. One not yet met has zero."""
    with ops.variable_scope(name, "mean_accuracy", (labels, predictions, weights)):
        labels, predictions, shares = _flat(labels, predictions, weights, dtypes.float32)
        total, count = (local_zeros(x, [num_classes], dtypes.float32) for x in ("total", "count"))
        right = shares * ops.to_float(ops.equal(labels, predictions))
        each, update = computed(
            ratio,
            (count, ops.scatter_add(count, labels, right)),
            (total, ops.scatter_add(total, labels, shares)),
        )
        metric = ops.reduce_mean(each, name="mean_accuracy"), update
        return collected(metric, metrics_collections, updates_collections)
