"""The accuracies as functions, which give 1 for each example that is right and 0 for the rest."""

from typing import Any

from numbatf import nn, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.keras.defaults import floatx
from numbatf.keras.losses.functions import cosine_similarity as _opposite

__all__ = [
    "accuracy",
    "binary_accuracy",
    "categorical_accuracy",
    "cosine_similarity",
    "sparse_categorical_accuracy",
    "sparse_top_k_categorical_accuracy",
    "top_k_categorical_accuracy",
]


def _matches(y_true: Any, guesses: Tensor) -> Tensor:
    y_true = ops.convert_to_tensor(y_true)
    return ops.cast(ops.equal(y_true, ops.cast(guesses, y_true.dtype.base_dtype)), floatx())


def accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether each prediction equals its label."""
    y_true, y_pred = ops.convert_to_tensor(y_true), ops.convert_to_tensor(y_pred)
    if not sizes.compatible(y_true.sizes, y_pred.sizes):
        raise ValueError(
            f"Shapes {y_true.shape} and {y_pred.shape} are incompatible: Accuracy compares "
            "classes. For scores, use SparseCategoricalAccuracy or CategoricalAccuracy"
        )
    return _matches(y_true, y_pred)


def binary_matches(y_true: Any, y_pred: Any, threshold: Any = 0.5) -> Tensor:
    """Whether each prediction is on its label's side of the threshold."""
    y_pred = ops.convert_to_tensor(y_pred)
    return _matches(y_true, y_pred > ops.cast(threshold, y_pred.dtype.base_dtype))


def binary_accuracy(y_true: Any, y_pred: Any, threshold: Any = 0.5) -> Tensor:
    """Along the last axis, the share of predictions on their label's side of the threshold."""
    return ops.reduce_mean(binary_matches(y_true, y_pred, threshold), -1)


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether the highest score is that of the class whose number is the label."""
    y_true, y_pred = ops.convert_to_tensor(y_true), ops.convert_to_tensor(y_pred)
    if y_true.sizes is not None and sizes.rank(y_true.sizes) == sizes.rank(y_pred.sizes):
        y_true = ops.squeeze(y_true, [-1])
    return _matches(y_true, ops.argmax(y_pred, -1))


def categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether the highest score is that of the one-hot label's class."""
    return sparse_categorical_accuracy(ops.argmax(y_true, -1), y_pred)


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    """Whether the class whose number is the label has one of the `k` highest scores."""
    labels, scores = ops.cast(y_true, dtypes.int32), ops.cast(y_pred, dtypes.float32)
    rows = ops.reshape(scores, [-1, ops.shape(scores)[-1]])
    found = nn.in_top_k(rows, ops.reshape(labels, [-1]), k)
    return ops.reshape(ops.cast(found, floatx()), ops.shape(labels))


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    """Whether the one-hot label's class has one of the `k` highest scores."""
    return sparse_top_k_categorical_accuracy(ops.argmax(y_true, -1), y_pred, k)


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Tensor:
    """The cosine of the angle between the two."""
    return -_opposite(y_true, y_pred, axis)
