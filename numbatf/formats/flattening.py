"""Writes ops as nodes, and an If or a While as TensorFlow 1's Switch, Merge, Enter and Exit.

TensorFlow's own If and While would not do, as their functions cannot take a reference variable.
`raising.frames` finds the bodies again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numbatf.formats import attributes, gates, initialized, repeats, row_functions
from numbatf.formats.raising.frames import ABSENT, BUFFER, TALLY
from numbatf.formats.raising.nodes import STANDS_FOR
from numbatf.graph import dtypes
from numbatf.graph.bodies import CAPTURE, PARAMETER, Body, Conditional, Repetition
from numbatf.graph.dtypes import DType
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir.rows import UNSHAPED

REWRITES: dict[str, Callable[[Operation, Any, Any, Any], None]] = {}
"""By type of op, what makes its node TensorFlow's, given the op, node, GraphDef and library."""


def input_name(tensor: Tensor) -> str:
    return tensor.name if tensor.value_index else tensor.op.name


@dataclass
class _Place:
    """A body. A node in it that has no inputs but `steady` ones must wait for the `pivot`."""

    pivot: str | None = None
    steady: set[str] = field(default_factory=set)


class NodeWriter:
    """What the writers of a graph and of a function share. `library` gets the functions called."""

    def __init__(self, library: Any) -> None:
        self._library = library
        self._taken: dict[str, int] = {}

    def _unique(self, name: str) -> str:
        found = name
        while found in self._taken:
            self._taken[name] += 1
            found = f"{name}_{self._taken[name]}"
        self._taken[found] = 0
        return found

    def _call(
        self, node: Any, op: Operation, inputs: list[DType], output: DType, attrs: Any
    ) -> None:
        """Makes the node of an op on rows the call of a function that does the same."""
        function = row_functions.function_def(node.op, inputs, attrs)
        if all(x.signature.name != function.signature.name for x in self._library.function):
            self._library.function.append(function)
        own = {f"{STANDS_FOR}_{key}": value for key, value in attrs.items()}
        set_attrs(node, op, {STANDS_FOR: node.op, "Tin": inputs, "Tout": [output], **own})
        node.op, node.attr["f"].func.name = "PartitionedCall", function.signature.name


