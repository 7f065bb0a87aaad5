"""A piece of a graph as plain data, which a client writes and a task builds again.

A task builds each op through its record, and so checks it as it would a program's.
"""

import functools
import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, errors
from numbatf.graph.bodies import CAPTURE, PARAMETER, Body, Conditional
from numbatf.graph.convert import REGISTRY
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.flow.conditionals import choose
from numbatf.ops.flow.loops import repeat

_ARGUMENTS = CAPTURE, PARAMETER
_FAMILIES = "later", "nn.later", "train.later"


@functools.cache
def allowed() -> frozenset[str]:
    """The types of op that a task runs for a client."""
    lines = Path(__file__).with_name("allowed.txt").read_text().splitlines()
    return frozenset(word for line in lines for word in line.partition("#")[0].split())


def inner_ops(op: Operation) -> list[Operation]:
    """The op, and all in its bodies."""
    bodies = op.attrs["nest"].bodies if op.definition.nests else ()
    return [op, *(x for body in bodies for each in body.get_operations() for x in inner_ops(each))]


def obstacle(op: Operation) -> Operation | None:
    """What keeps an op from running on another task: it, or an op in its bodies."""
    for each in inner_ops(op):
        is_opaque = any(x.dtype is dtypes.variant for x in (*each.inputs, *each.outputs))
        if is_opaque or (each.type not in allowed() and each.definition not in _ARGUMENTS):
            return each
    return None


class Writer:
    """`renamed` gives the tensor that stands for another. `arrays` collects the constants."""

    def __init__(self, renamed: Mapping[Tensor, Tensor]) -> None:
        self._renamed = renamed
        self.arrays: list[np.ndarray] = []

    def piece(
        self, members: Sequence[Operation], inputs: Sequence[Tensor], outputs: Sequence[Tensor]
    ) -> dict[str, Any]:
        known = {*inputs, *self._renamed, *(y for op in members for y in op.outputs)}
        # A cond or a loop may have inputs that this run does not need.
        idle = dict.fromkeys(x for op in members for x in op.inputs if x not in known)
        return {
            "inputs": [(x.name, *self._kind(x)) for x in inputs],
            "idle": [(x.name, *self._kind(x)) for x in idle],
            "nodes": list(map(self._node, members)),
            "outputs": self._names(outputs),
        }

    def _names(self, tensors: Iterable[Tensor]) -> list[str]:
        return [self._renamed.get(x, x).name for x in tensors]

    def _kind(self, tensor: Tensor) -> tuple[str, Any]:
        return tensor.dtype.base_dtype.name, tensor.sizes

    def _node(self, op: Operation) -> dict[str, Any]:
        node = {
            "name": op.name,
            "type": op.type,
            "inputs": self._names(op.inputs),
            "after": [other.name for other in op.control_inputs],
            "outputs": list(map(self._kind, op.outputs)),
        }
        if not op.definition.nests:
            attrs = {key: self._value(op.attrs[key]) for key in op.definition.attrs}
            return node | {"attrs": attrs, "alias": "_alias" in op.attrs, "in": op._container}
        nest = op.attrs["nest"]
        count = len(op.outputs) - len(nest._exported) - (not isinstance(nest, Conditional))
        bodies = [
            {
                "nodes": list(map(self._node, x.get_operations())),
                "gives": self._names(x.results[:count]),
            }
            for x in nest.bodies
        ]
        exported = [(nest.bodies.index(x.graph), x.name) for x in nest._exported]
        return node | {"bodies": bodies, "buffers": sorted(nest.buffers), "exported": exported}

    def _value(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(self._value, value))
        if isinstance(value, DType):
            return {"dtype": value.name}
        if isinstance(value, TensorShape):
            return {"shape": value.sizes}
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if isinstance(value, np.generic):
            return value.item()
        return int(value) if hasattr(value, "__index__") and type(value) is not bool else value


