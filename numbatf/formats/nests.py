"""If and While as nodes of numbatf's own, `_If` and `_While`, each with its bodies as GraphDefs."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf.formats import attributes, messages
from numbatf.graph import dtypes
from numbatf.graph.bodies import CAPTURE, PARAMETER, Body, Conditional, Nest, Repetition
from numbatf.graph.convert import REGISTRY
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Operation, Tensor

TYPES = {"_If": Conditional, "_While": Repetition}
ARGUMENTS = PARAMETER.name, CAPTURE.name
MOST_DEPTH = 32


def write(node: Any, op: Operation, graph_def: Callable[..., Any]) -> None:
    """Gives the NodeDef of an If or a While its type and attributes."""
    nest: Nest = op.attrs["nest"]
    values: dict[str, Any] = {
        "Tout": [y.dtype for y in op.outputs],
        "shapes": [y.shape for y in op.outputs],
        "buffers": sorted(nest.buffers),
        "leading": min(nest.slots.values(), default=len(op.inputs)),
    }
    for number, body in enumerate(nest.bodies):
        ops = sorted(body.get_operations(), key=lambda op: op._id)
        message = graph_def(ops, True)
        inner_nodes = {inner.name: inner for inner in message.node}
        for tensor in (*body.parameters, *body.captures.values()):
            inner = inner_nodes[tensor.op.name]
            inner.ClearField("input")
            inner.attr["T"].type = tensor.dtype.base_dtype.as_datatype_enum
            inner.attr["index"].i = nest.slots.get(tensor, -1)
        values[f"body_{number}"] = message.SerializeToString(deterministic=True)
        values[f"results_{number}"] = ["" if y is None else y.name for y in body.results]
    node.op = f"_{op.type}"
    for key, value in values.items():
        attributes.write(node.attr[key], op, key, value)


def read(node: Any, name: str, inputs: Sequence[Tensor], fill: Callable[..., Any]) -> Operation:
    """Adds the op. `fill(body, graph_def, argument)` imports a body, and finds its tensors."""

    def value(key: str) -> Any:
        return attributes.read(node.attr[key], key)

    def argument(body: Body, inner: Any) -> Tensor:
        if inner.op == PARAMETER.name:
            return body.parameter(dtypes.as_dtype(inner.attr["T"].type), None)
        if not 0 <= inner.attr["index"].i < len(inputs):
            raise ValueError(f"'{inner.name}' captures an input that the op does not have")
        return body.own(inputs[inner.attr["index"].i])

    bodies = [Body(), Body()]
    if _depth(bodies[0]) > MOST_DEPTH:
        raise ValueError(f"conds and loops are nested more than {MOST_DEPTH} deep")
    for number, body in enumerate(bodies):
        message = messages.GraphDef.FromString(node.attr[f"body_{number}"].s)
        with body.building():
            find = fill(body, message, argument)
        body.results = [find(text) if text else None for text in value(f"results_{number}")]
    outputs = [
        (kind, shape.sizes) for kind, shape in zip(value("Tout"), value("shapes"), strict=True)
    ]
    leading = inputs[: value("leading")]
    definition = REGISTRY[node.op[1:]]
    return TYPES[node.op](definition, f"{name}/", bodies, leading, outputs, value("buffers")).op


def _depth(graph: Graph) -> int:
    return 1 + _depth(graph.outer) if isinstance(graph, Body) else 0
