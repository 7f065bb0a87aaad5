"""What a hook is, and what a MonitoredSession tells it."""

import time
from typing import Any, NamedTuple

from numbatf.supervision.coordinator import Coordinator
from numbatf.train import steps

__all__ = [
    "SecondOrStepTimer",
    "SessionRunArgs",
    "SessionRunContext",
    "SessionRunHook",
    "SessionRunValues",
]


class SessionRunArgs(NamedTuple):
    """What a hook adds to a run."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """The values of a hook's own fetches, and the run's RunOptions and RunMetadata."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """The caller's arguments to a run, and the plain Session, whose runs call no hooks."""

    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args, self.session = original_args, session
        self.stop_requested = False

    def request_stop(self) -> None:
        """Makes `should_stop()` true once this run is over."""
        self.stop_requested = True


class SessionRunHook:
    """Takes part in a MonitoredSession. A subclass overrides the moments that it cares for."""

    def begin(self) -> None:
        """Before there is a Session. This is the last chance to add ops to the graph."""

    def after_create_session(self, session: Any, coord: Coordinator) -> None:
        """When a Session is ready, which happens again if it has to be recovered."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """Before each run. It may return fetches and feeds to add to that."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """After each run that raised nothing."""

    def end(self, session: Any) -> None:
        """Before the Session closes, unless an error other than the end of input closes it."""


class StepHook(SessionRunHook):
    """A hook whose `after_run` gets the global step, as the run has left it."""

    def begin(self) -> None:
        self._step = steps.get_global_step()
        if self._step is None:
            raise RuntimeError(
                f"{type(self).__name__} needs a global step. Make one with "
                "tf.train.get_or_create_global_step(), and pass it to minimize()."
            )

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(self._step)


class SecondOrStepTimer:
    """Tells when something is due: at first, and then every so many seconds or steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give an interval in seconds or in steps, but not both")
        self._secs, self._steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        """Makes it due again."""
        self._last: tuple[float, int] | None = None

    def should_trigger_for_step(self, step: int) -> bool:
        """Whether it is due. It never is twice at one step."""
        if self._last is None:
            return True
        then, earlier = self._last
        if self._secs is not None:
            return bool(step != earlier and time.time() >= then + self._secs)
        return bool(step != earlier and step - earlier >= (self._steps or 0))

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """Starts a new interval. Returns the seconds and steps of the last, or two Nones."""
        last, now = self._last, time.time()
        self._last = now, step
        return (None, None) if last is None else (now - last[0], step - last[1])

    def last_triggered_step(self) -> int | None:
        """The step at which the present interval started."""
        return None if self._last is None else self._last[1]
