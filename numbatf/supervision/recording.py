"""Hooks that write checkpoints and summaries, and the records that a Supervisor shares."""

import os
from collections.abc import Sequence
from typing import Any

from numbatf.formats import graph_files, messages, meta_graphs
from numbatf.graph.graph import Graph
from numbatf.graph.scopes import GraphKeys
from numbatf.summary.writers import FileWriterCache
from numbatf.supervision.coordinator import Coordinator
from numbatf.supervision.hooks import (
    SecondOrStepTimer,
    SessionRunArgs,
    SessionRunContext,
    SessionRunValues,
    StepHook,
)
from numbatf.supervision.preparing import Scaffold
from numbatf.support import logs

__all__ = ["CheckpointSaverHook", "CheckpointSaverListener", "StepCounterHook", "SummarySaverHook"]


def record_graph(graph: Graph, folder: Any, writer: Any, saver: Any) -> None:
    """Writes graph.pbtxt and shows TensorBoard the graph. Training can go on without either."""
    try:
        graph_def = graph.as_graph_def(add_shapes=True)
    except Exception as error:
        logs.warning("The graph cannot be written to %s: %s", folder, error)
        return
    if folder:
        graph_files.write_graph(graph_def, folder, "graph.pbtxt")
    if writer:
        writer.add_graph(graph_def)
        saver_def = saver and saver.saver_def
        writer.add_meta_graph(meta_graphs.export(graph, graph_def, saver_def=saver_def))


def record_status(writer: Any, status: str, step: Any = None, path: str | None = None) -> None:
    """Adds a SessionLog: START, STOP or CHECKPOINT."""
    if writer:
        writer.add_session_log(messages.SessionLog(status=status, checkpoint_path=path), step)


def record_speed(writer: Any, timer: SecondOrStepTimer, counter: Any, step: int) -> None:
    """Logs the steps a second since the timer last started, and starts it again."""
    seconds, count = timer.update_last_triggered_step(step)
    if seconds:
        tag, speed = f"{counter.op.name}/sec", count / seconds
        logs.info("%s: %g", tag, speed)
        if writer:
            writer.add_summary(messages.Summary(value=[{"tag": tag, "simple_value": speed}]), step)


def writer_for(summary_writer: Any, folder: Any) -> Any:
    """The given writer, or else the folder's shared one, or else None."""
    return summary_writer or (FileWriterCache.get(folder) if folder else None)


class CheckpointSaverListener:
    """Hears of a CheckpointSaverHook's saves. A subclass overrides the moments it cares for."""

    def begin(self) -> None:
        """Before there is a Session."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Before each save."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """After each save. Returning true stops the training."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """Before the Session closes."""


class CheckpointSaverHook(StepHook):
    """Saves at the start, every so many seconds or steps, and at the end.

    The Saver is the one given, the scaffold's, or the one in the collection SAVERS.
    """

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Scaffold | None = None,
        listeners: Sequence[CheckpointSaverListener] | None = None,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("Give a saver or a scaffold, but not both")
        self._folder, self._path = checkpoint_dir, os.path.join(checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._saver, self._scaffold, self._listeners = saver, scaffold, listeners or ()

    def begin(self) -> None:
        super().begin()
        self._writer = writer_for(None, self._folder)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Coordinator) -> None:
        if self._scaffold is not None:
            self._saver = self._scaffold.saver
        if self._saver is None:
            savers = session.graph.get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(
                    f"The collection SAVERS has {len(savers)} Savers, and not one. Give the "
                    "CheckpointSaverHook a saver or a scaffold."
                )
            self._saver = savers[0]
        record_graph(session.graph, self._folder, self._writer, self._saver)
        self._save(session, session.run(self._step))

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = run_values.results
        if self._timer.should_trigger_for_step(step) and self._save(run_context.session, step):
            run_context.request_stop()

    def end(self, session: Any) -> None:
        step = session.run(self._step)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: int) -> bool:
        """Returns whether a listener wants to stop."""
        self._timer.update_last_triggered_step(step)
        logs.info("Saving checkpoints for %d into %s.", step, self._path)
        for listener in self._listeners:
            listener.before_save(session, step)
        self._saver.save(session, self._path, global_step=step)
        record_status(self._writer, "CHECKPOINT", step, self._path)
        answers = [listener.after_save(session, step) for listener in self._listeners]
        return any(answers)


class StepCounterHook(StepHook):
    """Logs the steps a second, and writes them as a summary if it has a writer or a folder."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        self._timer = SecondOrStepTimer(every_n_secs, every_n_steps)
        self._folder, self._writer = output_dir, summary_writer

    def begin(self) -> None:
        super().begin()
        self._writer = writer_for(self._writer, self._folder)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.should_trigger_for_step(run_values.results):
            record_speed(self._writer, self._timer, self._step, run_values.results)


class SummarySaverHook(StepHook):
    """Adds summaries to a run every so many steps or seconds, and writes them.

    They are `summary_op`, which is one or a list, or else the scaffold's.
    """

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Scaffold | None = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Give a scaffold or a summary_op, but not both")
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._folder, self._writer = output_dir, summary_writer
        self._scaffold, self._summary_op = scaffold, summary_op

    def begin(self) -> None:
        super().begin()
        self._writer = writer_for(self._writer, self._folder)
        self._reached: int | None = None

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        fetches = {"step": self._step}
        if self._reached is None or self._timer.should_trigger_for_step(self._reached + 1):
            op = self._summary_op if self._scaffold is None else self._scaffold.summary_op
            fetches["summaries"] = [] if op is None else op if isinstance(op, list) else [op]
        return SessionRunArgs(fetches)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step, summaries = run_values.results["step"], run_values.results.get("summaries")
        if self._reached is None:
            record_status(self._writer, "START", step)
        self._reached = step
        if summaries is not None:
            self._timer.update_last_triggered_step(step)
            for summary in summaries if self._writer else ():
                self._writer.add_summary(summary, step)

    def end(self, session: Any = None) -> None:
        if self._writer:
            self._writer.flush()
