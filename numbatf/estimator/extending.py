"""Estimators made from other estimators, and the parsing specs that the ready-made ones need."""

from collections.abc import Callable, Iterable
from typing import Any

from numbatf import ops, parsing
from numbatf.estimator.calling import call_with, check_parameters
from numbatf.estimator.estimator import Estimator
from numbatf.estimator.specs import EstimatorSpec, ModeKeys
from numbatf.feature_column import make_parse_example_spec, numeric_column
from numbatf.feature_column.base import raw
from numbatf.graph import dtypes
from numbatf.train.wrapping import WrappingOptimizer

__all__ = ["add_metrics", "classifier_parse_example_spec", "regressor_parse_example_spec"]


def _changed(estimator: Estimator, when: str, change: Callable[..., EstimatorSpec]) -> Estimator:
    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        return change(spec, features=features, labels=labels) if mode == when else spec

    warm = estimator._warm_start_settings
    return Estimator(model_fn, config=estimator.config, warm_start_from=warm)


def add_metrics(estimator: Estimator, metric_fn: Callable[..., Any]) -> Estimator:
    """The estimator with more metrics: `metric_fn(features, labels, predictions, config)`."""
    check_parameters(metric_fn, "metric_fn", ("features", "labels", "predictions", "config"))

    def change(spec: EstimatorSpec, **batch: Any) -> EstimatorSpec:
        more = call_with(metric_fn, predictions=spec.predictions, config=estimator.config, **batch)
        return spec._replace(eval_metric_ops={**spec.eval_metric_ops, **more})

    return _changed(estimator, ModeKeys.EVAL, change)


def forward_features(estimator: Estimator, keys: Any = None) -> Estimator:
    """The estimator with some features, by default all, among its predictions."""

    def change(spec: EstimatorSpec, features: Any, labels: Any) -> EstimatorSpec:
        names = [keys] if isinstance(keys, str) else keys or features
        more = {name: raw(features, name) for name in names}
        if not isinstance(spec.predictions, dict) or more.keys() & spec.predictions.keys():
            raise ValueError(f"The predictions must be a dict that has none of {list(more)} yet")
        for output in spec.export_outputs.values():
            getattr(output, "outputs", {}).update(more)
        return spec._replace(predictions=spec.predictions | more)

    return _changed(estimator, ModeKeys.PREDICT, change)


class _Clipping(WrappingOptimizer):
    def __init__(self, optimizer: Any, norm: Any) -> None:
        super().__init__(optimizer, f"{optimizer.get_name()}ClipByNorm")
        self._norm = norm

    def apply_gradients(self, grads_and_vars: Any, *args: Any, **kwargs: Any) -> Any:
        gradients, variables = zip(*grads_and_vars, strict=True)
        clipped, _ = ops.clip_by_global_norm(gradients, self._norm)
        return super().apply_gradients(list(zip(clipped, variables, strict=True)), *args, **kwargs)


def clip_gradients_by_norm(optimizer: Any, clip_norm: Any) -> Any:
    """The optimizer, with its gradients scaled down to a global norm."""
    return _Clipping(optimizer, clip_norm)


def regressor_parse_example_spec(
    feature_columns: Iterable[Any],
    label_key: str,
    label_dtype: Any = dtypes.float32,
    label_default: Any = None,
    label_dimension: int = 1,
    weight_column: Any = None,
) -> dict[str, Any]:
    """The `features` for `parse_example` that give a regressor's features, labels and weights."""
    weights = numeric_column(weight_column) if isinstance(weight_column, str) else weight_column
    found = make_parse_example_spec([*feature_columns, *filter(None, [weights])])
    if label_key in found:
        raise ValueError(f"The label {label_key!r} cannot be a feature too")
    label = parsing.FixedLenFeature((label_dimension,), label_dtype, label_default)
    return {**found, label_key: label}


def classifier_parse_example_spec(
    feature_columns: Iterable[Any],
    label_key: str,
    label_dtype: Any = dtypes.int64,
    label_default: Any = None,
    weight_column: Any = None,
) -> dict[str, Any]:
    """The `features` for `parse_example` that give a classifier's features, labels and weights."""
    return regressor_parse_example_spec(**locals())
