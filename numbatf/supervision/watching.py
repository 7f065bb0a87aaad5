"""Hooks that feed, watch or stop a training loop, and write no files."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Operation
from numbatf.supervision.coordinator import Coordinator
from numbatf.supervision.hooks import (
    SecondOrStepTimer,
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
    StepHook,
)
from numbatf.support import logs

__all__ = [
    "FeedFnHook",
    "FinalOpsHook",
    "GlobalStepWaiterHook",
    "LoggingTensorHook",
    "NanLossDuringTrainingError",
    "NanTensorHook",
    "StopAtStepHook",
]


class StopAtStepHook(StepHook):
    """Stops when the global step has risen by `num_steps`, or has reached `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give num_steps or last_step, but not both")
        self._num_steps, self._last_step = num_steps, last_step

    def after_create_session(self, session: Any, coord: Coordinator) -> None:
        if self._last_step is None:
            self._last_step = session.run(self._step) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results >= self._last_step:
            run_context.request_stop()


class GlobalStepWaiterHook(StepHook):
    """Holds runs back until another thread has brought the global step to `wait_until_step`."""

    def __init__(self, wait_until_step: int) -> None:
        self._awaited = wait_until_step

    def before_run(self, run_context: SessionRunContext) -> None:
        while self._awaited > 0 and run_context.session.run(self._step) < self._awaited:
            time.sleep(0.5)
        self._awaited = 0


class LoggingTensorHook(SessionRunHook):
    """Logs some tensors at the level INFO, every so many runs or seconds, or at the end.

    `tensors` lists tensors or their names, or maps labels to them. `formatter` makes the line from
    a dict of the values.
    """

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"every_n_iter must be positive, not {every_n_iter}")
        is_timed = not at_end or (every_n_iter, every_n_secs) != (None, None)
        self._timer = SecondOrStepTimer(every_n_secs, every_n_iter) if is_timed else None
        if isinstance(tensors, Mapping):
            self._given = {label: tensors[label] for label in sorted(tensors)}
        else:
            self._given = {item: item for item in tensors}
        self._at_end, self._formatter = at_end, formatter

    def begin(self) -> None:
        self._tensors = {label: _tensor(item) for label, item in self._given.items()}
        self._runs = 0
        if self._timer is not None:
            self._timer.reset()

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        is_due = self._timer is not None and self._timer.should_trigger_for_step(self._runs)
        return SessionRunArgs(self._tensors) if is_due else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results is not None:
            self._log(run_values.results)
        self._runs += 1

    def end(self, session: Any) -> None:
        if self._at_end:
            self._log(session.run(self._tensors))

    def _log(self, values: dict[Any, Any]) -> None:
        seconds = self._timer and self._timer.update_last_triggered_step(self._runs)[0]
        with np.printoptions(suppress=True):
            if self._formatter is not None:
                logs.info(self._formatter(values))
            else:
                text = ", ".join(f"{label} = {value!s}" for label, value in values.items())
                logs.info("%s%s", text, "" if seconds is None else f" ({seconds:.3f} sec)")


def _tensor(item: Any) -> Any:
    """The tensor that is meant. The name of an op with one output stands for that output."""
    element = get_default_graph().as_graph_element(item)
    if isinstance(item, str) and isinstance(element, Operation):
        if len(element.outputs) != 1:
            raise ValueError(f"The op {item} has {len(element.outputs)} outputs. Name one of them")
        return element.outputs[0]
    return element


class NanLossDuringTrainingError(RuntimeError):
    """What NanTensorHook raises."""

    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    """When the loss is NaN, raises an error or else only stops."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if np.isnan(run_values.results).any():
            if self._fails:
                raise NanLossDuringTrainingError
            logs.warning("Model diverged with loss = NaN.")
            run_context.request_stop()


class FeedFnHook(SessionRunHook):
    """Feeds each run the dict that `feed_fn()` returns."""

    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` at the end, and keeps the result as `final_ops_values`."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._fetches, self._feeds = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Any) -> None:
        if self._fetches is not None:
            self.final_ops_values = session.run(self._fetches, self._feeds)
