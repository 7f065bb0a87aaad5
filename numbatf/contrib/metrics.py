"""tf.contrib.metrics and slim.metrics: mostly tf.metrics, with predictions before labels."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from numbatf import metrics, ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.metrics import classes, curves
from numbatf.metrics.totals import (
    Collections,
    Metric,
    collected,
    computed,
    ratio,
    running,
    weights_for,
)
from numbatf.ops.maths.counting import confusion_matrix as confusion_matrix
from numbatf.ops.segmenting.ranking import in_top_k
from numbatf.sets import set_difference as set_difference
from numbatf.sets import set_intersection as set_intersection
from numbatf.sets import set_size as set_size
from numbatf.sets import set_union as set_union


def _swapped(metric: Callable[..., Metric]) -> Callable[..., Metric]:
    def view(predictions: Any, labels: Any, *args: Any, **kwargs: Any) -> Metric:
        return metric(labels, predictions, *args, **kwargs)

    first, second, *rest = inspect.signature(metric).parameters.values()
    vars(view)["__signature__"] = inspect.Signature([second, first, *rest])
    view.__name__ = view.__qualname__ = f"streaming_{metric.__name__}"
    view.__doc__ = f"`tf.metrics.{metric.__name__}`, with its first two arguments swapped."
    return view


streaming_mean, streaming_mean_tensor = metrics.mean, metrics.mean_tensor
streaming_percentage_less = metrics.percentage_below
streaming_accuracy = _swapped(metrics.accuracy)
streaming_auc = _swapped(metrics.auc)
streaming_false_negatives = _swapped(metrics.false_negatives)
streaming_false_positives = _swapped(metrics.false_positives)
streaming_mean_absolute_error = _swapped(metrics.mean_absolute_error)
streaming_mean_cosine_distance = _swapped(metrics.mean_cosine_distance)
streaming_mean_iou = _swapped(metrics.mean_iou)
streaming_mean_relative_error = _swapped(metrics.mean_relative_error)
streaming_mean_squared_error = _swapped(metrics.mean_squared_error)
streaming_precision = _swapped(metrics.precision)
streaming_precision_at_thresholds = _swapped(metrics.precision_at_thresholds)
streaming_recall = _swapped(metrics.recall)
streaming_recall_at_thresholds = _swapped(metrics.recall_at_thresholds)
streaming_root_mean_squared_error = _swapped(metrics.root_mean_squared_error)
streaming_sensitivity_at_specificity = _swapped(metrics.sensitivity_at_specificity)
streaming_specificity_at_sensitivity = _swapped(metrics.specificity_at_sensitivity)
streaming_true_negatives = _swapped(metrics.true_negatives)
streaming_true_positives = _swapped(metrics.true_positives)
streaming_sparse_average_precision_at_k = _swapped(metrics.average_precision_at_k)
streaming_sparse_precision_at_k = _swapped(metrics.precision_at_k)
streaming_sparse_recall_at_k = _swapped(metrics.recall_at_k)


def streaming_recall_at_k(
    predictions: Any,
    labels: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How often an example's one label is among the `k` classes with the highest scores."""
    hits, name = in_top_k(predictions, labels, k), name or f"recall_at_{k}"
    return metrics.mean(hits, weights, metrics_collections, updates_collections, name)


def streaming_false_positive_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the examples that are false, the fraction that are predicted true."""
    kinds = "false_positives", "true_negatives"
    metric = classes.share(name, "false_positive_rate", *kinds, labels, predictions, weights)
    return collected(metric, metrics_collections, updates_collections)


def streaming_false_negative_rate(
    predictions: Any,
    labels: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the examples that are true, the fraction that are predicted false."""
    kinds = "false_negatives", "true_positives"
    metric = classes.share(name, "false_negative_rate", *kinds, labels, predictions, weights)
    return collected(metric, metrics_collections, updates_collections)


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The best harmonic mean of precision and recall that any threshold gives."""

    def best(tp: Any, fn: Any, fp: Any) -> Tensor:
        return ops.reduce_max(ratio(2 * tp, 2 * tp + fn + fp))

    with ops.variable_scope(name, "f1", (labels, predictions, weights)):
        kinds = "true_positives", "false_negatives", "false_positives"
        cuts = curves.even_thresholds(num_thresholds)
        metric = computed(best, *curves.outcomes(labels, predictions, weights, cuts, *kinds))
        return collected(metric, metrics_collections, updates_collections)


def count(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The number of values so far, or their total weight."""
    with ops.variable_scope(name, "count", (values, weights)):
        shares = weights_for(ops.ones_like(values, dtypes.float32), weights)
        metric = computed(ops.identity, running("count", ops.reduce_sum(shares)))
        return collected(metric, metrics_collections, updates_collections)


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Tensor:
    """The weighted fraction of one batch's predictions that equal their labels."""
    with ops.name_scope(name, "accuracy", [predictions, labels]):
        labels, predictions = ops.convert_to_tensor(labels), ops.convert_to_tensor(predictions)
        dtype = labels.dtype.base_dtype
        if dtype in dtypes.INEXACT or dtype is not predictions.dtype.base_dtype:
            raise ValueError(
                "labels and predictions must have one dtype, of integers, booleans or strings, "
                f"but have {dtype.name} and {predictions.dtype.name}"
            )
        right = ops.to_float(ops.equal(predictions, labels))
        shares = ops.ones_like(right) * (1.0 if weights is None else weights)
        return ops.reduce_sum(right * shares) / ops.reduce_sum(shares)


def aggregate_metrics(*value_update_tuples: Metric) -> tuple[list[Tensor], list[Tensor]]:
    """The metrics' values, and their updates."""
    if not value_update_tuples:
        raise ValueError("There are no metrics to aggregate")
    values, updates = zip(*value_update_tuples, strict=True)
    return list(values), list(updates)


def aggregate_metric_map(
    names_to_tuples: Mapping[str, Metric],
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The metrics' values by name, and their updates by name."""
    values, updates = aggregate_metrics(*names_to_tuples.values())
    names = list(names_to_tuples)
    return dict(zip(names, values, strict=True)), dict(zip(names, updates, strict=True))
