"""Heads, which make predictions, a loss and metrics of a model's logits."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import metrics, nn, ops, summary, train
from numbatf.estimator.serving import DEFAULT, ClassificationOutput, PredictOutput, RegressionOutput
from numbatf.estimator.specs import EstimatorSpec, ModeKeys
from numbatf.feature_column import bags, numeric_column
from numbatf.feature_column.base import features_of
from numbatf.graph import dtypes
from numbatf.graph.scopes import GraphKeys
from numbatf.losses import Reduction, compute_weighted_loss
from numbatf.tables.vocabularies import index_table_from_tensor

__all__ = ["BinaryClassHead", "Head", "MultiClassHead", "MultiLabelHead", "RegressionHead"]

MEAN = "sum_over_batch_size"


def _columns(tensor: Any, width: int, what: str) -> Any:
    """A tensor with a last axis of this width, which is added to a vector."""
    if tensor is None:
        raise ValueError(f"The model needs {what}, but input_fn gave none")
    if bags.is_sparse(tensor):
        raise ValueError(f"The {what} must be dense")
    tensor = ops.convert_to_tensor(tensor)
    if tensor.shape.ndims in (1, None):
        tensor = ops.reshape(tensor, [-1, 1 if tensor.shape.ndims else width])
    if tensor.shape.as_list()[-1:] not in ([None], [width]):
        raise ValueError(f"The {what} must have a last axis of {width}, unlike {tensor.shape}")
    return tensor


def _below(labels: Any, count: int) -> Any:
    fits = ops.reduce_all((labels >= 0) & (labels <= count - 1))
    cause = f"Labels must be from 0 to n_classes - 1, which is {count - 1}, but are"
    with ops.control_dependencies([ops.Assert(fits, [cause, labels])]):
        return ops.identity(labels)


class Head:
    """The top of a model. `loss_fn(labels, logits)` replaces its loss for each example."""

    def __init__(
        self, width: int, weight_column: Any, loss_reduction: str, loss_fn: Any, name: str | None
    ) -> None:
        self.logits_dimension, self.name, self.loss_reduction = width, name, loss_reduction
        reductions = {MEAN: Reduction.SUM_OVER_BATCH_SIZE, "sum": Reduction.SUM}
        self._reduction = reductions.get(loss_reduction, loss_reduction)
        if self._reduction not in Reduction.all() or self._reduction == Reduction.NONE:
            raise ValueError(f"Invalid loss_reduction: {loss_reduction!r}")
        is_key = isinstance(weight_column, str)
        self._weight_column = numeric_column(weight_column) if is_key else weight_column
        self._loss_fn = loss_fn or self._losses

    def predictions(self, logits: Any) -> dict[str, Any]:
        """What `Estimator.predict` yields."""
        raise NotImplementedError

    def _labels(self, labels: Any) -> Any:
        return ops.to_float(_columns(labels, self.logits_dimension, "labels"))

    def _losses(self, labels: Any, logits: Any) -> Any:
        raise NotImplementedError

    def _metrics(self, labels: Any, found: dict[str, Any], weights: Any) -> dict[str, Any]:
        raise NotImplementedError

    def _exports(self, found: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        trainable_variables: Sequence[Any] | None = None,
        train_op_fn: Callable[[Any], Any] | None = None,
        update_ops: Sequence[Any] | None = None,
        regularization_losses: Sequence[Any] | None = None,
    ) -> EstimatorSpec:
        """The whole model. Training needs an `optimizer`, or else `train_op_fn(loss)`."""
        with ops.name_scope(self.name, "head"):
            logits = _columns(ops.to_float(logits), self.logits_dimension, "logits")
            found = self.predictions(logits)
            if mode == ModeKeys.PREDICT:
                outputs = {**self._exports(found), "predict": PredictOutput(found)}
                return EstimatorSpec(mode, found, export_outputs=outputs)
            labels, weights = self._labels(labels), ops.constant(1.0)
            if self._weight_column is not None:
                weights = self._weight_column.tensor(features_of(features))
            losses = self._loss_fn(labels=labels, logits=logits)
            loss = compute_weighted_loss(losses, weights, reduction=self._reduction)
            penalty = ops.add_n(list(regularization_losses)) if regularization_losses else None
            loss = loss if penalty is None else loss + penalty
            if mode == ModeKeys.EVAL:
                pairs = self._metrics(labels, found, weights)
                pairs["average_loss"] = metrics.mean(losses, weights)
                if penalty is not None:
                    pairs["regularization_loss"] = metrics.mean(penalty)
                named = {self._key(key): pair for key, pair in pairs.items()}
                return EstimatorSpec(mode, found, loss, eval_metric_ops=named)
            if (optimizer is None) == (train_op_fn is None):
                raise ValueError("To train, give an optimizer or a train_op_fn, but not both")
            if train_op_fn is None:
                step = minimize(loss, [(optimizer, trainable_variables)])
            else:
                step = train_op_fn(loss)
            step = ops.group(step, *(update_ops or ()), *ops.get_collection(GraphKeys.UPDATE_OPS))
        with ops.name_scope(""):
            summary.scalar(self._key("loss"), loss)
        return EstimatorSpec(mode, found, loss, step)

    def _key(self, key: str) -> str:
        return f"{key}/{self.name}" if self.name else key


def own_copy(optimizer: Any) -> Any:
    """The optimizer for the default graph: a Keras one belongs to the first graph that it meets."""
    if isinstance(optimizer, train.Optimizer):
        return optimizer
    if not hasattr(optimizer, "get_updates"):
        raise ValueError(f"Expected an optimizer of tf.train or of Keras, but got {optimizer!r}")
    return optimizer.from_config(optimizer.get_config())


def minimize(loss: Any, parts: Sequence[tuple[Any, Any]]) -> Any:
    """One step of some optimizers, each with its variables, which adds 1 to the global step."""
    updates = []
    for optimizer, variables in parts:
        variables = variables or ops.trainable_variables()
        if isinstance(optimizer, train.Optimizer):
            updates.append(optimizer.minimize(loss, var_list=variables))
        else:
            updates.append(optimizer.get_updates(loss, variables))
    with ops.control_dependencies([ops.group(updates)]):
        return ops.assign_add(train.get_global_step(), 1).op


class RegressionHead(Head):
    """Predicts numbers, by their squared error."""

    def __init__(
        self,
        label_dimension: int = 1,
        weight_column: Any = None,
        loss_reduction: str = MEAN,
        loss_fn: Any = None,
        inverse_link_fn: Callable[[Any], Any] | None = None,
        name: str | None = None,
    ) -> None:
        if label_dimension < 1:
            raise ValueError(f"label_dimension must be positive, not {label_dimension}")
        super().__init__(label_dimension, weight_column, loss_reduction, loss_fn, name)
        self._link = inverse_link_fn

    def predictions(self, logits: Any) -> dict[str, Any]:
        if self._link is None:
            return {"predictions": logits}
        return {"predictions": self._link(logits), "logits": logits}

    def _losses(self, labels: Any, logits: Any) -> Any:
        return ops.squared_difference(labels, logits)

    def _metrics(self, labels: Any, found: dict[str, Any], weights: Any) -> dict[str, Any]:
        return _means(labels, found["predictions"], weights)

    def _exports(self, found: dict[str, Any]) -> dict[str, Any]:
        return dict.fromkeys([DEFAULT, "regression"], RegressionOutput(found["predictions"]))


def _means(labels: Any, predictions: Any, weights: Any) -> dict[str, Any]:
    return {
        "label/mean": metrics.mean(labels, weights),
        "prediction/mean": metrics.mean(predictions, weights),
    }


class _Classes(Head):
    """A head whose labels are ids, or with a vocabulary, strings."""

    def __init__(self, count: int, vocabulary: Any, *arguments: Any) -> None:
        if not isinstance(vocabulary, list | tuple | None):
            raise ValueError(f"label_vocabulary must be a list or a tuple, not {vocabulary!r}")
        if vocabulary is not None and len(vocabulary) != count:
            raise ValueError(f"label_vocabulary must have {count} names, not {len(vocabulary)}")
        super().__init__(*arguments)
        self._count, self._vocabulary = count, vocabulary

    def _ids(self, labels: Any) -> Any:
        if (labels.dtype is dtypes.string) != (self._vocabulary is not None):
            raise ValueError(
                "Labels must be strings if there is a label_vocabulary, and otherwise numbers, "
                f"but they are of {labels.dtype.name}"
            )
        if self._vocabulary is not None:
            labels = index_table_from_tensor(list(self._vocabulary)).lookup(labels)
        return _below(labels, self._count)

    def _for_each(self, row: Any, like: Any) -> Any:
        return ops.tile(row[None], [ops.shape(like)[0], 1])

    def _names(self) -> Any:
        return ops.constant(list(self._vocabulary or map(str, range(self._count))))

    def _choices(self, logits: Any) -> dict[str, Any]:
        ids = ops.argmax(logits, -1)[..., None]
        return {
            "probabilities": nn.softmax(logits),
            "class_ids": ids,
            "classes": ops.gather(self._names(), ids),
            "all_class_ids": self._for_each(ops.range(self._count), logits),
            "all_classes": self._for_each(self._names(), logits),
        }

    def _exports(self, found: dict[str, Any]) -> dict[str, Any]:
        scores = found["probabilities"]
        output = ClassificationOutput(scores, self._for_each(self._names(), scores))
        return dict.fromkeys([DEFAULT, "classification"], output)


class MultiClassHead(_Classes):
    """Chooses one of three or more classes, by softmax."""

    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = MEAN,
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        if n_classes is None or n_classes <= 2:
            raise ValueError(f"n_classes must be above 2, not {n_classes}")
        common = weight_column, loss_reduction, loss_fn, name
        super().__init__(n_classes, label_vocabulary, n_classes, *common)

    def predictions(self, logits: Any) -> dict[str, Any]:
        return {"logits": logits, **self._choices(logits)}

    def _labels(self, labels: Any) -> Any:
        ids = self._ids(_columns(labels, 1, "labels"))
        if not ids.dtype.is_integer:
            raise ValueError(f"Labels must be integers, but are of {ids.dtype.name}")
        return ops.to_int64(ids)

    def _losses(self, labels: Any, logits: Any) -> Any:
        ids = labels[..., 0]
        return nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=logits)[..., None]

    def _metrics(self, labels: Any, found: dict[str, Any], weights: Any) -> dict[str, Any]:
        return {"accuracy": metrics.accuracy(labels, found["class_ids"], weights)}


def _ranking(labels: Any, scores: Any, weights: Any, thresholds: Any) -> dict[str, Any]:
    """The metrics of probabilities of yes or no."""
    labels, weights = ops.cast(labels, dtypes.bool), weights * ops.ones_like(scores)
    found = {
        "auc": metrics.auc(labels, scores, weights),
        "auc_precision_recall": metrics.auc(labels, scores, weights, curve="PR"),
    }
    for at in thresholds:
        found[f"accuracy/positive_threshold_{at:g}"] = metrics.accuracy(
            labels, scores > at, weights
        )
        for name in "precision", "recall":
            pair = getattr(metrics, name)(labels, scores > at, weights)
            found[f"{name}/positive_threshold_{at:g}"] = pair
    return found


def _thresholds(given: Sequence[float] | None) -> tuple[float, ...]:
    if not all(0 < value < 1 for value in given or ()):
        raise ValueError(f"thresholds must be between 0 and 1, unlike {given}")
    return tuple(given or ())


class BinaryClassHead(_Classes):
    """Chooses one of two classes, by the sigmoid of one logit."""

    def __init__(
        self,
        weight_column: Any = None,
        thresholds: Sequence[float] | None = None,
        label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = MEAN,
        loss_fn: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(2, label_vocabulary, 1, weight_column, loss_reduction, loss_fn, name)
        self._thresholds = _thresholds(thresholds)

    def predictions(self, logits: Any) -> dict[str, Any]:
        both = ops.concat([ops.zeros_like(logits), logits], -1)
        return {"logits": logits, "logistic": ops.sigmoid(logits), **self._choices(both)}

    def _labels(self, labels: Any) -> Any:
        labels = _columns(labels, 1, "labels")
        is_text = labels.dtype is dtypes.string
        return ops.to_float(self._ids(labels if is_text else ops.to_float(labels)))

    def _losses(self, labels: Any, logits: Any) -> Any:
        return nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)

    def _metrics(self, labels: Any, found: dict[str, Any], weights: Any) -> dict[str, Any]:
        pairs = _means(labels, found["logistic"], weights)
        pairs["accuracy_baseline"] = tuple(ops.maximum(x, 1 - x) for x in pairs["label/mean"])
        for name in "accuracy", "precision", "recall":
            pairs[name] = getattr(metrics, name)(labels, found["class_ids"], weights)
        return pairs | _ranking(labels, found["logistic"], weights, self._thresholds)

    def _exports(self, found: dict[str, Any]) -> dict[str, Any]:
        return {**super()._exports(found), "regression": RegressionOutput(found["logistic"])}


class MultiLabelHead(_Classes):
    """Says yes or no to each class. Labels are rows of 0 and 1, or a SparseTensor of classes."""

    def __init__(
        self,
        n_classes: int,
        weight_column: Any = None,
        thresholds: Sequence[float] | None = None,
        label_vocabulary: Sequence[str] | None = None,
        loss_reduction: str = MEAN,
        loss_fn: Any = None,
        *,
        name: str | None = None,
    ) -> None:
        common = weight_column, loss_reduction, loss_fn, name
        super().__init__(n_classes, label_vocabulary, n_classes, *common)
        self._thresholds = _thresholds(thresholds)

    def predictions(self, logits: Any) -> dict[str, Any]:
        return {"logits": logits, "probabilities": ops.sigmoid(logits)}

    def _labels(self, labels: Any) -> Any:
        if not bags.is_sparse(labels):
            return _below(super()._labels(labels), 2)
        return ops.minimum(bags.counted(bags.numbered(labels, self._ids), None, self._count, 2), 1)

    def _losses(self, labels: Any, logits: Any) -> Any:
        each = nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)
        return ops.reduce_mean(each, -1, True)

    def _metrics(self, labels: Any, found: dict[str, Any], weights: Any) -> dict[str, Any]:
        return _ranking(labels, found["probabilities"], weights, self._thresholds)
