"""Keras objects as plain data, and back.

A name in a config is looked up among the program's custom objects and Keras's own namespaces.
Nothing that a config names is ever imported or evaluated.
"""

from __future__ import annotations

import difflib
import functools
import importlib
import inspect
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph.concrete import Concrete
from numbatf.graph.dtypes import DType
from numbatf.graph.shapes import Dimension, TensorShape
from numbatf.keras.engine.state import in_graph_mode

__all__ = [
    "CustomObjectScope",
    "custom_object_scope",
    "deserialize_keras_object",
    "get_custom_objects",
    "get_registered_name",
    "get_registered_object",
    "register_keras_serializable",
    "serialize_keras_object",
]

_PACKAGE = "numbatf.keras"
_NAMESPACES = (
    "layers",
    "models",
    "initializers",
    "regularizers",
    "constraints",
    "activations",
    "losses",
    "metrics",
    "optimizers",
    "optimizers.schedules",
    "mixed_precision",
)
_custom_objects: dict[str, Any] = {}
_registered_names: dict[Any, str] = {}


class _Scopes(threading.local):
    objects: Mapping[str, Any] = {}
    legacy: bool | None = None
    lenient = False
    shared: dict[Any, Any] | None = None


_scopes = _Scopes()


class CustomObjectScope:
    """Inside it, configs may name the classes and functions of the given dicts."""

    def __init__(self, *args: Mapping[str, Any] | None) -> None:
        self.custom_objects = {key: item for given in args for key, item in (given or {}).items()}

    def __enter__(self) -> CustomObjectScope:
        self._outer = _scopes.objects
        _scopes.objects = {**self._outer, **self.custom_objects}
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.objects = self._outer


custom_object_scope = CustomObjectScope


@contextmanager
def legacy_format(legacy: bool | None = True) -> Iterator[None]:
    """Inside, objects are written as in .h5 files: a class name and a config, with no module."""
    outer, _scopes.legacy = _scopes.legacy, _is_legacy(legacy)
    try:
        yield
    finally:
        _scopes.legacy = outer


def _is_legacy(legacy: bool | None) -> bool:
    """`legacy`, or if that is None the format in force, which in TensorFlow 1 is the legacy one."""
    legacy = _scopes.legacy if legacy is None else legacy
    return in_graph_mode() if legacy is None else legacy


@contextmanager
def sharing(ids: Iterable[int] = ()) -> Iterator[None]:
    """Inside, the objects with these ids are numbered in configs, and each number is read once."""
    outer = _scopes.shared
    _scopes.shared = {key: at for at, key in enumerate(ids)} if outer is None else outer
    try:
        yield
    finally:
        _scopes.shared = outer


def get_custom_objects() -> dict[str, Any]:
    """The dict of the custom objects that every config may name. It may be changed."""
    return _custom_objects


def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Any:
    """A decorator that lets configs name a class or a function, as "package>name"."""

    def register(item: Any) -> Any:
        if inspect.isclass(item) and not hasattr(item, "get_config"):
            raise ValueError(f"Cannot register {item.__name__}: give it a get_config() method")
        _registered_names[item] = key = f"{package}>{name or item.__name__}"
        _custom_objects[key] = item
        return item

    return register


def get_registered_name(obj: Any) -> str:
    """The name that stands for a class or a function in configs."""
    return _registered_names.get(obj) or obj.__name__


def get_registered_object(name: str, custom_objects: Any = None, module_objects: Any = None) -> Any:
    """The class or function that has this name among the custom objects, or None."""
    for table in (_scopes.objects, _custom_objects, custom_objects, module_objects):
        if table and name in table:
            return table[name]
    return None


def is_built_in(item: Any) -> bool:
    """Whether a class or a function is one of Keras's own."""
    return (getattr(item, "__module__", None) or "").startswith(_PACKAGE + ".")


def _public_module(kind: type) -> str:
    if not is_built_in(kind):
        return kind.__module__
    parts = kind.__module__.split(".")[2:]
    if parts[0] == "engine":
        return getattr(kind, "_public_module", "keras.layers")
    inner = [part for part in parts[1:] if part in ("schedules", "legacy")]
    return ".".join(["keras", parts[0], *inner * (parts[0] == "optimizers")])


@contextmanager
def skipping_missing_configs() -> Iterator[None]:
    """Inside, an object that cannot give a config is written with None for one."""
    outer, _scopes.lenient = _scopes.lenient, True
    try:
        yield
    finally:
        _scopes.lenient = outer


def _config_of(obj: Any) -> Any:
    try:
        return obj.get_config()
    except NotImplementedError:
        if not _scopes.lenient:
            raise
        return None