class Reader:
    """Builds a piece in a graph of its own: `inputs`, `targets` and `outputs`."""

    def __init__(self, piece: Mapping[str, Any], arrays: Sequence[np.ndarray]) -> None:
        self._arrays = arrays
        self._tensors: dict[str, Tensor] = {}
        self._ops: dict[str, Operation] = {}
        graph = Graph()
        graph.claim_names(self._checked(piece["nodes"]))
        with graph.as_default():
            for name, dtype, shape in [*piece["inputs"], *piece["idle"]]:
                self._tensors[name] = ops.placeholder(dtypes.as_dtype(dtype), shape)
            self.inputs = [self._tensors[name] for name, *_ in piece["inputs"]]
            self.targets = list(map(self._add, piece["nodes"]))
        self.outputs = [self._tensors[name] for name in piece["outputs"]]

    def _checked(self, nodes: Iterable[Any]) -> list[str]:
        """The nodes' names. Nothing is built unless all are allowed."""
        names = []
        for node in nodes:
            if node["type"] not in allowed() and node["type"] not in (x.name for x in _ARGUMENTS):
                text = f"A task does not run {node['type']} ops for a client"
                raise errors.PermissionDeniedError(None, None, text)
            inner = [
                name for body in node.get("bodies", ()) for name in self._checked(body["nodes"])
            ]
            names += [node["name"], *inner]
        return names

    def _add(self, node: Mapping[str, Any]) -> Operation:
        graph: Any = get_default_graph()
        inputs = [self._tensors[name] for name in node["inputs"]]
        waits = [self._ops[name] for name in node["after"] if name in self._ops]
        with ops.control_dependencies(waits):
            if node["type"] == PARAMETER.name:
                ((dtype, shape),) = node["outputs"]
                op = graph.parameter(dtypes.as_dtype(dtype), TensorShape(shape).sizes).op
            elif node["type"] == CAPTURE.name:
                op = graph.own(inputs[0]).op
            else:
                op = self._nest(node, inputs) if "bodies" in node else self._plain(node, inputs)
        self._ops[node["name"]] = op
        for at, (output, (_, shape)) in enumerate(zip(op.outputs, node["outputs"], strict=True)):
            # A tensor that the client feeds stays fed.
            self._tensors.setdefault(f"{node['name']}:{at}", output)
            if "bodies" not in node:
                output.set_shape(shape)
        return op

    def _plain(self, node: Mapping[str, Any], inputs: list[Tensor]) -> Operation:
        if node["type"] not in REGISTRY:
            for family in _FAMILIES:
                importlib.import_module(f"numbatf.{family}")
        definition, name = REGISTRY[node["type"]], node["name"]
        attrs = {key: self._value(value) for key, value in node["attrs"].items()}
        definition(*definition.grouped(inputs), name=f"{name}/", **attrs)
        op = get_default_graph()._operations[name]
        op._container = str(node["in"])
        if node["alias"] and op.type == "Identity":
            op.attrs["_alias"] = True
        return op

    def _nest(self, node: Mapping[str, Any], inputs: list[Tensor]) -> Operation:
        bodies = [Body(), Body()]
        for body, given in zip(bodies, node["bodies"], strict=True):
            with body.building():
                for inner in given["nodes"]:
                    self._add(inner)
                body.results = [self._tensors[name] for name in given["gives"]]
        if node["type"] == "If":
            choose(inputs[0], bodies, node["buffers"])
        else:
            repeat(bodies[0], bodies[1], inputs[: len(bodies[1].parameters)], node["buffers"])
        nest = bodies[0].nest
        assert nest is not None
        for at, name in node["exported"]:
            nest.export(bodies[at].own(self._tensors[name]))
        return nest.op

    def _value(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(map(self._value, value))
            case {"dtype": name}:
                return dtypes.as_dtype(name)
            case {"shape": sizes}:
                return TensorShape(sizes)
            case {"array": at}:
                return self._arrays[at]
        return value
