"""Nodes: the calls of layers on symbolic tensors, from which a functional model is made."""

from __future__ import annotations

from typing import Any, NamedTuple

from numbatf.graph import nest


class KerasHistory(NamedTuple):
    """Which output of which call of a layer a tensor is."""

    layer: Any
    node_index: int
    tensor_index: int


def shapes_of(tensors: Any) -> Any:
    """The shapes of a nest of tensors, as tuples."""

    def shape(x: Any) -> Any:
        known = hasattr(x, "shape") and x.shape.ndims is not None
        return tuple(x.shape.as_list()) if known else None

    return nest.map_structure(shape, tensors)


class Node:
    """One call of a layer. That of an InputLayer has no arguments."""

    def __init__(
        self, layer: Any, call_args: tuple[Any, ...], call_kwargs: dict[str, Any], outputs: Any
    ) -> None:
        # The program may go on to change the lists that it passed.
        self.call_args, self.call_kwargs = nest.map_structure(lambda x: x, (call_args, call_kwargs))
        self.layer = self.outbound_layer = layer
        self.outputs = self.output_tensors = nest.map_structure(lambda x: x, outputs)
        self.is_input = not call_args
        self.input_tensors = self.call_args[0] if call_args else outputs
        self.is_simple = (
            len(call_args) == 1
            and not call_kwargs
            and bool(self.keras_inputs)
            and not nest.is_nested(call_args[0])
        )
        """Whether the layer was called on one Keras tensor and nothing else."""
        self.output_ids = list(map(id, nest.flatten(outputs)))
        for at, tensor in enumerate(nest.flatten(outputs)):
            if hasattr(tensor, "dtype"):
                tensor._keras_history = KerasHistory(layer, len(layer._inbound_nodes), at)
        layer._inbound_nodes.append(self)
        for tensor in self.keras_inputs:
            tensor._keras_history.layer._outbound_nodes.append(self)

    @property
    def arguments(self) -> list[Any]:
        """The leaves of all the arguments."""
        return nest.flatten((self.call_args, self.call_kwargs))

    @property
    def keras_inputs(self) -> list[Any]:
        """The arguments that other nodes gave."""
        return [leaf for leaf in self.arguments if hasattr(leaf, "_keras_history")]

    @property
    def parent_nodes(self) -> list[Node]:
        return [node_of(tensor) for tensor in self.keras_inputs]

    @property
    def inbound_layers(self) -> Any:
        layers = [node.layer for node in self.parent_nodes]
        return layers[0] if len(layers) == 1 and not nest.is_nested(self.input_tensors) else layers

    @property
    def input_shapes(self) -> Any:
        return shapes_of(self.input_tensors)

    @property
    def output_shapes(self) -> Any:
        return shapes_of(self.outputs)


def node_of(tensor: Any) -> Node:
    """The node that gave a Keras tensor."""
    layer, index, _ = tensor._keras_history
    return layer._inbound_nodes[index]


class Connected:
    """What a layer can tell of its nodes."""

    name: str
    _inbound_nodes: list[Node]
    _outbound_nodes: list[Node]

    @property
    def inbound_nodes(self) -> list[Node]:
        return self._inbound_nodes

    @property
    def outbound_nodes(self) -> list[Node]:
        return self._outbound_nodes

    def _inbound_node(self, index: int) -> Node:
        if not self._inbound_nodes:
            raise AttributeError(
                f"Layer {self.name} has never been called on a symbolic input, so it has no "
                "input or output. Call it on a keras.Input, or give its model an input shape."
            )
        if index >= len(self._inbound_nodes):
            raise ValueError(f"Layer {self.name} has {len(self._inbound_nodes)} nodes: no {index}")
        return self._inbound_nodes[index]

    def get_input_at(self, node_index: int) -> Any:
        return _alone(self._inbound_node(node_index).input_tensors)

    def get_output_at(self, node_index: int) -> Any:
        return _alone(self._inbound_node(node_index).outputs)

    def get_input_shape_at(self, node_index: int) -> Any:
        return shapes_of(self.get_input_at(node_index))

    def get_output_shape_at(self, node_index: int) -> Any:
        return shapes_of(self.get_output_at(node_index))

    def get_input_mask_at(self, node_index: int) -> Any:
        return masks_of(self.get_input_at(node_index))

    def get_output_mask_at(self, node_index: int) -> Any:
        return masks_of(self.get_output_at(node_index))

    def _only_shape(self, shapes: list[Any], side: str) -> Any:
        if any(shape != shapes[0] for shape in shapes):
            raise AttributeError(
                f"Layer {self.name} was called with several {side} shapes. "
                f"Use get_{side}_shape_at(node_index)."
            )
        return shapes[0]

    @property
    def input(self) -> Any:
        """What the layer was first called on."""
        return self.get_input_at(0)

    @property
    def output(self) -> Any:
        """What the layer's first call gave."""
        return self.get_output_at(0)

    @property
    def input_shape(self) -> Any:
        count = len(self._inbound_nodes) or 1
        return self._only_shape([self.get_input_shape_at(at) for at in range(count)], "input")

    @property
    def output_shape(self) -> Any:
        count = len(self._inbound_nodes) or 1
        return self._only_shape([self.get_output_shape_at(at) for at in range(count)], "output")

    @property
    def input_mask(self) -> Any:
        return masks_of(self.input)

    @property
    def output_mask(self) -> Any:
        return masks_of(self.output)


def masks_of(tensors: Any) -> Any:
    """The mask of each tensor of a nest, or None where it has none."""
    return nest.map_structure(lambda x: getattr(x, "_keras_mask", None), tensors)


def _alone(tensors: Any) -> Any:
    return tensors[0] if isinstance(tensors, list) and len(tensors) == 1 else tensors
