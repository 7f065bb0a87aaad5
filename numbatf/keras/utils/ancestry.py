"""Where a Keras tensor comes from."""

from typing import Any

from numbatf.keras.engine.nodes import node_of
from numbatf.keras.engine.op_layers import connect

__all__ = ["get_source_inputs"]


def get_source_inputs(tensor: Any, layer: Any = None, node_index: int | None = None) -> list[Any]:
    """The inputs that `tensor` is computed from, or that the given call of `layer` is."""
    connect(tensor)
    if layer is not None:
        start = layer.inbound_nodes[node_index or 0]
    elif hasattr(tensor, "_keras_history"):
        start = node_of(tensor)
    else:
        return [tensor]
    found, seen, pending = [], set(), [start]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            pending += node.parent_nodes[::-1]
            found += [] if node.parent_nodes else [node.outputs]
    return found
