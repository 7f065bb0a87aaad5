"""arg_scope: default keyword arguments for the calls made inside a block."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

__all__ = [
    "add_arg_scope",
    "arg_scope",
    "arg_scope_func_key",
    "arg_scoped_arguments",
    "current_arg_scope",
    "has_arg_scope",
]

Defaults = dict[str, dict[str, Any]]


class _Open(threading.local):
    def __init__(self) -> None:
        self.defaults: Defaults = {}


_open = _Open()


def current_arg_scope() -> Defaults:
    """The defaults in force, by function. `arg_scope` takes this, to bring them back later."""
    return _open.defaults


def arg_scope_func_key(op: Any) -> str:
    """What stands for a function in `current_arg_scope()`."""
    return getattr(op, "_key_op", str(op))


def has_arg_scope(func: Any) -> bool:
    """Whether `arg_scope` can set the function's defaults."""
    return hasattr(func, "_key_op")


def arg_scoped_arguments(func: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a decorated function's optional arguments."""
    _check(func)
    parameters = inspect.signature(func).parameters.values()
    return tuple(item.name for item in parameters if item.default is not item.empty)


def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function so that `arg_scope` can set its defaults."""
    key = arg_scope_func_key(func)

    @functools.wraps(func)
    def with_defaults(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **{**_open.defaults.get(key, {}), **kwargs})

    vars(with_defaults)["_key_op"] = key
    return with_defaults


@contextmanager
def arg_scope(list_ops_or_scope: Sequence[Any] | Defaults, **kwargs: Any) -> Iterator[Defaults]:
    """Inside, the listed functions get `kwargs` wherever a call does not give them.

    It yields all the defaults then in force. Given those in place of a list, it restores them.
    """
    outer = _open.defaults
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("arg_scope takes no further arguments with a scope that is reused")
        inner = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, list | tuple):
        keys = [arg_scope_func_key(_check(function)) for function in list_ops_or_scope]
        inner = outer | {key: outer.get(key, {}) | kwargs for key in keys}
    else:
        raise TypeError(
            f"arg_scope takes a list of functions or a scope, not {list_ops_or_scope!r}"
        )
    _open.defaults = inner
    try:
        yield inner
    finally:
        _open.defaults = outer


def _check(function: Any) -> Any:
    if not has_arg_scope(function):
        name = getattr(function, "__name__", repr(function))
        raise ValueError(f"{name} is not decorated with @add_arg_scope")
    return function
