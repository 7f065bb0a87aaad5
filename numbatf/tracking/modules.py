"""tf.Module: a named container of variables and of other modules."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

from numbatf.graph import nest
from numbatf.graph.scopes import name_scope
from numbatf.ops.variables import Variable
from numbatf.tracking.trackables import AutoTrackable

__all__ = ["Module"]

Path = tuple[Any, ...]
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


class Module(AutoTrackable):
    """A named container. It finds the variables and modules in its attributes, however nested."""

    _TF_MODULE_IGNORED_PROPERTIES: ClassVar[frozenset[str]] = frozenset(
        {"_self_children", "_self_deferred", "_self_slots"}
    )

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = _WORD_BREAK.sub("_", type(self).__name__).lower()
        elif not (name.isascii() and name.isidentifier()):
            raise ValueError(
                f"{name!r} is not a valid module name. Module names must be valid Python "
                "identifiers (e.g. a valid class name)."
            )
        self._name = name
        with name_scope(name) as scope:
            self._scope_name = scope

    @property
    def name(self) -> str:
        """The name given to the constructor, or else the class's name in snake case."""
        return self._name

    @property
    def name_scope(self) -> name_scope:
        """The name scope of this module, under the one that it was made in."""
        return name_scope(self._scope_name)

    @property
    def variables(self) -> Any:
        """This module's variables by attribute name, and then those of each submodule."""
        return tuple(self._flatten(predicate=lambda leaf: isinstance(leaf, Variable)))

    @property
    def trainable_variables(self) -> Any:
        """Those of `variables` that are trainable."""
        return tuple(self._flatten(predicate=lambda v: isinstance(v, Variable) and v.trainable))

    @property
    def non_trainable_variables(self) -> Any:
        """Those of `variables` that are not trainable."""
        return tuple(self._flatten(predicate=lambda v: isinstance(v, Variable) and not v.trainable))

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules in this one's attributes, and in theirs."""
        return tuple(self._flatten(predicate=lambda leaf: isinstance(leaf, Module)))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorates a method so that it runs in the module's name scope."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], bool] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
        expand_composites: bool = False,
    ) -> Iterator[Any]:
        """The leaves of the attributes that `predicate` accepts: once each, or once a path."""
        seen = {id(self)}

        def visit(module: Module, prefix: Path, above: tuple[int, ...]) -> Iterator[Any]:
            inner = []
            for key in sorted(vars(module), key=attribute_traversal_key):
                if key in module._TF_MODULE_IGNORED_PROPERTIES:
                    continue
                for path, leaf in _leaves(vars(module)[key], (*prefix, key), expand_composites):
                    if not with_path and id(leaf) in seen:
                        continue
                    seen.add(id(leaf))
                    if predicate is None or predicate(leaf):
                        yield (path, leaf) if with_path else leaf
                    if recursive and isinstance(leaf, Module) and id(module) not in above:
                        inner.append((leaf, path))
            for leaf, path in inner:
                yield from visit(leaf, path, (*above, id(module)))

        return visit(self, (), ())


def _leaves(value: Any, path: Path, expand_composites: bool) -> Iterator[tuple[Path, Any]]:
    children = nest._children(value, expand_composites)
    if children is None:
        yield path, value
        return
    keys = sorted(value) if isinstance(value, Mapping) else getattr(value, "_fields", None)
    for key, child in zip(keys or range(len(children)), children, strict=True):
        yield from _leaves(child, (*path, key), expand_composites)
