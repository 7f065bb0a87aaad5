"""Targets: how a model's logits become a loss, predictions and metrics."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numbatf import nn, ops
from numbatf.contrib import losses
from numbatf.contrib import metrics as streaming

__all__ = [
    "ProblemType",
    "binary_svm_target",
    "get_default_binary_metrics_for_eval",
    "multi_class_target",
    "regression_target",
]

Metric = Callable[..., tuple[Any, Any]]


class ProblemType:
    """The kinds of target."""

    UNSPECIFIED, CLASSIFICATION, LINEAR_REGRESSION, LOGISTIC_REGRESSION = range(4)


@dataclass(frozen=True)
class Target:
    """`losses(labels, logits)` gives each example's loss."""

    losses: Callable[[Any, Any], Any]
    num_label_columns: int
    label_name: str | None
    weight_column_name: str | None
    problem_type: int = ProblemType.CLASSIFICATION

    def get_weight_tensor(self, features: Any) -> Any:
        """Each example's weight, or None."""
        name = self.weight_column_name
        return ops.reshape(ops.to_float(features[name]), [-1]) if name else None

    def _weighted(self, logits: Any, target: Any, features: Any) -> tuple[Any, Any]:
        each = self.losses(target[self.label_name] if isinstance(target, dict) else target, logits)
        weights = self.get_weight_tensor(features)
        return each if weights is None else ops.reshape(each, [-1]) * weights, weights

    def training_loss(
        self, logits: Any, target: Any, features: Any, name: str = "training_loss"
    ) -> Any:
        """The mean of the weighted losses."""
        return ops.reduce_mean(self._weighted(logits, target, features)[0], name=name)

    def loss(self, logits: Any, target: Any, features: Any) -> Any:
        """The weighted mean of the losses."""
        each, weights = self._weighted(logits, target, features)
        if weights is None:
            return ops.reduce_mean(each, name="loss")
        return ops.div(ops.reduce_sum(each), ops.reduce_sum(weights), "loss")

    def logits_to_predictions(self, logits: Any, proba: bool = False) -> Any:
        """The predicted values or classes, or with `proba` the classes' probabilities."""
        single = self.num_label_columns == 1
        if self.problem_type == ProblemType.LINEAR_REGRESSION:
            return ops.squeeze(logits, [1]) if single else logits
        if proba and self.losses is _hinge:
            raise ValueError("A support vector machine gives no probabilities")
        logits = ops.concat([ops.zeros_like(logits), logits], 1) if single else logits
        return nn.softmax(logits) if proba else ops.argmax(logits, 1)

    def get_eval_ops(
        self, features: Any, logits: Any, labels: Any, metrics: dict[Any, Metric] | None = None
    ) -> dict[str, Any]:
        """(value, update) by name. A metric keyed (name, "probabilities") gets those."""
        found = {"loss": streaming.streaming_mean(self.loss(logits, labels, features))}
        if self.problem_type == ProblemType.CLASSIFICATION:
            metrics = {"accuracy": streaming.streaming_accuracy} if metrics is None else metrics
            if self.num_label_columns == 1:
                for name, metric in get_default_binary_metrics_for_eval([0.5]).items():
                    found[name] = metric(ops.sigmoid(logits), ops.to_float(labels))
        weights = self.get_weight_tensor(features)
        options = {} if weights is None else {"weights": weights}
        for key, metric in (metrics or {}).items():
            name, kind = key if isinstance(key, tuple) else (key, "classes")
            if kind not in ("classes", "probabilities"):
                raise ValueError(f"Metric {name} must take 'classes' or 'probabilities': {kind!r}")
            predictions = self.logits_to_predictions(logits, kind == "probabilities")
            found[name] = metric(predictions, ops.cast(labels, predictions.dtype), **options)
        return found


def _matrix(labels: Any) -> Any:
    labels = ops.to_float(labels)
    return labels[:, None] if labels.shape.ndims == 1 else labels


def _squared(labels: Any, logits: Any) -> Any:
    labels = _matrix(labels)
    logits.shape.assert_is_compatible_with(labels.shape)
    return ops.squared_difference(logits, labels)


def _logistic(labels: Any, logits: Any) -> Any:
    return nn.sigmoid_cross_entropy_with_logits(labels=_matrix(labels), logits=logits)


def _softmax(labels: Any, logits: Any) -> Any:
    if not labels.dtype.is_integer:
        raise ValueError(f"Class labels must be integers, not {labels.dtype.name}")
    labels = ops.squeeze(labels, [1]) if labels.shape.ndims == 2 else labels
    return nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def _hinge(labels: Any, logits: Any) -> Any:
    return losses.hinge_loss(logits, _matrix(labels))


def regression_target(
    label_name: str | None = None, weight_column_name: str | None = None, label_dimension: int = 1
) -> Target:
    """Numbers, with the squared error."""
    return Target(
        _squared, label_dimension, label_name, weight_column_name, ProblemType.LINEAR_REGRESSION
    )


def multi_class_target(
    n_classes: int, label_name: str | None = None, weight_column_name: str | None = None
) -> Target:
    """Classes, with the cross-entropy. Two classes have one logit."""
    if n_classes < 2:
        raise ValueError(f"There must be at least two classes, not {n_classes}")
    function, width = (_logistic, 1) if n_classes == 2 else (_softmax, n_classes)
    return Target(function, width, label_name, weight_column_name)


def binary_svm_target(
    label_name: str | None = None, weight_column_name: str | None = None
) -> Target:
    """Two classes, with the hinge loss."""
    return Target(_hinge, 1, label_name, weight_column_name)


def get_default_binary_metrics_for_eval(thresholds: Sequence[float]) -> dict[str, Metric]:
    """Functions of (probabilities, labels, weights=None) by name: AUC, accuracy and so on."""

    def mean(of: int, *pair: Any, weights: Any = None) -> Any:
        return streaming.streaming_mean(pair[of], weights)

    def above(
        metric: Metric, level: float, predictions: Any, labels: Any, weights: Any = None
    ) -> Any:
        is_inclusive = metric is streaming.streaming_accuracy
        chosen = predictions >= level if is_inclusive else predictions > level
        return metric(ops.to_float(chosen), labels, weights)

    found: dict[str, Metric] = {
        "labels/prediction_mean": functools.partial(mean, 0),
        "labels/actual_target_mean": functools.partial(mean, 1),
        "accuracy/baseline_target_mean": functools.partial(mean, 1),
        "auc": streaming.streaming_auc,
    }
    for label, metric in [
        ("accuracy/threshold", streaming.streaming_accuracy),
        ("precision/positive_threshold", streaming.streaming_precision),
        ("recall/positive_threshold", streaming.streaming_recall),
    ]:
        found |= {
            f"{label}_{level:f}_mean": functools.partial(above, metric, level)
            for level in thresholds
        }
    return found
