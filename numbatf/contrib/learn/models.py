"""The estimators of tf.contrib.learn, whose `fit` takes arrays too. Each wraps a tf.estimator."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from numbatf import estimator, ops
from numbatf.contrib.layers.feature_column import real_valued_column
from numbatf.contrib.layers.feature_column_ops import infer_real_valued_columns
from numbatf.data.dataset import Dataset
from numbatf.estimator import EstimatorSpec
from numbatf.estimator.calling import call_with, parameters_of
from numbatf.estimator.config import UNSET
from numbatf.estimator.estimator import examples_of
from numbatf.formats import messages
from numbatf.graph import nest
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Tensor

__all__ = [
    "Estimator",
    "MetricSpec",
    "ModelFnOps",
    "RunConfig",
    "SKCompat",
    "infer_real_valued_columns_from_input",
    "infer_real_valued_columns_from_input_fn",
]


class RunConfig(estimator.RunConfig):
    """An estimator's RunConfig, with the older arguments. Those for devices are hints."""

    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_secs: float | None = UNSET,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: Any = None,
        session_config: Any = None,
    ) -> None:
        given = locals() | {"save_checkpoints_steps": save_checkpoints_steps or UNSET}
        call_with(super().__init__, **{k: x for k, x in given.items() if k != "self"})
        self.master, self.evaluation_master = master or self.master, evaluation_master
        self.tf_config = session_config or messages.ConfigProto()


class ModelFnOps(NamedTuple):
    """What a model function returns: the older form of an EstimatorSpec."""

    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metric_ops: Any = None
    output_alternatives: Any = None
    training_chief_hooks: Any = None
    training_hooks: Any = None
    scaffold: Any = None

    def estimator_spec(self) -> EstimatorSpec:
        """The same model, as tf.estimator takes it."""
        given = self._asdict()
        if given.pop("output_alternatives") is not None:
            raise ValueError("output_alternatives are not supported. Return an EstimatorSpec")
        return EstimatorSpec(**given)


class MetricSpec(NamedTuple):
    """A metric for `evaluate`, with the keys of the prediction, label and weights that it takes."""

    metric_fn: Callable[..., Any]
    prediction_key: str | None = None
    label_key: str | None = None
    weight_key: str | None = None

    def create_metric_ops(self, inputs: Any, labels: Any, predictions: Any) -> Any:
        """The metric's value and update."""
        labels = _picked(labels, self.label_key)
        given = {"predictions": _picked(predictions, self.prediction_key)}
        given["targets" if "targets" in parameters_of(self.metric_fn) else "labels"] = labels
        weights = {"weights": inputs[self.weight_key]} if self.weight_key else {}
        return self.metric_fn(**given, **weights)


def _picked(values: Any, key: str | None) -> Any:
    if not isinstance(values, dict):
        return values
    if key is None and len(values) != 1:
        raise ValueError(f"The MetricSpec needs a key to choose among {list(values)}")
    return next(iter(values.values())) if key is None else values[key]