def serialize_keras_object(obj: Any) -> Any:
    """Plain data for an object that has `get_config`, a function, or a nest of such things."""
    legacy = _is_legacy(None)
    if obj is None or isinstance(obj, bool | int | float | str):
        return obj
    if isinstance(obj, dict):
        return {key: serialize_keras_object(item) for key, item in obj.items()}
    if isinstance(obj, list | tuple):
        items = [serialize_keras_object(item) for item in obj]
        return items if isinstance(obj, list) else tuple(items)
    if hasattr(obj, "get_config") and not inspect.isclass(obj):
        kind, name = type(obj), get_registered_name(type(obj))
        with legacy_format(legacy):
            config = serialize_keras_object(_config_of(obj))
        shared = _scopes.shared or {}
        number = {"shared_object_id": shared[id(obj)]} if id(obj) in shared else {}
        if legacy:
            return {"class_name": name, "config": config} | number
        described = {
            "module": _public_module(kind),
            "class_name": kind.__name__,
            "config": config,
            "registered_name": None if is_built_in(kind) else name,
        } | number
        build_config: Any = getattr(obj, "get_build_config", dict)()
        return described | {"build_config": build_config} if build_config else described
    if callable(obj) and hasattr(obj, "__name__"):
        name = get_registered_name(obj)
        if legacy:
            return name
        return {
            "module": "builtins",
            "class_name": "function",
            "config": name,
            "registered_name": "function",
        }
    return plain(obj)


def plain(value: Any) -> Any:
    """A dtype, shape, array or constant tensor as JSON can hold it. Anything else is unchanged."""
    if isinstance(value, DType | np.dtype):
        return value.name
    if isinstance(value, TensorShape):
        return None if value.ndims is None else value.as_list()
    if isinstance(value, Dimension):
        return value.value
    if ops.is_tensor(value):
        known = value.numpy() if isinstance(value, Concrete) else ops.get_static_value(value)
        value = value if known is None else known
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _is_described(value: Any) -> bool:
    return isinstance(value, dict) and "class_name" in value and "config" in value


def untagged(value: Any) -> Any:
    """A config with the tuples and arrays that Keras 2.13 and later tag made whole again."""
    if type(value) in (list, tuple):
        return type(value)(map(untagged, value))
    if not isinstance(value, dict):
        return value
    tag = value.get("class_name")
    if tag == "__tuple__":
        return tuple(untagged(value.get("config", value.get("items"))))
    if tag in ("__numpy__", "__tensor__"):
        return np.array(value["config"]["value"], value["config"]["dtype"])
    return {key: untagged(item) for key, item in value.items()}


def _from_config(kind: Any, config: Any) -> Any:
    if not hasattr(kind, "from_config"):
        return kind(**config)
    if "custom_objects" in inspect.signature(kind.from_config).parameters:
        return kind.from_config(config, custom_objects={**_custom_objects, **_scopes.objects})
    return kind.from_config(config)


