"""The metrics that are a mean of something."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.metrics.totals import (
    Collections,
    Metric,
    collected,
    computed,
    paired,
    ratio,
    running,
    weights_for,
)

__all__ = [
    "accuracy",
    "mean",
    "mean_absolute_error",
    "mean_cosine_distance",
    "mean_relative_error",
    "mean_squared_error",
    "mean_tensor",
    "percentage_below",
    "root_mean_squared_error",
]


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The weighted mean of all the values so far."""
    with ops.variable_scope(name, "mean", (values, weights)):
        values = ops.cast(values, dtypes.float32)
        shares = weights_for(values, weights)
        total = running("total", ops.reduce_sum(values * shares))
        size = ops.to_float(ops.size(values)) if weights is None else ops.reduce_sum(shares)
        # Were the values not needed, a step that fails to compute them would still be counted.
        with ops.control_dependencies([values]):
            count = running("count", size)
        return collected(computed(ratio, total, count), metrics_collections, updates_collections)


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The weighted mean of each element, over the updates so far."""
    with ops.variable_scope(name, "mean", (values, weights)):
        values = ops.cast(values, dtypes.float32)
        shares = weights_for(values, weights)
        total = running("total_tensor", values * shares, values.shape)
        count = running("count_tensor", shares, values.shape)
        return collected(computed(ratio, total, count), metrics_collections, updates_collections)


def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """How often a prediction equals its label."""
    labels, predictions = paired(labels, predictions)
    is_right = ops.equal(ops.cast(predictions, labels.dtype.base_dtype), labels)
    return mean(is_right, weights, metrics_collections, updates_collections, name or "accuracy")


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The fraction of the values that are less than `threshold`."""
    name = name or "percentage_below_threshold"
    return mean(
        ops.less(values, threshold), weights, metrics_collections, updates_collections, name
    )


def mean_absolute_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of |label - prediction|."""
    errors = ops.abs(ops.subtract(*paired(labels, predictions)))
    return mean(
        errors, weights, metrics_collections, updates_collections, name or "mean_absolute_error"
    )


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of |label - prediction| / normalizer, which counts as zero where that is zero."""
    errors = ops.abs(ops.subtract(*paired(labels, predictions)))
    errors, normalizer = paired(errors, normalizer)
    errors = ops.div_no_nan(errors, normalizer)
    return mean(
        errors, weights, metrics_collections, updates_collections, name or "mean_relative_error"
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean of (label - prediction) squared."""
    errors = ops.squared_difference(*paired(labels, predictions))
    return mean(
        errors, weights, metrics_collections, updates_collections, name or "mean_squared_error"
    )


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The square root of the mean squared error."""
    name = name or "root_mean_squared_error"
    value, update = mean_squared_error(labels, predictions, weights, name=name)
    return collected((ops.sqrt(value), ops.sqrt(update)), metrics_collections, updates_collections)


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """One less the mean dot product along `dim`, for vectors that are already of length 1."""
    cosines = ops.reduce_sum(ops.multiply(*paired(labels, predictions)), dim, keepdims=True)
    value, update = mean(cosines, weights, name=name or "mean_cosine_distance")
    return collected(
        (ops.subtract(1.0, value), ops.subtract(1.0, update)),
        metrics_collections,
        updates_collections,
    )