def _arrays(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {key: np.asarray(item) for key, item in data.items()}
    return None if data is None else np.asarray(data if hasattr(data, "__len__") else list(data))


def _input(x: Any, y: Any, input_fn: Any, batch_size: int | None, training: bool = False) -> Any:
    """An input function. Without a batch size, a batch is all the data."""
    if (x is None) == (input_fn is None) or (x is None and (y is not None or batch_size)):
        raise ValueError("Give either input_fn, or x with any y and batch_size")
    if input_fn is not None:
        return input_fn
    x, y = _arrays(x), _arrays(y)
    size = min(len(nest.flatten(x)[0]), batch_size or math.inf)
    return estimator.inputs.numpy_input_fn(x, y, int(size), None if training else 1, training)


def infer_real_valued_columns_from_input(x: Any) -> list[Any]:
    """A `real_valued_column` for each array of a dict, or one named "" for a lone array."""
    x = _arrays(x)
    named = x if isinstance(x, dict) else {"": x}
    return [real_valued_column(key, math.prod(item.shape[1:])) for key, item in named.items()]


def infer_real_valued_columns_from_input_fn(input_fn: Callable[[], Any]) -> list[Any]:
    """A `real_valued_column` for each feature that the function gives."""
    with Graph().as_default():
        return infer_real_valued_columns(input_fn()[0])


class Estimator:
    """Runs `model_fn(features, labels)`, which may also take `mode`, `params`, `config` and
    `model_dir`. It gives a ModelFnOps, or (predictions, loss, train_op).
    """

    _last_labels: Any = None

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: Any = None,
        params: Any = None,
        feature_engineering_fn: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        def model(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
            labels = self._labels(labels)
            if feature_engineering_fn is not None:
                features, labels = feature_engineering_fn(features, labels)
            offered = {"mode": mode, "params": params, "config": config}
            offered["model_dir"], names = self.model_dir, parameters_of(model_fn)
            made = model_fn(features, labels, **{k: x for k, x in offered.items() if k in names})
            if isinstance(made, EstimatorSpec):
                return made
            if not isinstance(made, tuple) or len(made) not in (3, len(ModelFnOps._fields)):
                raise ValueError(f"model_fn must give (predictions, loss, train_op), not {made!r}")
            return ModelFnOps(*[mode] * (len(made) == 3), *made).estimator_spec()

        self._inner = inner = estimator.Estimator(model, model_dir, config)
        self.model_dir, self.config, self.params = inner.model_dir, inner.config, params
        self.get_variable_names = inner.get_variable_names
        self.get_variable_value = inner.get_variable_value
        self.export_savedmodel = inner.export_savedmodel

    def _labels(self, given: Any) -> Any:
        """The labels. For a prediction, placeholders like the last: old models make a loss then."""
        if given is not None:
            self._last_labels = given
            return given

        def like(x: Any) -> Any:
            return ops.placeholder(x.dtype, x.shape) if isinstance(x, Tensor) else None

        return nest.map_structure(like, self._last_labels)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int | None = None,
        batch_size: int | None = None,
        monitors: Iterable[Any] | None = None,
        max_steps: int | None = None,
    ) -> Self:
        """Trains on shuffled arrays, or on an input function. `monitors` are SessionRunHooks."""
        self._inner.train(_input(x, y, input_fn, batch_size, True), monitors, steps, max_steps)
        return self

    def partial_fit(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        steps: int = 1,
        batch_size: int | None = None,
        monitors: Iterable[Any] | None = None,
    ) -> Self:
        """`fit`, by default for one step."""
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        input_fn: Any = None,
        *,
        batch_size: int | None = None,
        steps: int | None = None,
        metrics: Mapping[str, Any] | None = None,
        name: str | None = None,
        checkpoint_path: Any = None,
        hooks: Iterable[Any] | None = None,
        log_progress: bool = True,
    ) -> dict[str, Any]:
        """The loss and the metrics. `metrics` has further ones, as MetricSpecs or functions."""

        def more(features: Any, labels: Any, predictions: Any) -> dict[str, Any]:
            given = (metrics or {}).items()
            specs = {k: x if isinstance(x, MetricSpec) else MetricSpec(x) for k, x in given}
            return {k: x.create_metric_ops(features, labels, predictions) for k, x in specs.items()}

        path, inner = checkpoint_path or self._inner._trained(), self._inner
        source = _input(x, y, input_fn, batch_size)
        return estimator.add_metrics(inner, more).evaluate(source, steps, hooks, path, name)

    def predict(
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Iterable[str] | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """The predictions: one example's after another, or else all of them as arrays."""
        source, path = _input(x, None, input_fn, batch_size), self._inner._trained()
        batches = self._inner.predict(source, outputs, None, path, False)
        # An input function may be a constant, which never ends. Such a one gives one batch.
        if input_fn is not None and not (as_iterable and _can_end(input_fn)):
            batches = iter([next(batches)])
        if as_iterable:
            return (example for batch in batches for example in examples_of(batch))
        return nest.map_structure(lambda *parts: np.concatenate(parts), *batches)


def _can_end(input_fn: Callable[[], Any]) -> bool:
    """Whether an input reads from something that is used up: a dataset, a queue or a counter."""
    with Graph().as_default() as graph:
        made = input_fn()
    kinds = "Iterator", "Queue", "CountUpTo", "PyFunc"
    reads = any(kind in op.type for op in graph.get_operations() for kind in kinds)
    return reads or isinstance(made, Dataset)


class SKCompat:
    """An estimator with the methods of scikit-learn's, on arrays."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        max_steps: int | None = None,
        monitors: Iterable[Any] | None = None,
    ) -> Self:
        """Trains on shuffled batches."""
        self._estimator.fit(x, y, None, steps, batch_size, monitors, max_steps)
        return self

    def score(
        self,
        x: Any,
        y: Any,
        batch_size: int = 128,
        steps: int | None = None,
        metrics: Mapping[str, Any] | None = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """The loss and the metrics."""
        return self._estimator.evaluate(
            x, y, batch_size=batch_size, steps=steps, metrics=metrics, name=name
        )

    def predict(self, x: Any, batch_size: int = 128, outputs: Iterable[str] | None = None) -> Any:
        """All the predictions, as arrays."""
        return Estimator.predict(self._estimator, x, None, batch_size, outputs, False)
