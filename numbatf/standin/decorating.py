"""The helpers for decorators and signatures in tensorflow.python.util, which libraries import."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Function = Callable[..., Any]


class ArgSpec(NamedTuple):
    """A function's parameters, as Python 2 described them."""

    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    """The parameters of the function beneath any decorators."""
    return inspect.getfullargspec(obj if inspect.ismethod(obj) else inspect.unwrap(obj))


def getargspec(obj: Any) -> ArgSpec:
    """The same, in the older form."""
    return ArgSpec(*getfullargspec(obj)[:4])


def make_decorator(target: Function, decorator_func: Function, *notes: Any, **more: Any) -> Any:
    """Makes `decorator_func` pass for the `target` that it wraps. The rest only describes it."""
    return functools.update_wrapper(decorator_func, target)


def unwrap(maybe_tf_decorator: Any) -> tuple[list[Any], Any]:
    """The decorators around a function, from the outermost, and the function."""
    layers = [maybe_tf_decorator]
    while hasattr(layers[-1], "__wrapped__"):
        layers.append(layers[-1].__wrapped__)
    return layers[:-1], layers[-1]


def tf_export(*names: str, **options: Any) -> Function:
    """Marks a name for TensorFlow's own build, which changes nothing in a program."""
    return lambda exported: exported


def deprecated_argument_lookup(new_name: str, new_value: Any, old_name: str, old_value: Any) -> Any:
    """The value of an argument that has two names."""
    if old_value is not None and new_value is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{new_name}'")
    return new_value if old_value is None else old_value


def _documented(module_name: str, modules: Iterable[Any] | None) -> list[str]:
    texts = [module.__doc__ or "" for module in modules or [sys.modules[module_name]]]
    marked = {word[2:] for text in texts for word in text.split() if word.startswith("@@")}
    return sorted(marked & vars(sys.modules[module_name]).keys())


def make_all(module_name: str, doc_string_modules: Iterable[Any] | None = None) -> list[str]:
    """A module's names that its docstring lists as `@@name`."""
    return _documented(module_name, doc_string_modules)


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[Any] | None = None,
) -> None:
    """Deletes a module's other public names."""
    kept = {*_documented(module_name, doc_string_modules), *(allowed_exception_list or ())}
    own = vars(sys.modules[module_name])
    for name in [name for name in own if name not in kept and not name.startswith("_")]:
        del own[name]
