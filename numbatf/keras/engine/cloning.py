"""clone_model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numbatf.graph import nest
from numbatf.keras.engine.inputs import Input, input_like
from numbatf.keras.engine.layer import Layer
from numbatf.keras.engine.model import Model
from numbatf.keras.engine.network import Network
from numbatf.keras.engine.sequential import Sequential
from numbatf.keras.serialization import is_built_in

__all__ = ["clone_model"]


def _fresh(layer: Any) -> Any:
    """A layer like this one, with new weights."""
    config = layer.get_config()
    # The config only names these, and a program's own are known by no name.
    for key in config:
        held = vars(layer).get(key)
        is_own = callable(held) and not is_built_in(held) and not isinstance(held, Layer)
        if is_own and f"{key}_type" not in config:  # a Lambda finds its functions itself
            config[key] = held
    return type(layer).from_config(config)


def clone_model(
    model: Any, input_tensors: Any = None, clone_function: Callable[[Any], Any] | None = None
) -> Any:
    """A model of the same architecture with new weights. `clone_function` makes each layer."""
    if not isinstance(model, Model):
        raise ValueError(f"clone_model takes a Model, not {model!r}")
    clones: dict[int, Any] = {}
    if model._keras_network is None and not isinstance(model, Sequential):
        if clone_function is not None or input_tensors is not None:
            raise ValueError("A subclassed model is cloned from its config, with no other argument")
        return _fresh(model)

    def clone(layer: Any) -> Any:
        if id(layer) not in clones:
            nested = clone_function is None and isinstance(layer, Model) and layer._own_layers()
            make = clone_function or _fresh
            clones[id(layer)] = _rewired(layer, None, clone) if nested else make(layer)
        return clones[id(layer)]

    return _rewired(model, input_tensors, clone)


def _rewired(model: Any, input_tensors: Any, clone: Callable[[Any], Any]) -> Any:
    network = model._keras_network
    if input_tensors is not None:
        given = nest.flatten(input_tensors)
        given = [x if hasattr(x, "_keras_history") else Input(tensor=x) for x in given]
    else:
        given = list(map(input_like, model.inputs or (), model.input_names or ()))
    if network is None or isinstance(model, Sequential):
        twin: Any = Sequential([*given, *map(clone, model.layers)], model.name)
        vars(twin)["_is_inferred"] = model._is_inferred
        return twin
    inputs = nest.pack_sequence_as(network.nested_inputs, given)
    outputs, extras = network.run(given, clone)
    twin = Model(inputs, outputs, name=model.name)
    if extras:
        twin._adopt_network(Network(inputs, outputs, extras))
    return twin
