"""The logger, and the functions that write to it."""

import collections
import functools
import logging
import sys
from collections.abc import Callable
from typing import Any

_calls: collections.Counter[tuple[str, int]] = collections.Counter()


@functools.cache
def get_logger() -> logging.Logger:
    """The logger, which is named "tensorflow" because programs configure it by that name."""
    logger = logging.getLogger("tensorflow")
    if not logging.getLogger().handlers and not logger.handlers:
        is_interactive = hasattr(sys, "ps1") or sys.flags.interactive
        handler = logging.StreamHandler(sys.stdout if is_interactive else sys.stderr)
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
        if is_interactive and not logger.level:
            logger.setLevel(logging.INFO)
    return logger


def get_verbosity() -> int:
    """The lowest level that is written."""
    return get_logger().getEffectiveLevel()


def set_verbosity(v: int | str) -> None:
    """Sets the lowest level that is written."""
    get_logger().setLevel(v)


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Writes `msg % args` at `level`."""
    get_logger().log(level, msg, *args, **{"stacklevel": 2, **kwargs})


def _at(level: int) -> Callable[..., None]:
    def write(msg: Any, *args: Any, **kwargs: Any) -> None:
        log(level, msg, *args, **{"stacklevel": 3, **kwargs})

    write.__doc__ = f"Writes `msg % args` at the level {logging.getLevelName(level)}."
    return write


debug, info, warning = _at(logging.DEBUG), _at(logging.INFO), _at(logging.WARNING)
error, fatal = _at(logging.ERROR), _at(logging.FATAL)


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    """Logs only if `condition` is true."""
    if condition:
        log(level, msg, *args, stacklevel=3)


def _earlier_calls() -> int:
    """How often the caller's own caller has come here from its present line."""
    frame = sys._getframe(2)
    line = frame.f_code.co_filename, frame.f_lineno
    _calls[line] += 1
    return _calls[line] - 1


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs the first call from a line of the program, and every nth after it."""
    if _earlier_calls() % n == 0:
        log(level, msg, *args, stacklevel=3)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs the first `n` calls from a line of the program."""
    if _earlier_calls() < n:
        log(level, msg, *args, stacklevel=3)


def flush() -> None:
    """Flushes the logger's handlers."""
    for handler in get_logger().handlers:
        handler.flush()
