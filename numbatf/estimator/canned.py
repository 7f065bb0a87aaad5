"""The ready-made estimators. Each is a body and a head, which its arguments describe."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import nn
from numbatf.estimator import bodies
from numbatf.estimator.estimator import Estimator
from numbatf.estimator.heads import BinaryClassHead, Head, MultiClassHead, RegressionHead

__all__ = [
    "BaselineClassifier",
    "BaselineEstimator",
    "BaselineRegressor",
    "DNNClassifier",
    "DNNEstimator",
    "DNNLinearCombinedClassifier",
    "DNNLinearCombinedEstimator",
    "DNNLinearCombinedRegressor",
    "DNNRegressor",
    "LinearClassifier",
    "LinearEstimator",
    "LinearRegressor",
]


def _head(given: dict[str, Any]) -> Head:
    if "head" in given:
        return given["head"]
    common = {key: given[key] for key in ("weight_column", "loss_reduction")}
    if "label_dimension" in given:
        return RegressionHead(given["label_dimension"], **common)
    common["label_vocabulary"], count = given["label_vocabulary"], given["n_classes"]
    return BinaryClassHead(**common) if count == 2 else MultiClassHead(count, **common)


def _values(given: dict[str, Any], prefix: str, keys: Iterable[str], *more: Any) -> list[Any]:
    return [*(given[prefix + key] for key in keys), *more]


def _network(given: dict[str, Any], prefix: str = "") -> bodies.Body:
    keys = "feature_columns", "hidden_units", "optimizer", "activation_fn", "dropout"
    more = given.get("batch_norm", False), given["input_layer_partitioner"]
    return bodies.network(*_values(given, prefix, keys, *more))


def _linear(given: dict[str, Any], prefix: str = "") -> bodies.Body:
    keys = "feature_columns", "optimizer", "sparse_combiner"
    partitioner = given.get("partitioner", given.get("input_layer_partitioner"))
    return bodies.linear(*_values(given, prefix, keys, partitioner))


def _model(given: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of Estimator, from those of a ready-made one."""
    if is_combined := "dnn_optimizer" in given:
        wide = _linear(given, "linear_") if given["linear_feature_columns"] else None
        deep = _network(given, "dnn_") if given["dnn_feature_columns"] else None
        parts = bodies.combined(wide, deep)
    elif "feature_columns" in given:
        parts = [_network(given) if "hidden_units" in given else _linear(given)]
    else:
        parts = [bodies.baseline(given["optimizer"])]
    model_fn = bodies.model_fn(_head(given), parts, is_combined)
    return model_fn, given["model_dir"], given["config"], None, given.get("warm_start_from")


class BaselineClassifier(Estimator):
    """Predicts how common each class is, whatever the features."""

    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        loss_reduction: str = "weighted_sum",
    ) -> None:
        super().__init__(*_model(locals()))


class BaselineRegressor(Estimator):
    """Predicts the labels' mean, whatever the features."""

    def __init__(
        self,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        loss_reduction: str = "weighted_sum",
    ) -> None:
        super().__init__(*_model(locals()))


class BaselineEstimator(Estimator):
    """A bias alone, under any head."""

    def __init__(
        self, head: Head, model_dir: Any = None, optimizer: Any = "Ftrl", config: Any = None
    ) -> None:
        super().__init__(*_model(locals()))


class LinearClassifier(Estimator):
    """Logistic or softmax regression on feature columns."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))


class LinearRegressor(Estimator):
    """Linear regression on feature columns."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))


class LinearEstimator(Estimator):
    """A linear model under any head."""

    def __init__(
        self,
        head: Head,
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        optimizer: Any = "Ftrl",
        config: Any = None,
        partitioner: Any = None,
        sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))


class DNNClassifier(Estimator):
    """A dense network that classifies."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        batch_norm: bool = False,
    ) -> None:
        super().__init__(*_model(locals()))


class DNNRegressor(Estimator):
    """A dense network that predicts numbers."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        batch_norm: bool = False,
    ) -> None:
        super().__init__(*_model(locals()))


class DNNEstimator(Estimator):
    """A dense network under any head."""

    def __init__(
        self,
        head: Head,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = nn.relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        batch_norm: bool = False,
    ) -> None:
        super().__init__(*_model(locals()))


class DNNLinearCombinedClassifier(Estimator):
    """The sum of a wide linear model and a deep network, which classifies."""

    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))


class DNNLinearCombinedRegressor(Estimator):
    """The sum of a wide linear model and a deep network, which predicts numbers."""

    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = "weighted_sum",
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))


class DNNLinearCombinedEstimator(Estimator):
    """The sum of a wide linear model and a deep network, under any head."""

    def __init__(
        self,
        head: Head,
        model_dir: Any = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = nn.relu,
        dnn_dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: Any = None,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        super().__init__(*_model(locals()))
