"""An Estimator of a compiled Keras model."""

import os
from collections.abc import Mapping
from typing import Any

from numbatf import keras, ops, train
from numbatf.estimator.estimator import Estimator
from numbatf.estimator.heads import minimize, own_copy
from numbatf.estimator.specs import EstimatorSpec, ModeKeys
from numbatf.graph import nest
from numbatf.runtime import modes


def _in_order(given: Any, names: list[str], what: str) -> Any:
    """The tensors for a model's inputs or outputs. A dict has them by name."""
    if not isinstance(given, Mapping) or not names:
        return given
    if missing := [name for name in names if name not in given]:
        raise KeyError(f"The {what} {list(given)} lack {missing}, which the Keras model needs")
    return [given[name] for name in names] if len(names) > 1 else given[names[0]]


def _fresh(item: Any) -> Any:
    return type(item).from_config(item.get_config()) if hasattr(item, "update_state") else item


def model_to_estimator(
    keras_model: Any = None,
    keras_model_path: Any = None,
    custom_objects: Any = None,
    model_dir: Any = None,
    config: Any = None,
    checkpoint_format: str = "saver",
) -> Estimator:
    """An Estimator that starts from the model's weights, and learns as the model is compiled to.

    Whatever the `checkpoint_format`, its checkpoints hold the variables by name.
    """
    if (keras_model is None) == (keras_model_path is None):
        raise ValueError("Give keras_model or keras_model_path, but not both")
    source = keras_model or keras.models.load_model(os.fspath(keras_model_path), custom_objects)
    if getattr(source, "optimizer", None) is None:
        raise ValueError("The Keras model has not been compiled yet. Call its compile() first")
    is_eager = modes.executing_eagerly()
    values = source.get_weights() if source.built else []

    def model_fn(features: Any, labels: Any, mode: str) -> EstimatorSpec:
        with keras.utils.custom_object_scope(custom_objects or {}):
            model = type(source).from_config(source.get_config())
        x = _in_order(features, model.input_names, "features")
        y = model(x, training=mode == ModeKeys.TRAIN)
        names = model.output_names or [f"output_{at + 1}" for at in range(len(nest.flatten(y)))]
        predictions = dict(zip(names, nest.flatten(y), strict=True))

        def start(scaffold: Any, session: Any) -> None:
            for weight, value in zip(model.weights, values, strict=False):
                weight.load(value, session)

        spec: Any = {"predictions": predictions, "scaffold": train.Scaffold(init_fn=start)}
        if mode == ModeKeys.PREDICT:
            return EstimatorSpec(mode, **spec)
        compiled = nest.map_structure(_fresh, source._compile_config)
        keys = "loss", "metrics", "loss_weights", "weighted_metrics"
        model.compile(own_copy(source.optimizer), **{key: compiled.get(key) for key in keys})
        labels = _in_order(labels, names, "labels")
        loss = model.compiled_loss(labels, y, regularization_losses=model.losses)
        if mode == ModeKeys.TRAIN:
            step = minimize(loss, [(model.optimizer, model.trainable_weights)])
            return EstimatorSpec(mode, loss=loss, train_op=ops.group(step, *model.updates), **spec)
        model.compiled_metrics.update_state(labels, y)
        found = {metric.name: metric for metric in model.compiled_metrics.metrics}
        if "acc" in found and is_eager and "accuracy" in nest.flatten(compiled):
            found["accuracy"] = found.pop("acc")  # its short name is TensorFlow 1's
        return EstimatorSpec(mode, loss=loss, eval_metric_ops=found, **spec)

    return Estimator(model_fn, model_dir, config)
