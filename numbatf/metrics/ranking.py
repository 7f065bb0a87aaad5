"""The metrics of a classifier's best few guesses.

Each example has a set of labels, along the last axis of a tensor or a SparseTensor. That axis may
be left out if there is one label each. With a `class_id`, all other classes are ignored.
"""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.metrics.totals import Collections, Metric, collected, computed, ratio, running
from numbatf.ops.neural.weighting import broadcast_weights
from numbatf.ops.segmenting.ranking import top_k

__all__ = [
    "average_precision_at_k",
    "precision_at_k",
    "precision_at_top_k",
    "recall_at_k",
    "recall_at_top_k",
    "sparse_average_precision_at_k",
    "sparse_precision_at_k",
]

_ABSENT = np.iinfo(np.int64).min + 1  # sorting negates


def _best(predictions: Any, k: int) -> Tensor:
    return ops.to_int64(top_k(predictions, k).indices)


def _name(what: str, k: Any, class_id: int | None = None) -> str:
    which = "" if class_id is None else f"_class{class_id}"
    return f"{what}_at_{k if isinstance(k, int | np.integer) else 'k'}{which}"


def _rows(labels: Any, guesses: Tensor) -> Tensor:
    """The labels as a dense int64 tensor of the guesses' rank."""
    labels = ops.convert_to_tensor_or_sparse_tensor(labels)
    if isinstance(labels, ops.SparseTensor):
        values = ops.to_int64(labels.values)
        labels = ops.sparse_to_dense(labels.indices, labels.dense_shape, values, _ABSENT, False)
    labels = ops.to_int64(labels)
    if labels.sizes is None or guesses.sizes is None:
        return ops.reshape(labels, ops.concat([ops.shape(labels), [1]], 0)[: ops.rank(guesses)])
    lacking = len(guesses.sizes) - len(labels.sizes)
    if lacking not in (0, 1):
        raise ValueError(f"Labels of shape {labels.shape} do not fit predictions {guesses.shape}")
    return labels[..., None] if lacking else labels


def _as_set(rows: Tensor, class_id: int | None = None) -> Tensor:
    """The rows, with repeats and ignored classes made absent."""
    if class_id is not None:
        rows = ops.where_v2(ops.equal(rows, class_id), rows, _ABSENT)
    if rows.sizes and rows.sizes[-1] == 1:
        return rows
    rows = ops.sort(rows)
    later = ops.where_v2(ops.equal(rows[..., 1:], rows[..., :-1]), _ABSENT, rows[..., 1:])
    return ops.concat([rows[..., :1], later], -1)


def _size(members: Tensor) -> Tensor:
    return ops.reduce_sum(ops.to_double(ops.not_equal(members, _ABSENT)), -1)


def _hits(guesses: Tensor, labels: Tensor) -> Tensor:
    """1 for each guess that is among its example's labels, and otherwise 0."""
    pairs = ops.expand_dims(guesses, -1), ops.expand_dims(labels, -2)
    check = ops.assert_equal(
        ops.shape(guesses)[:-1],
        ops.shape(labels)[:-1],
        message="predictions and labels must be of the same examples",
    )
    with ops.control_dependencies([check]):
        return ops.to_double(
            ops.reduce_any(ops.equal(*pairs), -1) & ops.not_equal(guesses, _ABSENT)
        )


def _weighted_sum(values: Tensor, weights: Any) -> Tensor:
    return ops.reduce_sum(
        values if weights is None else values * broadcast_weights(weights, values)
    )


def _share(
    what: str, labels: Any, guesses: Any, k: Any, class_id: int | None, weights: Any, name: Any
) -> Metric:
    with ops.name_scope(name, _name(what, k, class_id), (guesses, weights)) as scope:
        guesses = ops.to_int64(guesses)
        labels, guesses = (_as_set(x, class_id) for x in (_rows(labels, guesses), guesses))
        right = ops.reduce_sum(_hits(guesses, labels), -1)
        kind, whole = (
            ("false_positive", guesses) if what == "precision" else ("false_negative", labels)
        )
        totals = [
            running(_name(own, k, class_id), _weighted_sum(counts, weights))
            for own, counts in (("true_positive", right), (kind, _size(whole) - right))
        ]
        return computed(lambda own, rest: own / (own + rest), *totals, names=(scope, "update"))


def precision_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the classes guessed, the fraction that are labels. `k` only names the ops."""
    metric = _share("precision", labels, predictions_idx, k, class_id, weights, name)
    return collected(metric, metrics_collections, updates_collections)


def precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`precision_at_top_k`, of the `k` classes with the highest scores."""
    metric = _share("precision", labels, _best(predictions, k), k, class_id, weights, name)
    return collected(metric, metrics_collections, updates_collections)


def recall_at_top_k(
    labels: Any,
    predictions_idx: Any,
    k: int | None = None,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """Of the labels, the fraction that are among the guesses. `k` only names the ops."""
    metric = _share("recall", labels, predictions_idx, k, class_id, weights, name)
    return collected(metric, metrics_collections, updates_collections)


def recall_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    class_id: int | None = None,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """`recall_at_top_k`, of the `k` classes with the highest scores."""
    metric = _share("recall", labels, _best(predictions, k), k, class_id, weights, name)
    return collected(metric, metrics_collections, updates_collections)


def average_precision_at_k(
    labels: Any,
    predictions: Any,
    k: int,
    weights: Any = None,
    metrics_collections: Collections = None,
    updates_collections: Collections = None,
    name: str | None = None,
) -> Metric:
    """The mean over the examples of the precision at each right guess, averaged over the labels.

    Labels that are not classes are ignored.
    """
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    with ops.name_scope(name, _name("average_precision", k), (predictions, weights)) as scope:
        guesses = _best(predictions, k)
        is_sparse = isinstance(ops.convert_to_tensor_or_sparse_tensor(labels), ops.SparseTensor)
        rows = _rows(labels, guesses)
        # As in TensorFlow, the sparse form counts distinct labels, and all strays as one of them.
        rows = ops.where_v2(rows < ops.to_int64(ops.shape(predictions)[-1]), rows, -1)
        count = _size(_as_set(rows)) if is_sparse else ops.reduce_sum(ops.to_double(rows >= 0), -1)
        hits = _hits(guesses, rows)
        precisions = ops.cumsum(hits, -1) / ops.range(1, k + 1, dtype=dtypes.float64)
        averages = ops.reduce_sum(precisions * hits, -1) / ops.minimum(count, k)
        most = running("max_1", _weighted_sum(ops.ones_like(averages), weights))
        total = running("total", _weighted_sum(averages, weights))
        metric = computed(ratio, total, most, names=("mean", scope))
        return collected(metric, metrics_collections, updates_collections)


sparse_precision_at_k, sparse_average_precision_at_k = precision_at_k, average_precision_at_k
