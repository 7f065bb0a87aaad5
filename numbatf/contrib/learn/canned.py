"""The ready-made estimators of tf.contrib.learn. Their loss is the batch's mean."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from numbatf import nn
from numbatf.contrib.learn.models import Estimator
from numbatf.estimator import BinaryClassHead, MultiClassHead, RegressionHead, bodies
from numbatf.estimator.extending import clip_gradients_by_norm
from numbatf.estimator.heads import Head
from numbatf.estimator.specs import EstimatorSpec

__all__ = [
    "DNNClassifier",
    "DNNLinearCombinedClassifier",
    "DNNLinearCombinedRegressor",
    "DNNRegressor",
    "LinearClassifier",
    "LinearRegressor",
]

_OLDER_METRICS = {
    "accuracy_baseline": None,
    "average_loss": None,
    "label/mean": "labels/actual_label_mean",
    "prediction/mean": "labels/prediction_mean",
    "precision": "precision/positive_threshold_0.500000_mean",
    "recall": "recall/positive_threshold_0.500000_mean",
}


def _clipping(body: bodies.Body, norm: float) -> Any:
    return clip_gradients_by_norm(body.new_optimizer(), norm)


class _Canned(Estimator):
    _main: str
    """The prediction that `predict` gives by default."""

    def __init__(self, head: Head, parts: list[bodies.Body], given: dict[str, Any]) -> None:
        if (norm := given["gradient_clip_norm"]) is not None:
            parts = [body._replace(optimizer=partial(_clipping, body, norm)) for body in parts]
        newer = bodies.model_fn(head, parts, "dnn_optimizer" in given)

        def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
            features = features if isinstance(features, dict) else {"": features}
            spec = newer(features, labels, mode, config)
            pairs = {_OLDER_METRICS.get(k, k): x for k, x in spec.eval_metric_ops.items()}
            pairs.pop(None, None)
            return spec._replace(predictions=self._older(spec.predictions), eval_metric_ops=pairs)

        engineering = given["feature_engineering_fn"]
        super().__init__(model_fn, given["model_dir"], given["config"], None, engineering)

    def _older(self, predictions: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _one(self, key: str, x: Any, input_fn: Any, size: int | None, as_iterable: bool) -> Any:
        found = super().predict(x, input_fn, size, [key], as_iterable)
        return (item[key] for item in found) if as_iterable else found[key]

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Iterable[str] | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """Each example's class or score, or a dict of those `outputs`."""
        if outputs:
            return super().predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._one(self._main, x, input_fn, batch_size, as_iterable)


class _Classifier(_Canned):
    _main = "classes"

    def __init__(self, parts: list[bodies.Body], given: dict[str, Any]) -> None:
        count, weights = given["n_classes"], given["weight_column_name"]
        head = BinaryClassHead(weights) if count == 2 else MultiClassHead(count, weights)
        super().__init__(head, parts, given)

    def _older(self, predictions: dict[str, Any]) -> dict[str, Any]:
        kept = {key: item for key, item in predictions.items() if "class" not in key}
        return kept | {"classes": predictions["class_ids"][:, 0]}

    def predict_classes(
        self, x: Any = None, input_fn: Any = None, batch_size: Any = None, as_iterable: bool = True
    ) -> Any:
        """Each example's most probable class."""
        return self._one("classes", x, input_fn, batch_size, as_iterable)

    def predict_proba(
        self, x: Any = None, input_fn: Any = None, batch_size: Any = None, as_iterable: bool = True
    ) -> Any:
        """Each example's probabilities."""
        return self._one("probabilities", x, input_fn, batch_size, as_iterable)


class _Regressor(_Canned):
    _main = "scores"

    def __init__(self, parts: list[bodies.Body], given: dict[str, Any]) -> None:
        head = RegressionHead(given["label_dimension"], given["weight_column_name"])
        super().__init__(head, parts, given)

    def _older(self, predictions: dict[str, Any]) -> dict[str, Any]:
        scores = predictions["predictions"]
        return {"scores": scores[:, 0] if scores.shape.as_list()[1] == 1 else scores}

    def predict_scores(
        self, x: Any = None, input_fn: Any = None, batch_size: Any = None, as_iterable: bool = True
    ) -> Any:
        """Each example's predicted numbers."""
        return self._one("scores", x, input_fn, batch_size, as_iterable)


def _linear(given: dict[str, Any], prefix: str = "") -> bodies.Body:
    columns, optimizer = given[f"{prefix}feature_columns"], given[f"{prefix}optimizer"]
    return bodies.linear(columns, optimizer or "Ftrl", None)


def _network(given: dict[str, Any], prefix: str = "") -> bodies.Body:
    keys = "feature_columns", "hidden_units", "optimizer", "activation_fn", "dropout"
    columns, units, optimizer, activation, dropout = (given[prefix + key] for key in keys)
    return bodies.network(columns, units, optimizer or "Adagrad", activation, dropout, False, None)


def _both(given: dict[str, Any]) -> list[bodies.Body]:
    wide = _linear(given, "linear_") if given["linear_feature_columns"] else None
    return bodies.combined(wide, _network(given, "dnn_") if given["dnn_feature_columns"] else None)


class LinearClassifier(_Classifier):
    """Logistic or softmax regression on feature columns."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: float | None = None,
        *,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__([_linear(locals())], locals())


class LinearRegressor(_Regressor):
    """Linear regression on feature columns."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: float | None = None,
        *,
        label_dimension: int = 1,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__([_linear(locals())], locals())


class DNNClassifier(_Classifier):
    """A dense network that classifies."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        *,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__([_network(locals())], locals())


class DNNRegressor(_Regressor):
    """A dense network that predicts numbers."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        *,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_dimension: int = 1,
    ) -> None:
        super().__init__([_network(locals())], locals())


class DNNLinearCombinedClassifier(_Classifier):
    """The sum of a wide linear model and a deep network, which classifies."""

    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        *,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = None,
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__(_both(locals()), locals())


class DNNLinearCombinedRegressor(_Regressor):
    """The sum of a wide linear model and a deep network, which predicts numbers."""

    def __init__(
        self,
        model_dir: Any = None,
        weight_column_name: str | None = None,
        *,
        label_dimension: int = 1,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = None,
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        super().__init__(_both(locals()), locals())
