"""Evaluating one checkpoint, or each that a training run saves."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from numbatf import ops, summary
from numbatf.checkpoints import checkpoints_iterator
from numbatf.graph import dtypes
from numbatf.graph.scopes import GraphKeys
from numbatf.supervision import (
    ChiefSessionCreator,
    Coordinator,
    FinalOpsHook,
    MonitoredSession,
    Scaffold,
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
)
from numbatf.supervision.recording import writer_for
from numbatf.support import logs
from numbatf.train import steps

__all__ = [
    "StopAfterNEvalsHook",
    "SummaryAtEndHook",
    "evaluate_once",
    "evaluate_repeatedly",
    "get_or_create_eval_step",
]


def get_or_create_eval_step() -> Any:
    """The local variable that counts the runs of one evaluation."""
    found = ops.get_collection(GraphKeys.EVAL_STEP)
    if len(found) > 1:
        raise ValueError("The collection EVAL_STEP has more than one tensor")
    if found:
        return found[0]
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    zeros = ops.zeros_initializer()
    return ops.get_variable("eval_step", (), dtypes.int64, zeros, trainable=False, collections=keys)


class StopAfterNEvalsHook(SessionRunHook):
    """Ends an evaluation after `num_evals` runs. With None, it goes on until its input ends."""

    def __init__(self, num_evals: float | None, log_progress: bool = True) -> None:
        self._limit, self._logs = num_evals, log_progress

    def begin(self) -> None:
        self._counter = get_or_create_eval_step()

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._counter)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        done, limit = run_values.results, self._limit
        is_last = limit is not None and done >= limit
        if self._logs and (is_last or done % max(1, (limit or 0) // 10) == 0):
            logs.info("Evaluation [%d%s]", done, "" if limit is None else f"/{limit:.0f}")
        if is_last:
            run_context.request_stop()


class SummaryAtEndHook(SessionRunHook):
    """Writes a summary, by default of all, at the end of each evaluation."""

    def __init__(
        self,
        log_dir: Any = None,
        summary_writer: Any = None,
        summary_op: Any = None,
        feed_dict: Any = None,
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("Give a log_dir or a summary_writer")
        self._folder, self._writer = log_dir, summary_writer
        self._given, self._feeds = summary_op, feed_dict

    def begin(self) -> None:
        self._summary_op = summary.merge_all() if self._given is None else self._given
        self._step = steps.get_or_create_global_step()

    def after_create_session(self, session: Any, coord: Coordinator) -> None:
        self._writer = writer_for(self._writer, self._folder)

    def end(self, session: Any) -> None:
        if self._writer and self._summary_op is not None:
            self._writer.add_summary(*session.run([self._summary_op, self._step], self._feeds))
            self._writer.flush()


def _evaluate(
    paths: Iterable[Any],
    master: str,
    scaffold: Scaffold | None,
    eval_ops: Any,
    feed_dict: Any,
    final: FinalOpsHook,
    hooks: Iterable[SessionRunHook] | None,
    config: Any,
) -> Any:
    counted, hooks = ops.assign_add(get_or_create_eval_step(), 1), [*(hooks or ()), final]
    for path in paths:
        logs.info("Starting evaluation of %s", path)
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=path)
        with MonitoredSession(creator, hooks) as session:
            while eval_ops is not None and not session.should_stop():
                session.run([eval_ops, counted], feed_dict)
        logs.info("Finished evaluation of %s", path)
    return final.final_ops_values


def evaluate_once(
    checkpoint_path: Any,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
) -> Any:
    """Restores a checkpoint, runs `eval_ops` until a hook stops that, and returns `final_ops`."""
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    return _evaluate([checkpoint_path], master, scaffold, eval_ops, feed_dict, final, hooks, config)


def evaluate_repeatedly(
    checkpoint_dir: Any,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Any:
    """`evaluate_once` for each checkpoint of `checkpoints_iterator`. Returns the last result."""
    found = checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    paths = itertools.islice(found, max_number_of_evaluations)
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    return _evaluate(paths, master, scaffold, eval_ops, feed_dict, final, hooks, config)
