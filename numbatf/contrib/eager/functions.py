"""The functions of tf.contrib.eager, where a gradient is a function of a function."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.eager import GradientTape
from numbatf.runtime.modes import enable_eager_execution, executing_eagerly
from numbatf.runtime.settings import Settings
from numbatf.support import command_line

__all__ = [
    "ASYNC",
    "DEVICE_PLACEMENT_EXPLICIT",
    "DEVICE_PLACEMENT_SILENT",
    "DEVICE_PLACEMENT_WARN",
    "SYNC",
    "Iterator",
    "get_optimizer_variables",
    "gradients_function",
    "implicit_gradients",
    "implicit_value_and_gradients",
    "list_devices",
    "num_gpus",
    "run",
    "value_and_gradients_function",
]

Function = Callable[..., Any]
DEVICE_PLACEMENT_EXPLICIT, DEVICE_PLACEMENT_WARN, DEVICE_PLACEMENT_SILENT = range(3)
SYNC, ASYNC = range(2)


def Iterator(dataset: Any) -> Any:
    """An iterator over a dataset's elements, which also has `next` and `get_next`."""
    if not executing_eagerly():
        raise RuntimeError("tfe.Iterator needs eager execution; use make_one_shot_iterator()")
    return iter(dataset)


def _result_of(f: Function, *args: Any, **kwargs: Any) -> Any:
    value = f(*args, **kwargs)
    if value is None:
        raise ValueError(f"Cannot differentiate {f!r}, which returns None")
    return value


def _only_gradients(both: Function) -> Function:
    return functools.wraps(both)(lambda *args, **kwargs: both(*args, **kwargs)[1])


def implicit_value_and_gradients(f: Function) -> Function:
    """A function that gives f's value, and (gradient, variable) for each variable that f used."""

    def both(*args: Any, **kwargs: Any) -> Any:
        with GradientTape() as tape:
            value = _result_of(f, *args, **kwargs)
        variables = tape.watched_variables()
        if not variables:
            raise ValueError("No trainable variables were accessed while the function ran")
        return value, list(zip(tape.gradient(value, variables), variables, strict=True))

    return both


def implicit_gradients(f: Function) -> Function:
    """A function that gives (gradient, variable) for each trainable variable that f used."""
    return _only_gradients(implicit_value_and_gradients(f))


def value_and_gradients_function(f: Function, params: Any = None) -> Function:
    """A function that gives f's value, and its gradients by the arguments that `params` names."""

    def both(*args: Any, dy: Any = None) -> Any:
        names, given = list(inspect.signature(f).parameters), list(args)
        wanted = range(len(args)) if params is None else params
        places = [names.index(key) if isinstance(key, str) else key for key in wanted]
        with GradientTape() as tape:
            for at in places:
                given[at] = ops.identity(given[at])  # one tensor may be given twice
                tape.watch(given[at])
            value = _result_of(f, *given)
        dy = None if dy is None else ops.convert_to_tensor(dy)
        return value, tape.gradient(value, [given[at] for at in places], dy)

    return both


def gradients_function(f: Function, params: Any = None) -> Function:
    """A function that gives f's gradients by its arguments, or by those that `params` names."""
    return _only_gradients(value_and_gradients_function(f, params))


def get_optimizer_variables(optimizer: Any) -> list[Any]:
    """An optimizer's own variables."""
    return optimizer.variables()


def list_devices() -> list[str]:
    """The names of the devices."""
    return [device.name for device in Settings().devices()]


def num_gpus() -> int:
    """How many of the devices are GPUs."""
    return sum(device.device_type == "GPU" for device in Settings().devices())


def run(main: Any = None, argv: Any = None) -> None:
    """`tf.app.run`, with eager execution."""
    enable_eager_execution()
    command_line.run(main, argv)