class Family:
    """The objects of one kind, such as losses: the public names of a namespace of tf.keras.

    `aliases` maps more names to those. With `caseless`, "adam" finds Adam.
    """

    def __init__(
        self,
        noun: str,
        *namespaces: str,
        aliases: Mapping[str, Any] | None = None,
        caseless: bool = False,
    ) -> None:
        self.noun, self.namespaces = noun, namespaces
        self.aliases, self.caseless = aliases or {}, caseless

    def _members(self, namespace: str) -> dict[str, Any]:
        module = importlib.import_module(f"{_PACKAGE}.{namespace}")
        found = {name: getattr(module, name) for name in dir(module) if not name.startswith("_")}
        return {name: item for name, item in found.items() if _may_be_named(name, item)}

    @functools.cache  # noqa: B019  (families last as long as the program)
    def _built_in(self, name: str) -> Any:
        name = self.aliases.get(name, name)
        if not isinstance(name, str):
            return name
        for namespace in self.namespaces:
            item = getattr(importlib.import_module(f"{_PACKAGE}.{namespace}"), name, None)
            if _may_be_named(name, item):
                return item
        for namespace in self.namespaces if self.caseless else ():
            for key, item in self._members(namespace).items():
                if key.lower() == name.lower():
                    return item
        return None

    def find(self, name: str, module_objects: Any = None) -> Any:
        """The class or function of this name. Custom objects come first."""
        found = get_registered_object(name, None, module_objects) or self._built_in(name)
        if found is None:
            names = [key for namespace in self.namespaces for key in self._members(namespace)]
            near = difflib.get_close_matches(name, [*names, *self.aliases], 1)
            raise ValueError(
                f"Unknown {self.noun}: '{name}'. "
                + (f"Did you mean '{near[0]}'? " if near else "")
                + f"If it is your own, pass it in `custom_objects={{'{name}': ...}}`, or decorate "
                "it with @keras.utils.register_keras_serializable()."
            )
        return found

    def serialize(self, obj: Any, use_legacy_format: bool = False) -> Any:
        """The object as plain data: a class name and a config, or a function's name."""
        with legacy_format(use_legacy_format or None):
            return serialize_keras_object(obj)

    def deserialize(
        self,
        config: Any,
        custom_objects: Any = None,
        use_legacy_format: bool = False,
        *,
        module_objects: Any = None,
    ) -> Any:
        """The object that a name or the result of `serialize` stands for, in either format."""
        with CustomObjectScope(custom_objects):
            if isinstance(config, str):
                found = self.find(config, module_objects)
                return found() if inspect.isclass(found) else found
            if config is None or callable(config):
                return config
            if not _is_described(config):
                raise ValueError(
                    f"The config of a {self.noun} needs a 'class_name' and a 'config': {config!r}"
                )
            name, inner = config["class_name"], config["config"]
            if name == "function":
                name = inner["function_name"] if isinstance(inner, dict) else inner
                return self.find(name, module_objects)
            kind = get_registered_object(config.get("registered_name") or name)
            kind = kind or self.find(name, module_objects)
            number = config.get("shared_object_id")
            made = {} if number is None or _scopes.shared is None else _scopes.shared
            if number not in made:
                made[number] = _from_config(kind, untagged(inner))
            return made[number]

    def get(self, identifier: Any) -> Any:
        """The object that `identifier` is, names or describes. A class is instantiated."""
        if isinstance(identifier, str | dict):
            return self.deserialize(identifier)
        if inspect.isclass(identifier):
            return identifier()
        if identifier is None or callable(identifier):
            return identifier
        raise ValueError(f"Could not interpret {self.noun} identifier: {identifier!r}")


def _may_be_named(name: str, item: Any) -> bool:
    """A config may name computations, but none of the functions that read configs or files."""
    if name.startswith(("_", "load_", "save_", "model_from", "clone_", "set_")):
        return False
    ours = (getattr(item, "__module__", None) or "").startswith("numbatf.")
    return callable(item) and ours and name not in ("get", "serialize", "deserialize", "Family")


def deserialize_keras_object(
    config: Any,
    custom_objects: Any = None,
    safe_mode: bool = True,
    *,
    module_objects: Any = None,
    printable_module_name: str = "object",
) -> Any:
    """The inverse of `serialize_keras_object`. It runs no stored code, whatever `safe_mode` is."""
    again: Callable[[Any], Any] = functools.partial(
        deserialize_keras_object, custom_objects=custom_objects, module_objects=module_objects
    )
    config = untagged(config)
    if type(config) in (list, tuple):
        return type(config)(map(again, config))
    if isinstance(config, dict) and not _is_described(config):
        return {key: again(item) for key, item in config.items()}
    if isinstance(config, str):
        found = get_registered_object(config, custom_objects, module_objects)
        if found is None and module_objects is None:
            return config
    elif not isinstance(config, dict):
        return config
    # Names such as MeanSquaredError are in two namespaces, and the module tells which is meant.
    hint = str(config.get("module")).partition(".")[2] if isinstance(config, dict) else ""
    first = [hint] if hint in (*_NAMESPACES, "optimizers.legacy") else []
    family = _any_family(printable_module_name, *first, *_NAMESPACES)
    return family.deserialize(config, custom_objects, module_objects=module_objects)


_any_family = functools.cache(Family)


@functools.cache
def _parameters(kind: type) -> tuple[str, ...]:
    named = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    found = inspect.signature(kind.__init__).parameters.values()  # type: ignore[misc]
    return tuple(item.name for item in found if item.kind in named)[1:]


def constructor_config(obj: Any, omit: Any = ()) -> dict[str, Any]:
    """A config with a key for each argument of the built-in constructor of `obj`.

    Each value is the attribute of that name, or else of that name after an underscore. A program's
    subclass gets the keys of its nearest built-in base, as it expects from `super().get_config()`.
    """
    config = {}
    for key in _parameters(next(filter(is_built_in, type(obj).__mro__))):
        if key not in omit:
            value = getattr(obj, key) if hasattr(obj, key) else getattr(obj, f"_{key}")
            named = key.endswith("activation") and is_built_in(value) and inspect.isfunction(value)
            config[key] = value.__name__ if named else serialize_keras_object(value)
    return config
