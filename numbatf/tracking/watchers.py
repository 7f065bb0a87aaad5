"""Stand-ins for a list or a dict to which items are yet to be added that have saved values."""

from collections.abc import Callable
from typing import Any

from numbatf.tracking.trackables import Deferred, items_of

_COMMON = "contains delitem eq getitem iter len ne repr reversed setitem"
_SPECIAL: dict[type, str] = {
    list: f"{_COMMON} add ge gt iadd imul le lt mul rmul",
    dict: f"{_COMMON} ior or ror",
}


class Watcher:
    """Passes each call on to the program's container, so other references to it stay true."""

    _items: Any
    _length: int
    _self_deferred: Deferred

    def __new__(cls, items: Any = ()) -> Any:
        """What is built like a watcher, as `nest.map_structure` does, is a plain container."""
        return list(items) if issubclass(cls, list) else dict(items)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self._items), (self._items,)

    def _defer_restoration(self, name: str, restoration: Callable[[Any], Any]) -> None:
        self._self_deferred[name] = restoration

    def _settle(self) -> None:
        self._length = len(self._items)
        for name, item in items_of(self._items) if self._self_deferred else ():
            if name in self._self_deferred:
                kept = self._self_deferred.settle(name, item)
                self._items[int(name) if isinstance(self, list) else name] = kept


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: Watcher, *args: Any, **kwargs: Any) -> Any:
        # Items may have come through another reference.
        if self._length != len(self._items):
            self._settle()
        own = [item._items if isinstance(item, Watcher) and "__" in name else item for item in args]
        result = getattr(self._items, name)(*(args if name == "__setitem__" else own), **kwargs)
        if self._length != len(self._items) or name in ("__setitem__", "update"):
            self._settle()
        return self if result is self._items else result

    return method


def _watcher_of(kind: type, **methods: Any) -> type:
    names = [name for name in vars(kind) if name[0] != "_" and name != "fromkeys"]
    names += [f"__{name}__" for name in _SPECIAL[kind].split()]
    methods |= {name: _forwarded(name) for name in names}
    return type(f"{kind.__name__.title()}Wrapper", (Watcher, kind), methods)


_LIST = _watcher_of(list, __radd__=lambda self, other: other + self._items)
_DICT = _watcher_of(dict)


def watched(container: list[Any] | dict[Any, Any]) -> Watcher:
    """A watcher of `container`, or itself if it is one."""
    if isinstance(container, Watcher):
        return container
    watcher: Any = list.__new__(_LIST) if isinstance(container, list) else dict.__new__(_DICT)
    watcher._items, watcher._length, watcher._self_deferred = container, len(container), Deferred()
    return watcher


def swap(parent: Any, old: Any, new: Any) -> None:
    """Puts `new` wherever `parent` holds `old` directly."""
    if isinstance(parent, list):
        parent[:] = [new if item is old else item for item in parent]
    elif not isinstance(parent, tuple):
        own = getattr(parent, "__dict__", {})
        for table in [parent] if isinstance(parent, dict) else [own, own.get("_self_children", {})]:
            table.update({key: new for key, item in table.items() if item is old})
