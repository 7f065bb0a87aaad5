"""Calling a program's functions with those arguments that they ask for."""

import inspect
from collections.abc import Callable
from typing import Any


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that can be passed by name, but for those that a partial has bound."""
    bound = getattr(function, "keywords", None) or {}
    found = inspect.signature(function).parameters.values()
    named = (x for x in found if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY))
    return {item.name: item for item in named if item.name not in bound}


def check_parameters(function: Any, what: str, allowed: tuple[str, ...]) -> None:
    """Raises ValueError if a function needs an argument that it will not be given."""
    found = parameters_of(function)
    if others := [k for k, x in found.items() if k not in allowed and x.default is x.empty]:
        raise ValueError(f"{what} may take {', '.join(allowed)}, but it also takes {others}")


def call_with(function: Callable[..., Any], **offered: Any) -> Any:
    """Calls a function with those of the arguments that it names."""
    names = parameters_of(function)
    return function(**{key: value for key, value in offered.items() if key in names})


def positive(value: Any, name: str) -> Any:
    """A number of steps, which is None or above zero."""
    if value is not None and value <= 0:
        raise ValueError(f"Must specify {name} > 0, given: {value}")
    return value
