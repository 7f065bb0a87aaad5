"""A network as plain data, in the layout of tf-keras's configs, and back."""

from __future__ import annotations

import collections
from typing import Any

from numbatf import ops
from numbatf.graph import nest
from numbatf.keras.engine.families import LAYERS
from numbatf.keras.engine.inputs import InputLayer
from numbatf.keras.engine.layer import call_spec
from numbatf.keras.engine.network import Network
from numbatf.keras.engine.nodes import Node, node_of
from numbatf.keras.engine.op_layers import AddLoss, AddMetric
from numbatf.keras.serialization import plain, untagged

_CONSTANT = "_CONSTANT_VALUE"


def _first_index(layer: Any) -> int:
    """The number of a layer's first call. A functional model counts its own making as call 0."""
    return int(getattr(layer, "_keras_network", None) is not None)


def _mapped(function: Any, structure: Any) -> Any:
    """As `map_structure`, but tuples become lists, as they do in JSON."""
    if isinstance(structure, dict):
        return {key: _mapped(function, item) for key, item in structure.items()}
    if isinstance(structure, list | tuple):
        return [_mapped(function, item) for item in structure]
    return function(structure)


def describe(network: Network) -> dict[str, Any]:
    """The "layers", "input_layers" and "output_layers" of a model's config."""
    kept = set(network.nodes)
    calls = {id(each): [n for n in each._inbound_nodes if n in kept] for each in network.layers}
    numbers = {n: at + _first_index(n.layer) for own in calls.values() for at, n in enumerate(own)}

    def reference(leaf: Any) -> Any:
        if not hasattr(leaf, "_keras_history"):
            return plain(leaf)
        tensor = network.source(leaf)
        layer, _, index = tensor._keras_history
        return [layer.name, numbers[node_of(tensor)], index]

    def call(node: Node) -> Any:
        first, *others = node.call_args
        named = dict(zip(call_spec(type(node.layer).call).positions, others, strict=False))
        kwargs = _mapped(reference, named | node.call_kwargs)

        def entry(leaf: Any) -> list[Any]:
            if hasattr(leaf, "_keras_history"):
                return [*reference(leaf), kwargs]
            return [_CONSTANT, -1, plain(leaf), kwargs]

        bare = nest.is_nested(first) or getattr(node.layer, "_keeps_structure", False)
        return _mapped(entry, first if bare else [first])

    def side(tensors: Any) -> Any:
        return _mapped(reference, tensors if nest.is_nested(tensors) else [tensors])

    layers = [
        LAYERS.serialize(layer)
        | {
            "name": layer.name,
            "inbound_nodes": [call(n) for n in calls[id(layer)] if not n.is_input],
        }
        for layer in network.layers
    ]
    return {
        "layers": layers,
        "input_layers": side(network.nested_inputs),
        "output_layers": side(network.nested_outputs),
    }


class _NotYetError(Exception):
    """A call needs the result of one that has not been made."""


class _Rebuilder:
    def __init__(self, config: dict[str, Any]) -> None:
        self.layers = {entry["name"]: LAYERS.deserialize(entry) for entry in config["layers"]}
        self.first = {name: _first_index(layer) for name, layer in self.layers.items()}
        self.results: dict[str, list[list[Any]]] = {
            name: [[layer.output]] if isinstance(layer, InputLayer) else []
            for name, layer in self.layers.items()
        }
        waiting = {e["name"]: collections.deque(e["inbound_nodes"]) for e in config["layers"]}
        while waiting := {name: calls for name, calls in waiting.items() if calls}:
            if not sum(self._advance(name, calls) for name, calls in waiting.items()):
                raise ValueError(f"The config's layers {list(waiting)} wait for missing inputs")

    def _advance(self, name: str, calls: collections.deque[Any]) -> int:
        """Makes a layer's calls, in order, as far as their inputs exist. Returns how many."""
        count = len(calls)
        try:
            while calls:
                args, kwargs = self._arguments(self.layers[name], untagged(calls[0]))
                self.results[name].append(nest.flatten(self.layers[name](*args, **kwargs)))
                calls.popleft()
        except _NotYetError:
            pass
        return count - len(calls)

    def _arguments(self, layer: Any, call: Any) -> tuple[Any, dict[str, Any]]:
        if isinstance(call, dict) and call.keys() == {"args", "kwargs"}:  # Keras 3
            return self.resolved(call["args"]), self.resolved(call["kwargs"])
        kwargs: dict[str, Any] = {}
        inputs = self.resolved(call, kwargs)
        keeps = getattr(layer, "_keeps_structure", False)
        alone = isinstance(inputs, list) and len(inputs) == 1 and ops.is_tensor(inputs[0])
        return [inputs[0] if alone and not keeps else inputs], self.resolved(kwargs)

    def resolved(self, data: Any, kwargs: dict[str, Any] | None = None) -> Any:
        """`data` with tensors for its references, whose keyword arguments go into `kwargs`."""
        if isinstance(data, dict):
            if data.get("class_name") == "__keras_tensor__":
                return self.resolved(data["config"]["keras_history"])
            return {key: self.resolved(item, kwargs) for key, item in data.items()}
        if not isinstance(data, list | tuple):
            return data
        if len(data) not in (3, 4) or not (isinstance(data[0], str) and isinstance(data[1], int)):
            return [self.resolved(item, kwargs) for item in data]
        name, call, index, *rest = data
        if kwargs is not None and rest:
            kwargs.update(rest[0])
        if name == _CONSTANT:
            return index
        call = max(call - self.first.get(name, 0), 0)
        if call >= len(self.results.get(name, ())):
            raise _NotYetError(name)
        return self.results[name][call][index]


def rebuild(config: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
    """The inputs, outputs and extras of a new network that `describe` would describe so."""
    made = _Rebuilder(config)
    extras = [
        result[0]
        for name, layer in made.layers.items()
        if isinstance(layer, AddLoss | AddMetric)
        for result in made.results[name]
    ]
    try:
        inputs, outputs = (made.resolved(config[key]) for key in ("input_layers", "output_layers"))
    except _NotYetError as error:
        raise ValueError(f"The config has no such result of layer {error}") from None
    return inputs, outputs, extras
