"""What a model function returns, and what it is being called for."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from numbatf import ops, train
from numbatf.estimator import serving
from numbatf.graph import nest
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Operation


class ModeKeys:
    """The names of the three modes."""

    TRAIN, EVAL, PREDICT = "train", "eval", "infer"


class WarmStartSettings(NamedTuple):
    """The arguments of `tf.train.warm_start`, for a model that has no checkpoint of its own yet."""

    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any = ".*"
    var_name_to_vocab_info: Any = None
    var_name_to_prev_var_name: Any = None


def checked_hooks(hooks: Iterable[Any] | None) -> tuple[Any, ...]:
    """The hooks, each of which must be a SessionRunHook."""
    hooks = tuple(hooks or ())
    for hook in hooks:
        if not isinstance(hook, train.SessionRunHook):
            raise TypeError(f"All hooks must be SessionRunHook instances, unlike {hook!r}")
    return hooks


def _check(value: Any, what: str, may_be_op: bool = False) -> None:
    if not (
        ops.is_tensor(value) or isinstance(value, Operation if may_be_op else ops.SparseTensor)
    ):
        kinds = "an Operation or a Tensor" if may_be_op else "a Tensor"
        raise TypeError(f"{what} must be {kinds}, not {value!r}")
    if value.graph is not get_default_graph():
        raise ValueError(f"{what} is from another graph. Make it inside model_fn or input_fn")


def _metric(name: str, metric: Any) -> Any:
    """A pair of a value and an update, from that or from a Keras metric."""
    if hasattr(metric, "update_state"):
        owned = {variable.op for variable in metric.variables}
        writers = (op for op in get_default_graph().get_operations() if op.definition.writes)
        updates = [op for op in writers if op.type == "AssignAdd" and op.inputs[0].op in owned]
        if not updates:
            raise ValueError(f"Call update_state(...) on the metric {name!r} in model_fn")
        for variable in metric.variables:
            ops.add_to_collection(ops.GraphKeys.LOCAL_VARIABLES, variable)
        return metric.result(), ops.group(*updates)
    if not isinstance(metric, tuple) or len(metric) != 2:
        raise TypeError(f"The metric {name!r} must be a tuple (value, update_op), not {metric!r}")
    for part in nest.flatten(metric):
        _check(part, f"The metric {name!r}", True)
    return metric


class EstimatorSpec(
    collections.namedtuple(
        "EstimatorSpec",
        "mode predictions loss train_op eval_metric_ops export_outputs training_chief_hooks "
        "training_hooks scaffold evaluation_hooks prediction_hooks",
    )
):
    """A model. Training needs `loss` and `train_op`, evaluation `loss`, and else `predictions`."""

    def __new__(
        cls,
        mode: str,
        predictions: Any = None,
        loss: Any = None,
        train_op: Any = None,
        eval_metric_ops: Mapping[str, Any] | None = None,
        export_outputs: Mapping[str, Any] | None = None,
        training_chief_hooks: Iterable[Any] | None = None,
        training_hooks: Iterable[Any] | None = None,
        scaffold: Any = None,
        evaluation_hooks: Iterable[Any] | None = None,
        prediction_hooks: Iterable[Any] | None = None,
    ) -> Self:
        needs = {"train": ("train_op", "loss"), "eval": ("loss",), "infer": ("predictions",)}
        for name in needs.get(mode, ()):
            if locals()[name] is None:
                raise ValueError(f"Missing {name}, which the mode {mode!r} needs")
        if train_op is not None:
            _check(train_op, "train_op", True)
        if loss is not None:
            _check(loss, "loss")
            if loss.shape.num_elements() not in (None, 1):
                raise ValueError(f"Loss must be scalar, but has the shape {loss.shape}")
            loss = loss if loss.shape.ndims == 0 else ops.reshape(loss, [])
        predictions = {} if predictions is None else predictions
        for value in predictions.values() if isinstance(predictions, dict) else [predictions]:
            _check(value, "A prediction")
        if not isinstance(eval_metric_ops, Mapping | None):
            raise TypeError(f"eval_metric_ops must be a dict, not {eval_metric_ops!r}")
        if not isinstance(scaffold, train.Scaffold | None):
            raise TypeError(f"scaffold must be a tf.train.Scaffold, not {scaffold!r}")
        if mode == ModeKeys.PREDICT:
            export_outputs = serving.with_default(export_outputs, predictions)
        return super().__new__(
            cls,
            mode,
            predictions,
            loss,
            train_op,
            {name: _metric(name, item) for name, item in (eval_metric_ops or {}).items()},
            export_outputs,
            checked_hooks(training_chief_hooks),
            checked_hooks(training_hooks),
            scaffold or train.Scaffold(),
            checked_hooks(evaluation_hooks),
            checked_hooks(prediction_hooks),
        )

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)
