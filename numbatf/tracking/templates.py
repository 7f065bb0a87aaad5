"""Templates: functions that make their variables once and then share them."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.graph.scopes import GraphKeys
from numbatf.ops.scoping import scopes
from numbatf.ops.scoping.store import VariableStore
from numbatf.runtime import modes
from numbatf.tracking.trackables import Trackable

__all__ = ["make_template"]


class _Running(threading.local):
    template: "Template | None" = None


_running = _Running()


class Template(Trackable):
    """A function with a variable scope of its own, which reuses after the first call."""

    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Any = None,
    ) -> None:
        if name is None:
            raise ValueError("A template needs a name")
        self.name, self.func = name, func
        self.variable_scope: scopes.VariableScope | None = None
        self._unique_name, self._custom_getter, self._was_called = unique_name, custom_getter, False
        self._store: VariableStore | None = None
        self._is_repeat = False
        if create_scope_now:
            chosen = unique_name or scopes.unique_scope_name(name)
            with scopes.pure_variable_scope(chosen, custom_getter=custom_getter) as scope:
                self.variable_scope = scope

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.variable_scope is None:
            opening = scopes.variable_scope(
                self._unique_name, self.name, custom_getter=self._custom_getter
            )
        else:
            opening = scopes.variable_scope(self.variable_scope, reuse=self._was_called)
        with opening as scope:
            self.variable_scope = self.variable_scope or scope
            self._is_repeat, self._was_called = self._was_called, True
            try:
                with self._owning():
                    return self.func(*args, **kwargs)
            except Exception:
                self._was_called = self._is_repeat
                raise

    @contextmanager
    def _owning(self) -> Iterator[None]:
        """What is made inside becomes a child, under its name within the template's scope."""
        outer, _running.template = _running.template, self
        if outer is not None and not outer._is_repeat:
            outer._adopt(self, (self.variable_scope_name or "").removesuffix("/"))
        if self._store is None and modes.executing_eagerly_outside_functions():
            # There is no graph to keep the variables.
            self._store = (outer and outer._store) or VariableStore()
        try:
            with scopes.using_store(self._store), ops.variable_creator_scope(self._make):
                yield
        finally:
            _running.template = outer

    def _make(self, make: Callable[..., Any], **options: Any) -> Any:
        variable = make(**options)
        if self._is_repeat and variable.trainable:
            raise ValueError(
                f"A later call of the template {self.name} made {variable.name}. Only "
                "variables from tf.get_variable are shared, not those from tf.Variable."
            )
        if _running.template is self:
            self._adopt(variable, options.get("name") or "")
        return variable

    def _adopt(self, child: Any, name: str) -> None:
        prefix = self.variable_scope_name or ""
        if name.startswith(prefix) and name != prefix:
            self._track_trackable(child, name.removeprefix(prefix), overwrite=True)

    @property
    def var_scope(self) -> scopes.VariableScope | None:
        return self.variable_scope

    @property
    def variable_scope_name(self) -> str | None:
        """The prefix of its variables' names, once it has a scope."""
        scope = self.variable_scope
        return scope and scope.name and scope.name.removesuffix("/") + "/"  # type: ignore[return-value]

    def _collected(self, key: str) -> list[Any]:
        prefix = self.variable_scope_name or ""
        if self._store is None:
            return ops.get_collection(key, prefix) if self._was_called else []
        own = [x for name, x in sorted(self._store._vars.items()) if name.startswith(prefix)]
        kinds = {GraphKeys.GLOBAL_VARIABLES: (True, False), GraphKeys.TRAINABLE_VARIABLES: (True,)}
        return [variable for variable in own if variable.trainable in kinds.get(key, ())]

    @property
    def global_variables(self) -> list[Any]:
        return self._collected(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Any]:
        return self._collected(GraphKeys.LOCAL_VARIABLES)

    @property
    def trainable_variables(self) -> list[Any]:
        return self._collected(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[Any]:
        trainable = set(self.trainable_variables)
        return [variable for variable in self.global_variables if variable not in trainable]

    @property
    def variables(self) -> list[Any]:
        return self.global_variables + self.local_variables

    weights = variables
    trainable_weights, non_trainable_weights = trainable_variables, non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """Wraps `func_`, with `kwargs` bound, so that all calls share its `get_variable` variables.

    Its scope is named where it is first called, or with `create_scope_now_` here.
    """
    func = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, func, create_scope_now_, unique_name_, custom_getter_)
