"""Objects with named children, which an object-based checkpoint matches by name.

Lists, tuples and dicts stay the very containers that the program made. They are looked into when
children are asked for, so changing one through any reference to it is seen.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numbatf.ops.variables import Variable

__all__ = [
    "AutoTrackable",
    "NoDependency",
    "Trackable",
    "children_of",
    "is_trackable",
    "untracked",
]

CONTAINERS = (list, tuple, dict)
ANY_NAME = object()
"""The key of a restoration that is for every child to come."""

Restoration = Callable[[Any], Any]
"""Gives saved values to a child made after the restore. Returns the object to keep as the child."""


class NoDependency:
    """`module.name = NoDependency(value)` sets the attribute and keeps it out of checkpoints."""

    def __init__(self, value: Any) -> None:
        self.value = value


def is_trackable(value: Any) -> bool:
    """Whether `value` is a variable, has children, or has state of its own, as a table does."""
    kind = type(value)
    return (
        isinstance(value, Variable)
        or hasattr(kind, "_trackable_children")
        or hasattr(kind, "_serialize_to_tensors")
    )


def is_function(value: Any) -> bool:
    """Whether `value` is a tf.function or a trace of one. Only a SavedModel has such children."""
    return hasattr(type(value), "get_concrete_function") or hasattr(type(value), "call_flat")


def children_of(value: Any) -> dict[Any, Any]:
    """The trackable objects and the containers that `value` holds directly, by name."""
    items: Iterable[tuple[Any, Any]]
    if hasattr(type(value), "_trackable_children"):
        items = value._trackable_children().items()
    else:
        items = items_of(value)
    return {key: item for key, item in items if isinstance(item, CONTAINERS) or is_trackable(item)}


def items_of(container: Any) -> list[tuple[Any, Any]]:
    """A container's items, named as in a checkpoint. Anything else has none."""
    if isinstance(container, dict):
        return list(container.items())
    if not isinstance(container, CONTAINERS):
        return []
    named = zip(getattr(container, "_fields", ()), container, strict=False)
    return [*named, *((str(index), item) for index, item in enumerate(container))]


class Trackable:
    """An object with named children. A subclass need not call `__init__`."""

    def _self_table(self, name: str) -> dict[Any, Any]:
        return vars(self).setdefault(name, {})

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """The children by name. An override may add ones that it works out when asked."""
        return dict(vars(self).get("_self_children", ()))

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """Makes `trackable` the child `name`, restores what waited for it, and returns it."""
        children = self._self_table("_self_children")
        if not overwrite and children.get(name, trackable) is not trackable:
            raise ValueError(f"{self!r} already has another child named {name!r}.")
        children[name] = self._handle_deferred_dependencies(name, trackable)
        return children[name]

    def _delete_tracking(self, name: str) -> None:
        vars(self).get("_self_children", {}).pop(name, None)

    def _defer_restoration(self, key: Any, restoration: Restoration) -> None:
        """Keeps `restoration` until the child `key` is made. The latest restore wins."""
        vars(self).setdefault("_self_deferred", Deferred())[key] = restoration

    def _handle_deferred_dependencies(self, name: Any, trackable: Any) -> Any:
        deferred = vars(self).get("_self_deferred")
        return deferred.settle(name, trackable) if deferred else trackable

    def _restore_new_children(self) -> None:
        """To be called when an override of `_trackable_children` would give more than before."""
        if vars(self).get("_self_deferred"):
            for name, child in self._trackable_children().items():
                self._handle_deferred_dependencies(name, child)

    def _slot_variables(self) -> list[tuple[Variable, str, Variable]]:
        """An optimizer's (variable, slot's name, slot). A slot is saved if its variable is."""
        return list(vars(self).get("_self_slots", {}).values())

    def _track_slot(self, variable: Variable, slot_name: str, slot: Variable) -> None:
        """Records a slot that an optimizer has made, and restores what waited for it."""
        key = (id(variable), slot_name)
        self._self_table("_self_slots")[key] = (variable, slot_name, slot)
        self._handle_deferred_dependencies(key, slot)


class Deferred(dict[Any, Restoration]):
    """Restorations that wait for children, by name. A copy of the owner starts with none."""

    def settle(self, name: Any, child: Any) -> Any:
        """Runs what waits for `name`, if anything does. Returns the object to keep as the child."""
        if isinstance(child, CONTAINERS) or is_trackable(child):
            restoration = self.pop(name, None) or self.get(ANY_NAME)
            return child if restoration is None else restoration(child)
        return child

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Deferred, ()


class AutoTrackable(Trackable):
    """An object whose attributes are its children, if they are trackable or are containers."""

    _self_setattr_tracking = True

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, NoDependency):
            self._delete_tracking(name)
            value = value.value
        elif self._self_setattr_tracking and not name.startswith("_self_"):
            if isinstance(value, CONTAINERS) or is_trackable(value) or is_function(value):
                value = self._track_trackable(value, name, overwrite=True)
            elif vars(self).get(name) is not None:
                self._delete_tracking(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self._delete_tracking(name)
        super().__delattr__(name)


@contextlib.contextmanager
def untracked(owner: AutoTrackable) -> Iterator[None]:
    """The attributes of `owner` that are set inside do not become its children."""
    before = owner._self_setattr_tracking
    vars(owner)["_self_setattr_tracking"] = False
    try:
        yield
    finally:
        vars(owner)["_self_setattr_tracking"] = before
