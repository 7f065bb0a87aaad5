"""The progress bar."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from numbatf.support import logs

__all__ = [
    "Progbar",
    "disable_interactive_logging",
    "enable_interactive_logging",
    "is_interactive_logging_enabled",
]

_is_interactive = True


def enable_interactive_logging() -> None:
    """Has Keras print its progress and summaries, as it does from the start."""
    global _is_interactive
    _is_interactive = True


def disable_interactive_logging() -> None:
    """Has Keras log its progress and summaries at level INFO, and print nothing."""
    global _is_interactive
    _is_interactive = False


def is_interactive_logging_enabled() -> bool:
    """Whether Keras prints its progress."""
    return _is_interactive


def say(text: str, end: str = "\n") -> None:
    """Prints or logs a message for the user."""
    if _is_interactive:
        print(text, end=end, flush=True)
    elif end:
        logs.info("%s", text.lstrip("\b\r\n"))


class Progbar:
    """Shows how far `target` units have got, and the mean so far of some named values.

    Those in `stateful_metrics` are shown as they are. `verbose=2` shows only a last line.
    """

    def __init__(
        self,
        target: int | None,
        width: int = 30,
        verbose: int = 1,
        interval: float = 0.05,
        stateful_metrics: Iterable[str] | None = None,
        unit_name: str = "step",
    ) -> None:
        self.target, self.width, self.verbose = target, width, verbose
        self.interval, self.unit_name = interval, unit_name
        self.stateful_metrics = set(stateful_metrics or ())
        self._sums: dict[str, tuple[Any, float]] = {}
        self._seen_so_far = self._shown = 0
        self._start, self._last_update = time.time(), 0.0
        self._first: tuple[float, int] | None = None

    def add(self, n: int, values: Any = None) -> None:
        """Moves on by `n` units."""
        self.update(self._seen_so_far + n, values)

    def update(self, current: int, values: Any = None, finalize: bool | None = None) -> None:
        """Moves to `current`. `values` are (name, value) pairs for the units since last time."""
        if finalize is None:
            finalize = self.target is not None and current >= self.target
        weight = max(current - self._seen_so_far, 1)
        for name, value in values or ():
            total, count = (0, 0) if name in self.stateful_metrics else self._sums.get(name, (0, 0))
            self._sums[name] = total + np.asarray(value, float) * weight, count + weight
        self._seen_so_far, now = current, time.time()
        if self.verbose == 1 and (finalize or now - self._last_update >= self.interval):
            self._draw(current, now, finalize)
        elif self.verbose == 2 and finalize:
            steps = f"{current:{len(str(self.target))}d}/{self.target}"
            times = f"{_duration(now - self._start, 'epoch')} -{self._pace(current, now)}"
            say(f"{steps} - {now - self._start:.0f}s{self._values(False)} -{times}")
        self._first = self._first or (now, current)

    def _draw(self, current: int, now: float, finalize: bool) -> None:
        if self.target:
            done = int(self.width * current / self.target)
            head = "=" if current >= self.target else ">"
            bar = ("=" * (done - 1) + head * (done > 0)).ljust(self.width, ".")
            line = f"{current:{len(str(self.target))}d}/{self.target} [{bar}]"
        else:
            line = f"{current:7d}/Unknown"
        if self.target and not finalize:
            line += f" - ETA: {_clock(self._unit_time(current, now) * (self.target - current))}"
        else:
            line += f" - {now - self._start:.0f}s{self._pace(current, now)}"
        line += self._values(True)
        say("\b" * self._shown + "\r" + line.ljust(self._shown), "\n" * finalize)
        self._shown, self._last_update = len(line), now

    def _unit_time(self, current: int, now: float) -> float:
        """The first step, which includes compiling, says little about the others."""
        start, done = self._first if self._first and current > self._first[1] else (self._start, 0)
        return (now - start) / (current - done) if current else 0.0

    def _pace(self, current: int, now: float) -> str:
        return _duration(self._unit_time(current, now), self.unit_name)

    def _values(self, by_size: bool) -> str:
        text = ""
        for name, (total, count) in self._sums.items():
            mean = np.mean(total / count)
            text += (
                f" - {name}: {mean:{'.4f' if (abs(mean) if by_size else mean) > 1e-3 else '.4e'}}"
            )
        return text


def _duration(seconds: float, unit: str) -> str:
    if seconds >= 1 or seconds == 0:
        return f" {seconds:.0f}s/{unit}"
    return f" {seconds * 1e3:.0f}ms/{unit}" if seconds >= 1e-3 else f" {seconds * 1e6:.0f}us/{unit}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
    return f"{minutes}:{rest:02d}" if minutes else f"{rest}s"
