"""Namespaces that load their parts on first use, which keeps a program's start quick."""

import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def attach(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, for its submodules and the names in its `later`."""
    own = vars(sys.modules[package])

    def later() -> ModuleType | None:
        name = f"{package}.later"
        return importlib.import_module(name) if importlib.util.find_spec(name) else None

    def get(name: str) -> Any:
        if not name.startswith("_") and name.isidentifier():
            if importlib.util.find_spec(f"{package}.{name}") is not None:
                return importlib.import_module(f"{package}.{name}")
            found = getattr(later(), name, sys)
            # A star import also brings the submodules of what it imports from.
            if not isinstance(found, ModuleType):
                return own.setdefault(name, found)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    def names() -> list[str]:
        parts = [module.name for module in pkgutil.iter_modules(own["__path__"])]
        return sorted(
            {*own, *parts, *filter(lambda name: hasattr(sys.modules[package], name), dir(later()))}
        )

    return get, names
