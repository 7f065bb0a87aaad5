"""The ready-made estimators of tf.contrib.learn. Their loss is the batch's mean."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import nn
from numbatf.contrib.learn.models import Estimator
from numbatf.estimator import BinaryClassHead, MultiClassHead, RegressionHead, bodies
from numbatf.estimator.extending import clip_gradients_by_norm
from numbatf.estimator.heads import Head
from numbatf.estimator.specs import EstimatorSpec

__all__ = ["DNNClassifier", "DNNRegressor", "LinearClassifier", "LinearRegressor"]

_OLDER_METRICS = {
    "accuracy_baseline": None,
    "average_loss": None,
    "label/mean": "labels/actual_label_mean",
    "prediction/mean": "labels/prediction_mean",
    "precision": "precision/positive_threshold_0.500000_mean",
    "recall": "recall/positive_threshold_0.500000_mean",
}


class _Canned(Estimator):
    _main: str
    """The prediction that `predict` gives by default."""

    def __init__(self, head: Head, body: bodies.Body, given: dict[str, Any]) -> None:
        if (norm := given["gradient_clip_norm"]) is not None:
            plain = body
            body = body._replace(
                optimizer=lambda: clip_gradients_by_norm(plain.new_optimizer(), norm)
            )
        newer = bodies.model_fn(head, [body])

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

    def __init__(self, body: bodies.Body, given: dict[str, Any]) -> None:
        count, weights = given["n_classes"], given["weight_column_name"]
        head = BinaryClassHead(weights) if count == 2 else MultiClassHead(count, weights)
        super().__init__(head, body, given)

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

    def __init__(self, body: bodies.Body, given: dict[str, Any]) -> None:
        head = RegressionHead(given["label_dimension"], given["weight_column_name"])
        super().__init__(head, body, given)

    def _older(self, predictions: dict[str, Any]) -> dict[str, Any]:
        scores = predictions["predictions"]
        return {"scores": scores[:, 0] if scores.shape.as_list()[1] == 1 else scores}

    def predict_scores(
        self, x: Any = None, input_fn: Any = None, batch_size: Any = None, as_iterable: bool = True
    ) -> Any:
        """Each example's predicted numbers."""
        return self._one("scores", x, input_fn, batch_size, as_iterable)


def _linear(given: dict[str, Any]) -> bodies.Body:
    return bodies.linear(given["feature_columns"], given["optimizer"] or "Ftrl", "sum")


def _network(given: dict[str, Any]) -> bodies.Body:
    shape, optimizer = (given["feature_columns"], given["hidden_units"]), given["optimizer"]
    activation, dropout = given["activation_fn"], given["dropout"]
    return bodies.network(*shape, optimizer or "Adagrad", activation, dropout, False, None)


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
        super().__init__(_linear(locals()), locals())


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
        super().__init__(_linear(locals()), locals())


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
        super().__init__(_network(locals()), locals())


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
        super().__init__(_network(locals()), locals())
