"""Templates: functions that make their variables once and then share them."""

import functools
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph.scopes import GraphKeys
from numbatf.ops.scoping import scopes

__all__ = ["make_template"]


class Template:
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
            trainable = ops.get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
            count, is_repeat = len(trainable), self._was_called
            self._was_called = True
            try:
                result = self.func(*args, **kwargs)
            except Exception:
                self._was_called = is_repeat
                raise
        if is_repeat and trainable[count:]:
            raise ValueError(
                f"A later call of the template {self.name} made {trainable[count:]}. Only "
                "variables from tf.get_variable are shared, not those from tf.Variable."
            )
        return result

    @property
    def var_scope(self) -> scopes.VariableScope | None:
        return self.variable_scope

    @property
    def variable_scope_name(self) -> str | None:
        """The prefix of its variables' names, once it has a scope."""
        scope = self.variable_scope
        return scope and scope.name and scope.name.removesuffix("/") + "/"  # type: ignore[return-value]

    def _collected(self, key: str) -> list[Any]:
        return ops.get_collection(key, self.variable_scope_name) if self._was_called else []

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
