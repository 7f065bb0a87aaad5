"""A hook that writes how long some steps took, for Chrome's trace viewer."""

import os
from typing import Any

from numbatf.formats import messages
from numbatf.supervision.hooks import (
    SecondOrStepTimer,
    SessionRunArgs,
    SessionRunContext,
    SessionRunValues,
    StepHook,
)
from numbatf.support import disk, files
from numbatf.support.timeline import Timeline

__all__ = ["ProfilerHook"]


class ProfilerHook(StepHook):
    """Traces a run every so many steps or seconds, into "timeline-STEP.json".

    A trace has a span for each fused step, and no flows or memory.
    """

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._timer, self._folder = SecondOrStepTimer(save_secs, save_steps), disk.local(output_dir)

    def begin(self) -> None:
        super().begin()
        self._reached: int | None = None

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        reached = self._reached
        self._traces = reached is not None and self._timer.should_trigger_for_step(reached + 1)
        trace = messages.RunOptions(trace_level=messages.RunOptions.FULL_TRACE)
        return SessionRunArgs(self._step, options=trace if self._traces else None)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = int(run_context.session.run(self._step))
        if self._traces or self._reached is None:  # the first run, which compiles, is not traced
            self._timer.update_last_triggered_step(step)
        self._reached = step
        if self._traces:
            trace = Timeline(run_values.run_metadata.step_stats).generate_chrome_trace_format()
            files.makedirs(self._folder)
            with disk.replacing(os.path.join(self._folder, f"timeline-{step}.json")) as file:
                file.write(trace.encode())
