"""tf.contrib.losses and slim.losses.

These are tf.losses with the model's outputs first, and with weights that line up with the leading
axes of the losses: a vector has one weight for each example.
"""

from typing import Any

from numbatf import nn, ops
from numbatf.contrib.framework.arg_scopes import add_arg_scope
from numbatf.graph import dtypes
from numbatf.ops.neural import objectives
from numbatf.ops.neural.objectives import get_losses, get_regularization_losses, get_total_loss

__all__ = [
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "cosine_distance",
    "get_losses",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "log_loss",
    "mean_pairwise_squared_error",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]

add_loss = add_arg_scope(objectives.add_loss)
_ELEMENTWISE: dict[str, Any] = {"loss_collection": None, "reduction": objectives.Reduction.NONE}


def _leading(weights: Any, losses: Any) -> Any:
    """The weights, with axes added at the end to make the rank of the losses."""
    weights = ops.cast(weights, dtypes.float32)
    if losses.shape.ndims is None or weights.shape.ndims is None:
        raise ValueError("The ranks of the losses and of the weights must be known. Use set_shape")
    if weights.shape.ndims > max(losses.shape.ndims, 1):
        weights = ops.squeeze(weights, [-1])
    missing = losses.shape.ndims - weights.shape.ndims if weights.shape.ndims else 0
    return weights[(..., *[None] * missing)] if missing > 0 else weights


def compute_weighted_loss(losses: Any, weights: Any = 1.0, scope: str | None = None) -> Any:
    """The weighted sum of the losses, over how many have a weight that is not zero."""
    losses = ops.convert_to_tensor(losses)
    loss = objectives.compute_weighted_loss(losses, _leading(weights, losses), scope, None)
    add_loss(loss)
    return loss


def _weighted(
    function: Any,
    name: str,
    outputs: Any,
    labels: Any,
    weights: Any,
    scope: str | None,
    **options: Any,
) -> Any:
    with ops.name_scope(scope, name, [outputs, labels, weights]) as opened:
        losses = function(labels, outputs, **options, **_ELEMENTWISE)
        return compute_weighted_loss(losses, weights, opened)


def absolute_difference(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None
) -> Any:
    """The mean absolute error."""
    return _weighted(
        objectives.absolute_difference, "absolute_difference", predictions, labels, weights, scope
    )


def mean_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None
) -> Any:
    """The mean squared error."""
    return _weighted(
        objectives.mean_squared_error, "mean_squared_error", predictions, labels, weights, scope
    )


def log_loss(
    predictions: Any,
    labels: Any = None,
    weights: Any = 1.0,
    epsilon: Any = 1e-7,
    scope: str | None = None,
) -> Any:
    """The binary cross-entropy of predictions that are probabilities."""
    return _weighted(
        objectives.log_loss, "log_loss", predictions, labels, weights, scope, epsilon=epsilon
    )


def sigmoid_cross_entropy(
    logits: Any,
    multi_class_labels: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
) -> Any:
    """The cross-entropy of classes that do not exclude each other."""
    function, name = objectives.sigmoid_cross_entropy, "sigmoid_cross_entropy_loss"
    return _weighted(
        function, name, logits, multi_class_labels, weights, scope, label_smoothing=label_smoothing
    )


def softmax_cross_entropy(
    logits: Any,
    onehot_labels: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
) -> Any:
    """The cross-entropy with one-hot labels."""
    function, name = objectives.softmax_cross_entropy, "softmax_cross_entropy_loss"
    return _weighted(
        function, name, logits, onehot_labels, weights, scope, label_smoothing=label_smoothing
    )


def sparse_softmax_cross_entropy(
    logits: Any, labels: Any, weights: Any = 1.0, scope: str | None = None
) -> Any:
    """The cross-entropy with one class number for each example."""
    function, name = objectives.sparse_softmax_cross_entropy, "sparse_softmax_cross_entropy_loss"
    return _weighted(function, name, logits, labels, weights, scope)


def cosine_distance(
    predictions: Any,
    labels: Any = None,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    dim: int | None = None,
) -> Any:
    """1 less the product of vectors along `axis`, which must be of unit length."""
    with ops.name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as opened:
        losses = objectives.cosine_distance(labels, predictions, axis, dim=dim, **_ELEMENTWISE)
        return compute_weighted_loss(
            ops.squeeze(losses, [dim if axis is None else axis]), weights, opened
        )


def hinge_loss(logits: Any, labels: Any = None, scope: str | None = None) -> Any:
    """Each logit's hinge loss. Unlike the others, it is neither reduced nor collected."""
    return objectives.hinge_loss(labels, logits, scope=scope, **_ELEMENTWISE)


def mean_pairwise_squared_error(
    predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None
) -> Any:
    """Twice the variance of each example's errors, summed with one weight for each example."""
    with ops.name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        predictions, labels = (
            ops.cast(predictions, dtypes.float32),
            ops.cast(labels, dtypes.float32),
        )
        predictions.shape.assert_is_compatible_with(labels.shape)
        errors = ops.reshape(predictions - labels, [ops.shape(predictions)[0], -1])
        spreads = 2 * nn.moments(errors, [1])[1]
        loss = ops.reduce_sum(spreads * _leading(weights, spreads), name="value")
    add_loss(loss)
    return loss
