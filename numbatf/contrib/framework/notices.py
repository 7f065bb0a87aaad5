"""Decorators that warn about a function's use."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from numbatf.support.logs import get_logger

__all__ = ["deprecated", "deprecated_arg_values", "deprecated_args", "experimental"]

Function = Callable[..., Any]


def _warning(text: str, once: bool, applies: Callable[[dict[str, Any]], bool]) -> Function:
    """A decorator that logs the function's name and `text` when `applies(arguments)`."""

    def decorate(function: Function) -> Function:
        warned = False

        @functools.wraps(function)
        def warning(*args: Any, **kwargs: Any) -> Any:
            nonlocal warned
            if not (once and warned):
                given = inspect.signature(function).bind(*args, **kwargs).arguments
                if applies(given | kwargs):
                    warned = True
                    get_logger().warning("%s %s", function.__qualname__, text)
            return function(*args, **kwargs)

        return warning

    return decorate


def _farewell(date: str | None, instructions: str) -> str:
    if date is not None and not re.fullmatch(r"\d{4}-\d\d-\d\d", date):
        raise ValueError(f"The date must be None or look like 2030-12-31, not {date!r}")
    if not instructions:
        raise ValueError("Give instructions that say what to use instead")
    return f"deprecated, and will go {f'after {date}' if date else 'later'}. {instructions}"


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> Function:
    """Warns when the function is called."""
    return _warning(f"is {_farewell(date, instructions)}", warn_once, lambda given: True)


def deprecated_args(
    date: str | None, instructions: str, *names: Any, warn_once: bool = True
) -> Function:
    """Warns when one of these arguments is given. A pair (name, value) allows that one value."""
    allowed: dict[str, Any] = dict(
        name if isinstance(name, tuple) else (name, object()) for name in names
    )
    return _warning(
        f"with {', '.join(allowed)} is {_farewell(date, instructions)}",
        warn_once,
        lambda given: any(given.get(name, value) is not value for name, value in allowed.items()),
    )


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **deprecated_kwargs: Any
) -> Function:
    """Warns when one of these arguments is given this value."""
    if not deprecated_kwargs:
        raise ValueError("Name an argument and its deprecated value")
    return _warning(
        f"with {deprecated_kwargs} is {_farewell(date, instructions)}",
        warn_once,
        lambda given: any(
            key in given and given[key] == old for key, old in deprecated_kwargs.items()
        ),
    )


def experimental(func: Function) -> Function:
    """Warns on each call that the function may change."""
    return _warning("is experimental, and may change or go.", False, lambda given: True)(func)
