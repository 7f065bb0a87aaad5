"""Modules under TensorFlow's names that are views of numbatf's, and the finder that makes them."""

import builtins
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from numbatf.lazy import lacking, no_attribute
from numbatf.standin import installed_api
from numbatf.standin.places import ABSENT, Place, target

_KERAS_VERSIONS = {1: "2.2.4-tf", 2: "2.22.0"}


class View(ModuleType):
    """A package that takes each name from its Place when the name is first asked for."""

    __place__: Place

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            found = _special(self.__place__, name)
        elif isinstance(found := self.__place__.get(name), Place):
            found = importlib.import_module(f"{self.__name__}.{name}")
        if found is ABSENT:
            raise no_attribute(self, name)
        return vars(self).setdefault(name, found)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing `ops.arg_scope`, the module, must not hide `ops.arg_scope`, the function.
        is_import = isinstance(value, View) and value.__name__ == f"{self.__name__}.{name}"
        if not is_import or isinstance(self.__place__.get(name), Place):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *self.__place__.names()})


def _special(place: Place, name: str) -> Any:
    api = installed_api() or place.api
    if name == "__all__":
        return _starred(place)
    if name == "__version__" and place.path == "keras":
        return _KERAS_VERSIONS[api]
    if name in ("__version__", "__git_version__", "__compiler_version__") and not place.path:
        return target(f"~version.{name.strip('_').upper()}", api)
    return __file__ if name == "__file__" and place.path in ("", "keras") else ABSENT


def _starred(place: Place) -> list[str]:
    """What `import *` gives. Our inner modules and names such as `tuple` would do harm."""
    found = {name: place.get(name) for name in place.names()}
    names = [name for name, value in found.items() if value is not ABSENT]
    if place.path in ("", "keras"):
        return names
    values = [name for name in names if not isinstance(found[name], Place)]
    return [name for name in values or names if not hasattr(builtins, name)]


class Finder:
    """For `sys.meta_path`: makes a View of each root and of each module below it."""

    def __init__(self, roots: dict[str, Place]) -> None:
        self.roots = roots

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        place = self.roots.get(name)
        if place is None:
            if not name.startswith(tuple(f"{root}." for root in self.roots)):
                return None
            parent, _, last = name.rpartition(".")
            place = sys.modules[parent].__place__.child(last)
            if place is None:
                # With `name` set, `from ... import` would put its own message in place of this.
                raise ModuleNotFoundError(f"No module named {name!r}. {lacking(name)}", path=name)
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=place, is_package=True)

    def create_module(self, spec: ModuleSpec) -> View:
        view = View(spec.name, next((item.__doc__ for item in spec.loader_state.sources), None))
        view.__place__ = spec.loader_state
        return view

    def exec_module(self, view: ModuleType) -> None:
        """There is nothing to run."""


def mount(name: str) -> None:
    """Turns a module of ours, as it is imported, into the View of the same path of TensorFlow's."""
    sys.meta_path.insert(0, Finder({name: Place(1, name.removeprefix("numbatf."), None)}))
    del sys.modules[name]
    spec: Any = sys.meta_path[0].find_spec(name, None)
    sys.modules[name] = importlib.util.module_from_spec(spec)
