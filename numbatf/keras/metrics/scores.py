"""The metrics that keep totals for each class or output: IoU, F scores and R squared."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.keras.metrics.base import Tally
from numbatf.metrics.classes import mean_overlap
from numbatf.metrics.totals import weights_for

__all__ = [
    "BinaryIoU",
    "F1Score",
    "FBetaScore",
    "IoU",
    "MeanIoU",
    "OneHotIoU",
    "OneHotMeanIoU",
    "R2Score",
]


class IoU(Tally):
    """The mean intersection over union, of those of the target classes that have been met."""

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Sequence[int],
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        super().__init__(name, dtype)
        if max(target_class_ids) >= num_classes:
            raise ValueError(f"target_class_ids must be below {num_classes}: {target_class_ids}")
        self.num_classes, self.target_class_ids = num_classes, list(target_class_ids)
        self.ignore_class, self.axis = ignore_class, axis
        self.sparse_y_true, self.sparse_y_pred = sparse_y_true, sparse_y_pred
        self.total_cm = self.add_weight("total_confusion_matrix", (num_classes, num_classes))

    def _classes(self, x: Tensor, is_sparse: bool) -> Tensor:
        return ops.reshape(
            ops.cast(x, dtypes.int64) if is_sparse else ops.argmax(x, self.axis), [-1]
        )

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        labels = self._classes(batch[0], self.sparse_y_true)
        guesses = self._classes(batch[1], self.sparse_y_pred)
        weights = ops.ones_like(labels, self.dtype)
        if batch[2] is not None:
            weights *= ops.reshape(ops.cast(batch[2], self.dtype), [-1])
        pairs = ops.stack([labels, guesses], 1)
        if self.ignore_class is not None:
            kept = ops.not_equal(labels, self.ignore_class)
            pairs *= ops.cast(kept, dtypes.int64)[:, None]
            weights *= ops.cast(kept, self.dtype)
        shape = ops.constant([self.num_classes] * 2, dtypes.int64)
        return [(self.total_cm, ops.scatter_nd(pairs, weights, shape))]

    def _value(self) -> Tensor:
        return mean_overlap(self.total_cm, self.target_class_ids)


class MeanIoU(IoU):
    """The mean intersection over union, of all the classes that have been met."""

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        settings = name, dtype, ignore_class, sparse_y_true, sparse_y_pred, axis
        super().__init__(num_classes, range(num_classes), *settings)


class OneHotIoU(IoU):
    """`IoU`, for one-hot labels."""

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Sequence[int],
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        settings = name, dtype, ignore_class, False, sparse_y_pred, axis
        super().__init__(num_classes, target_class_ids, *settings)


class OneHotMeanIoU(MeanIoU):
    """`MeanIoU`, for one-hot labels."""

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        super().__init__(num_classes, name, dtype, ignore_class, False, sparse_y_pred, axis)


class BinaryIoU(IoU):
    """`IoU`, for scores that mean class 1 from `threshold` up."""

    def __init__(
        self,
        target_class_ids: Sequence[int] = (0, 1),
        threshold: float = 0.5,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(2, target_class_ids, name, dtype)
        self.threshold = threshold

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        labels, scores, weights = batch
        return super()._increments(labels, ops.cast(scores, self.dtype) >= self.threshold, weights)


class _ByColumn(Tally):
    """A metric of matrices, with totals for each column."""

    built = False

    def _width(self, y_true: Tensor, y_pred: Tensor) -> int:
        if y_true.shape.rank != 2 or y_pred.shape.rank != 2 or not y_pred.shape.as_list()[1]:
            raise ValueError(
                f"{type(self).__name__} needs y_true and y_pred of shape [batch, outputs], not "
                f"{y_true.shape} and {y_pred.shape}"
            )
        return y_pred.shape.as_list()[1]

    def _floats(self, y_true: Tensor, y_pred: Tensor, weights: Any) -> list[Tensor]:
        y = ops.cast(y_pred, self.dtype)
        return [ops.cast(y_true, self.dtype), y, weights_for(y, weights)]


class FBetaScore(_ByColumn):
    """A harmonic mean of precision and recall, in which recall counts `beta` times as much.

    With no `threshold`, a row's highest score is its prediction.
    """

    def __init__(
        self,
        average: str | None = None,
        beta: float = 1.0,
        threshold: float | None = None,
        name: str = "fbeta_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(name, dtype)
        if average not in (None, "micro", "macro", "weighted"):
            raise ValueError(f"average must be None, 'micro', 'macro' or 'weighted': {average!r}")
        if beta <= 0:
            raise ValueError(f"beta must be positive, not {beta}")
        if threshold is not None and not 0 < threshold <= 1:
            raise ValueError(f"threshold must be in (0, 1], not {threshold}")
        self.average, self.beta, self.threshold = average, beta, threshold

    def _build(self, *batch: Any) -> None:
        width = self._width(*batch[:2])
        shape = () if self.average == "micro" else (width,)
        self.true_positives = self.add_weight("true_positives", shape)
        self.false_positives = self.add_weight("false_positives", shape)
        self.false_negatives = self.add_weight("false_negatives", shape)
        self.intermediate_weights = self.add_weight("intermediate_weights", shape)

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        z, y, weights = self._floats(*batch)
        if self.threshold is None:
            chosen = (y >= ops.reduce_max(y, -1, True)) & (ops.abs(y) > 1e-9)
        else:
            chosen = y > self.threshold
        y, axis = ops.cast(chosen, self.dtype), None if self.average == "micro" else 0
        parts = [
            (self.true_positives, y * z),
            (self.false_positives, y * (1 - z)),
            (self.false_negatives, (1 - y) * z),
            (self.intermediate_weights, z),
        ]
        return [(total, ops.reduce_sum(part * weights, axis)) for total, part in parts]

    def _value(self) -> Tensor:
        hits = (1 + self.beta**2) * self.true_positives
        misses = self.beta**2 * self.false_negatives + self.false_positives
        scores = ops.div_no_nan(hits, hits + misses)
        if self.average == "weighted":
            support = self.intermediate_weights
            return ops.div_no_nan(ops.reduce_sum(scores * support), ops.reduce_sum(support))
        return scores if self.average is None else ops.reduce_mean(scores)


class F1Score(FBetaScore):
    """The harmonic mean of precision and recall."""

    def __init__(
        self,
        average: str | None = None,
        threshold: float | None = None,
        name: str = "f1_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(average, 1.0, threshold, name, dtype)


class R2Score(_ByColumn):
    """The share of the labels' variance that is explained, adjusted for any `num_regressors`."""

    def __init__(
        self,
        class_aggregation: str | None = "uniform_average",
        num_regressors: int = 0,
        name: str = "r2_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(name, dtype)
        choices = None, "uniform_average", "variance_weighted_average"
        if class_aggregation not in choices:
            raise ValueError(f"class_aggregation must be in {choices}, not {class_aggregation!r}")
        if num_regressors < 0:
            raise ValueError(f"num_regressors must not be negative, but is {num_regressors}")
        self.class_aggregation, self.num_regressors = class_aggregation, num_regressors
        self.num_samples = self.add_weight("num_samples", dtype=dtypes.int32)

    def _build(self, *batch: Any) -> None:
        shape = (self._width(*batch[:2]),)
        self.squared_sum = self.add_weight("squared_sum", shape)
        self.sum = self.add_weight("sum", shape)
        self.total_mse = self.add_weight("residual", shape)
        self.count = self.add_weight("count", shape)

    def _increments(self, *batch: Any) -> list[tuple[Any, Tensor]]:
        z, y, weights = self._floats(*batch)
        parts = (self.squared_sum, z * z), (self.sum, z), (self.total_mse, ops.square(z - y))
        sums = [(total, ops.reduce_sum(part * weights, 0)) for total, part in parts]
        return [*sums, (self.count, ops.reduce_sum(weights, 0)), (self.num_samples, ops.size(z))]

    def _value(self) -> Tensor:
        spread = self.squared_sum - self.sum * (self.sum / self.count)
        scores = 1 - self.total_mse / spread
        scores = ops.where_v2(ops.is_inf(scores), ops.zeros_like(scores), scores)
        if self.class_aggregation == "uniform_average":
            scores = ops.reduce_mean(scores)
        elif self.class_aggregation is not None:
            scores = ops.reduce_sum(spread * scores) / ops.reduce_sum(spread)
        if not self.num_regressors:
            return scores
        freedom = ops.cast(self.num_samples, self.dtype) - 1
        left = freedom - self.num_regressors
        return ops.where_v2(left > 0, 1 - (1 - scores) * freedom / left, scores)
