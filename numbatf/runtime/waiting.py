"""How a host op blocks, so that a timeout or the closing of its Session can end the wait."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numbatf.graph import errors

_PATIENCE = 5.0  # seconds


class _Run(threading.local):
    timeout_in_ms = 0


_run = _Run()


@contextmanager
def timeout(milliseconds: int) -> Iterator[None]:
    """Limits each wait of this thread, in place of its Session's limit, unless it is 0."""
    outer, _run.timeout_in_ms = _run.timeout_in_ms, milliseconds
    try:
        yield
    finally:
        _run.timeout_in_ms = outer


class Waits:
    """What the ops of one Session are waiting on."""

    def __init__(self) -> None:
        self.timeout_in_ms = 0
        self.is_cancelled = False
        self.conditions: list[threading.Condition] = []

    def cancel(self) -> None:
        """Ends every wait, now and from now on."""
        self.is_cancelled = True
        for condition in self.conditions.copy():
            with condition:
                condition.notify_all()


def wait(
    condition: threading.Condition,
    is_ready: Callable[[], Any],
    context: Any,
    when_slow: Callable[[Any], None] | None = None,
) -> None:
    """Blocks the op of `context` until `is_ready()`. The caller holds `condition`.

    Raises CancelledError or DeadlineExceededError. A long wait calls `when_slow(context)`, once.
    """
    waits: Waits = context.resources.waits
    limit = _run.timeout_in_ms if _run.timeout_in_ms > 0 else waits.timeout_in_ms
    start, allowed = time.monotonic(), limit / 1000 if limit > 0 else math.inf
    waits.conditions.append(condition)
    try:
        while not is_ready():
            passed = time.monotonic() - start
            if waits.is_cancelled:
                raise context.error("The Session was closed meanwhile", errors.CancelledError)
            if passed >= allowed:
                raise context.error(f"Timed out after {limit} ms", errors.DeadlineExceededError)
            if when_slow is not None and passed >= _PATIENCE:
                when_slow(context)
                when_slow = None
            left = (allowed if when_slow is None else min(allowed, _PATIENCE)) - passed
            condition.wait(None if left == math.inf else min(left, threading.TIMEOUT_MAX))
    finally:
        waits.conditions.remove(condition)