class Writer(NodeWriter):
    def __init__(self, graph_def: Any, add_shapes: bool) -> None:
        super().__init__(graph_def.library)
        self._graph, self._add_shapes = graph_def, add_shapes
        self._steps: dict[Operation, list[Operation]] = {}
        self._gates: dict[Operation, str] = {}
        self._tensors: dict[Tensor, str] = {}
        self._ops: dict[Operation, str] = {}
        """The names of those ops and tensors that are not written under their own."""

    def write(self, ops: Sequence[Operation]) -> None:
        """Adds the nodes for the ops of a graph."""
        self._taken.update((op.name, 0) for op in ops)
        self._steps |= gates.steps(ops)
        for op in ops:
            self._op(op, op.name, _Place())

    def _name(self, tensor: Tensor) -> str:
        return self._tensors.get(tensor) or input_name(tensor)

    def _controls(self, op: Operation) -> list[str]:
        return sorted(f"^{self._ops.get(item, item.name)}" for item in op.control_inputs)

    def _node(self, place: _Place, op: Operation, name: str, kind: str, inputs: list[str]) -> Any:
        if place.pivot and all(item in place.steady or item[0] == "^" for item in inputs):
            inputs = [*inputs, f"^{place.pivot}"]
        return self._graph.node.add(name=name, op=kind, input=inputs, device=op.device)

    def _add(self, place: _Place, op: Operation, kind: str, *inputs: str, **attrs: Any) -> str:
        """Adds one of the nodes that an If or a While is written as."""
        node = self._node(place, op, self._unique(f"{op.name}/{kind}"), kind, list(inputs))
        set_attrs(node, op, attrs)
        return node.name

    def _gate(self, op: Operation, place: _Place) -> list[str]:
        """For an optimizer's update, a control input that is done when all its gradients are."""
        if op not in self._steps:
            return []
        first, *_ = updates = self._steps[op]
        if first not in self._gates:
            names = {self._name(x).partition(":")[0] for x in gates.awaited(updates)}
            self._gates[first] = self._add(place, op, "NoOp", *(f"^{x}" for x in sorted(names)))
        return [f"^{self._gates[first]}"]

    def _op(self, op: Operation, name: str, place: _Place) -> None:
        if op.definition.nests:
            nest = op.attrs["nest"]
            outputs = (self._if if isinstance(nest, Conditional) else self._while)(nest, place)
            self._tensors.update(zip(op.outputs, outputs, strict=True))
            # Only so that the outputs can be found by their names.
            node = self._node(place, op, name, "IdentityN" if outputs else "NoOp", outputs)
            set_attrs(node, op, {"T": [y.dtype for y in op.outputs]} if outputs else {})
        else:
            inputs = [*map(self._name, op.inputs), *self._controls(op), *self._gate(op, place)]
            node = self._node(place, op, name, op.type, inputs)
            if op.type in row_functions.FORMULAS:
                self._call(
                    node, op, [x.dtype.base_dtype for x in op.inputs], op.outputs[0].dtype, op.attrs
                )
            else:
                attributes.write_all(node, op)
            repeats.expand(op, node, self._graph)
        if op.type == initialized.TYPE:
            initialized.expand(node, self._graph)
        elif op.outputs and (self._add_shapes or STANDS_FOR in node.attr):
            set_attrs(node, op, {"_output_shapes": [tensor.shape for tensor in op.outputs]})
        if op.type in REWRITES:
            REWRITES[op.type](op, node, self._graph, self._library)

    def _body(self, body: Body, place: _Place, given: Iterable[tuple[Tensor, str]]) -> None:
        """Adds a body's ops. `given` has what stands for its parameters and captures."""
        for tensor, name in given:
            self._tensors[tensor], self._ops[tensor.op] = name, name.partition(":")[0]
        self._steps |= gates.steps(body.get_operations())
        for op in sorted(body.get_operations(), key=lambda op: op._id):
            if op.definition not in (PARAMETER, CAPTURE):
                name = self._ops[op] = self._unique(op.name)
                self._tensors.update((y, name + input_name(y)[len(op.name) :]) for y in op.outputs)
                self._op(op, name, place)

    def _empty(self, place: _Place, op: Operation, dtype: DType, shape: Any, mark: str) -> str:
        node = self._node(place, op, self._unique(f"{op.name}/Const"), "Const", [])
        set_attrs(node, op, {"dtype": dtype, "value": np.zeros(shape, np.int32), mark: True})
        node.attr["value"].tensor.dtype = dtype.as_datatype_enum
        return node.name

    def _if(self, nest: Conditional, place: _Place) -> list[str]:
        op = nest.op
        pred = self._name(op.inputs[0])
        if op.control_inputs or op.inputs[0].dtype._is_ref_dtype:
            pred = self._add(place, op, "Identity", pred, *self._controls(op), T=dtypes.bool)
        pivots = self._add(place, op, "Switch", pred, pred, T=dtypes.bool)
        switches = {
            x: self._add(place, op, _ref(x) + "Switch", self._name(x), pred, T=x.dtype.base_dtype)
            for x in op.inputs[1:]
        }
        sides = []
        for body, side in zip(nest.bodies, (":1", ""), strict=True):
            inner = _Place(self._add(_Place(), op, "Identity", pivots + side, T=dtypes.bool))
            self._body(body, inner, [(y, switches[x] + side) for x, y in body.captures.items()])
            sides.append([
                self._empty(inner, op, output.dtype, 0, ABSENT) if y is None else self._name(y)
                for y, output in zip(body.results, op.outputs, strict=True)
            ])  # fmt: skip
        return [
            self._merge(nest, y, [false, true])
            for y, true, false in zip(op.outputs, *sides, strict=True)
        ]

    def _merge(self, nest: Any, output: Tensor, inputs: Sequence[str], **attrs: Any) -> str:
        attrs["_output_shapes"] = [output.shape, TensorShape(())]
        attrs |= {BUFFER: True} if output.value_index in nest.buffers else {}
        return self._add(_Place(), nest.op, "Merge", *inputs, T=output.dtype, N=2, **attrs)

    def _while(self, nest: Repetition, place: _Place) -> list[str]:
        """Each output is a variable of the loop: the states, then the count and the histories."""
        op, (test, step), anywhere = nest.op, nest.bodies, _Place()
        count = len(step.parameters)
        is_pure = not any(x.definition.stateful for x in step.get_operations() if x.inputs)
        frame = {
            "frame_name": self._unique(f"{op.name}/frame"),
            "parallel_iterations": 10 if is_pure else 1,
        }

        def enter(name: str, like: Tensor, **attrs: Any) -> str:
            kind, dtype = _ref(like) + "Enter", like.dtype.base_dtype
            return self._add(place, op, kind, name, *self._controls(op), T=dtype, **frame, **attrs)

        entered = {x: enter(self._name(x), x, is_constant=True) for x in op.inputs[count:]}
        steady, merges, nodes = set(entered.values()), [], []
        marks: list[dict[str, Any]] = [
            {TALLY: True} if y.value_index >= count else {} for y in op.outputs
        ]
        for at, (y, mark) in enumerate(zip(op.outputs, marks, strict=True)):
            shape = () if at == count else (0, *UNSHAPED)
            start = (
                self._empty(place, op, y.dtype, shape, TALLY) if mark else self._name(op.inputs[at])
            )
            merges.append(self._merge(nest, y, [enter(start, y, **mark)], **mark))
            nodes.append(self._graph.node[-1])

        def fill(body: Body, pivot: str, states: Sequence[str]) -> _Place:
            inner = _Place(pivot, steady)
            captured = [(y, entered[x]) for x, y in body.captures.items()]
            self._body(body, inner, [*zip(body.parameters, states, strict=False), *captured])
            return inner

        going = self._add(
            fill(test, merges[count], merges), op, "LoopCond", self._name(test.results[0])
        )
        switches = [
            self._add(anywhere, op, "Switch", merge, going, T=y.dtype, **mark)
            for merge, y, mark in zip(merges, op.outputs, marks, strict=True)
        ]
        states, tally = [f"{switch}:1" for switch in switches], marks[count]
        turn = self._add(anywhere, op, "Identity", states[count], T=dtypes.int32, **tally)
        inner = fill(step, turn, states)
        news = list(map(self._name, step.results))
        one = self._add(
            inner, op, "Const", dtype=dtypes.int32, value=np.array(1, np.int32), **tally
        )
        news.insert(count, self._add(inner, op, "Add", turn, one, T=dtypes.int32, **tally))
        for at, y in enumerate(op.outputs[count + 1 :], count + 1):
            news[at] = self._add(inner, op, "_WriteRows", states[at], turn, news[at], **tally)
            kinds, attrs = [y.dtype, dtypes.int32, y.dtype], {"grows": True, "ragged": True}
            self._call(self._graph.node[-1], op, kinds, y.dtype, attrs)
        for node, new, y, mark in zip(nodes, news, op.outputs, marks, strict=True):
            node.input.append(self._add(inner, op, "NextIteration", new, T=y.dtype, **mark))
        return [
            self._add(anywhere, op, "Exit", switch, T=y.dtype, _output_shapes=[y.shape])
            for switch, y in zip(switches, op.outputs, strict=True)
        ]


def _ref(tensor: Tensor) -> str:
    return "Ref" if tensor.dtype._is_ref_dtype else ""


def set_attrs(node: Any, op: Any, attrs: dict[str, Any]) -> None:
    """Sets a NodeDef's attributes. `op`, which it is written for, may be None if they are plain."""
    for key, value in attrs.items():
        attributes.write(node.attr[key], op, key, value)
