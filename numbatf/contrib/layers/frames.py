"""What contrib's layers with weights have in common: a scope, collections, and a last step."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from numbatf import nn, ops
from numbatf.contrib.framework.variables import model_variable
from numbatf.contrib.layers import utils
from numbatf.layers.base import collect_once
from numbatf.layers.component import parts_of


class Frame:
    """One call of a layer function. `arguments` are that call's, by name."""

    def __init__(self, scope: Any, arguments: Mapping[str, Any]) -> None:
        self.scope, self._arguments = scope, arguments

    def layer_options(self) -> dict[str, Any]:
        """What makes a class of tf.layers keep its weights in this call's scope."""
        trainable = self._arguments["trainable"]
        return {"name": self.scope.name, "trainable": trainable, "_scope": self.scope}

    def collections(self, role: str) -> Any:
        return utils.get_variable_collections(self._arguments["variables_collections"], role)

    def collect(self, role: str, *weights: Any) -> None:
        """Adds weights to the collections that the call asks for."""
        parts = [part for weight in weights if weight is not None for part in parts_of(weight)]
        for key in self.collections(role) or ():
            collect_once(key, parts)

    def weight(
        self,
        name: str,
        shape: Any,
        like: Any,
        initializer: Any,
        regularizer: Any = None,
        role: str = "",
    ) -> Any:
        """A model variable with the dtype of `like`."""
        return model_variable(
            name,
            shape=shape,
            dtype=like.dtype.base_dtype,
            initializer=initializer,
            regularizer=regularizer,
            trainable=self._arguments["trainable"],
            collections=self.collections(role or name),
        )

    @property
    def has_bias(self) -> bool:
        """A normalizer has an offset of its own."""
        given = self._arguments
        return given["normalizer_fn"] is None and given["biases_initializer"] is not None

    def add_bias(self, outputs: Any, size: int, data_format: str | None = None) -> Any:
        if not self.has_bias:
            return outputs
        settings = self._arguments["biases_initializer"], self._arguments["biases_regularizer"]
        return nn.bias_add(outputs, self.weight("biases", [size], outputs, *settings), data_format)

    def finish(self, outputs: Any) -> Any:
        """Normalizes, activates, and records the outputs."""
        given = self._arguments
        if given.get("normalizer_fn") is not None:
            outputs = given["normalizer_fn"](outputs, **(given["normalizer_params"] or {}))
        if given["activation_fn"] is not None:
            outputs = given["activation_fn"](outputs)
        return utils.collect_named_outputs(given["outputs_collections"], self.scope.name, outputs)


@contextmanager
def frame_of(
    arguments: Mapping[str, Any], default_name: str, names: Mapping[str, str] | None = None
) -> Iterator[Frame]:
    """Opens the variable scope of a call with these arguments.

    With `names`, all that `get_variable` makes inside is a model variable, renamed as it says.
    """
    with ops.variable_scope(
        arguments["scope"],
        default_name,
        [arguments["inputs"]],
        reuse=arguments["reuse"],
        custom_getter=None if names is None else _model_getter(names),
    ) as scope:
        yield Frame(scope, dict(arguments))


def _model_getter(names: Mapping[str, str]) -> Callable[..., Any]:
    def get(getter: Callable[..., Any], name: str, constraint: Any = None, **options: Any) -> Any:
        folder, slash, last = name.rpartition("/")
        for key in "reuse", "validate_shape":
            options.pop(key, None)
        if constraint is not None:
            getter = functools.partial(getter, constraint=constraint)
        return model_variable(
            folder + slash + names.get(last, last), custom_getter=getter, **options
        )

    return get
