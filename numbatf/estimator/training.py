"""train_and_evaluate: training with evaluations in between, alone or as a task of a cluster."""

import collections
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from numbatf import checkpoints, train
from numbatf.estimator.calling import positive
from numbatf.estimator.estimator import Estimator
from numbatf.estimator.exporters import Exporter
from numbatf.estimator.specs import checked_hooks

__all__ = ["EvalSpec", "TrainSpec", "train_and_evaluate"]


def _input(input_fn: Any) -> Any:
    if not callable(input_fn):
        raise TypeError(f"input_fn must be callable, but is {input_fn!r}")
    return input_fn


class TrainSpec(collections.namedtuple("TrainSpec", "input_fn max_steps hooks saving_listeners")):
    """The arguments of `Estimator.train`."""

    def __new__(
        cls,
        input_fn: Callable[..., Any],
        max_steps: int | None = None,
        hooks: Iterable[Any] | None = None,
        saving_listeners: Iterable[Any] | None = None,
    ) -> Self:
        checked = _input(input_fn), positive(max_steps, "max_steps"), checked_hooks(hooks)
        return super().__new__(cls, *checked, tuple(saving_listeners or ()))


class EvalSpec(
    collections.namedtuple(
        "EvalSpec", "input_fn steps name hooks exporters start_delay_secs throttle_secs"
    )
):
    """The arguments of `Estimator.evaluate`, its exporters, and the least time between two."""

    def __new__(
        cls,
        input_fn: Callable[..., Any],
        steps: int | None = 100,
        name: str | None = None,
        hooks: Iterable[Any] | None = None,
        exporters: Any = None,
        start_delay_secs: float = 120,
        throttle_secs: float = 600,
    ) -> Self:
        exporters = (exporters,) if isinstance(exporters, Exporter) else tuple(exporters or ())
        if not all(isinstance(item, Exporter) for item in exporters):
            raise TypeError(f"exporters must be Exporters, unlike {exporters!r}")
        if len({item.name for item in exporters if item.name}) < len(exporters):
            raise ValueError("Each exporter needs a name of its own")
        if min(start_delay_secs, throttle_secs) < 0:
            raise ValueError("start_delay_secs and throttle_secs cannot be negative")
        checked = _input(input_fn), positive(steps, "steps"), name, checked_hooks(hooks)
        return super().__new__(cls, *checked, exporters, start_delay_secs, throttle_secs)


class _Evaluator(train.CheckpointSaverListener):
    """Evaluates and exports a new checkpoint if that is due, and the last one in any case."""

    def __init__(self, estimator: Estimator, spec: EvalSpec, max_steps: int | None) -> None:
        self._estimator, self._spec, self._max_steps = estimator, spec, max_steps
        self._timer = train.SecondOrStepTimer(spec.throttle_secs)
        self._has_started = False
        self.result: Any = None
        self.exports: list[Any] = []

    def after_save(self, session: Any, global_step_value: int) -> None:
        # The first save is of the model before this run's training.
        if self._has_started and self._timer.should_trigger_for_step(global_step_value):
            self._timer.update_last_triggered_step(global_step_value)
            self.run(self._estimator.latest_checkpoint())
        self._has_started = True

    def end(self, session: Any, global_step_value: int) -> None:
        if global_step_value != self._timer.last_triggered_step():
            self.run(self._estimator.latest_checkpoint())

    def run(self, path: str | None) -> bool:
        """Gives whether training has reached `max_steps`."""
        estimator, spec = self._estimator, self._spec
        self.result = estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, path, spec.name)
        is_final = bool(self._max_steps and self.result["global_step"] >= self._max_steps)
        folder = os.path.join(estimator.model_dir, "export")
        self.exports = [
            item.export(estimator, os.path.join(folder, item.name), path, self.result, is_final)
            for item in spec.exporters
        ]
        return is_final


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> Any:
    """Trains, and evaluates its checkpoints. Gives the last metrics and the exporters' results.

    In a cluster, each process does the part that TF_CONFIG gives it, and there is no result.
    """
    for value, kind in (estimator, Estimator), (train_spec, TrainSpec), (eval_spec, EvalSpec):
        if not isinstance(value, kind):
            raise TypeError(f"Expected a tf.estimator.{kind.__name__}, but got {value!r}")
    config, evaluator = estimator.config, _Evaluator(estimator, eval_spec, train_spec.max_steps)
    if config.task_type == "evaluator":
        time.sleep(eval_spec.start_delay_secs)
        paths = checkpoints.checkpoints_iterator(estimator.model_dir, eval_spec.throttle_secs)
        any(map(evaluator.run, paths))
        return None
    is_alone = not config.cluster_spec.jobs
    if not is_alone:
        server = train.Server(
            config.cluster_spec,
            config.task_type,
            config.task_id,
            config.protocol,
            config.session_config,
        )
        if config.task_type == "ps":
            return server.join()
    listeners = [evaluator] if is_alone or config.task_type == "master" else []
    estimator.train(
        train_spec.input_fn,
        train_spec.hooks,
        max_steps=train_spec.max_steps,
        saving_listeners=[*train_spec.saving_listeners, *listeners],
    )
    return (evaluator.result, evaluator.exports) if is_alone else None
