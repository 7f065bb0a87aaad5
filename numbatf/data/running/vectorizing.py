"""Rebuilds a function of one element as a function of many, which lie along a new first axis."""

from collections.abc import Sequence

from numbatf import ops
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.pipelines.lifting import Unliftable, copied, lifted


def _stacked_shape(x: Tensor) -> TensorShape:
    return TensorShape([None]).concatenate(x.shape)


class _Twin:
    def __init__(self, parameters: Sequence[Tensor], captures: Sequence[Tensor]) -> None:
        self._stacked = set(parameters)
        self._new = {x: ops.placeholder(x.dtype, _stacked_shape(x)) for x in parameters}
        self._new.update((x, ops.placeholder(x.dtype, x.shape)) for x in captures)
        self.arguments = list(self._new.values())
        self._count = ops.shape(self.arguments[0])[:1]

    def add(self, op: Operation) -> None:
        if op.definition.stateful or op.control_inputs:
            raise Unliftable
        inputs, stacked = [self._new[x] for x in op.inputs], [x in self._stacked for x in op.inputs]
        if not any(stacked):
            results = copied(op, inputs)
        elif op.type == "Shape":
            results = copied(op, inputs)[1:]
        else:
            joined = {"Pack": len(inputs), "ConcatV2": len(inputs) - 1}.get(op.type, 0)
            inputs[:joined], stacked[:joined] = map(self.rows, op.inputs[:joined]), [True] * joined
            results = lifted(op, inputs, stacked)
            self._stacked.update(op.outputs)
        listed = results if isinstance(results, list) else [results]
        for old, new in zip(op.outputs, listed, strict=True):
            new.set_shape(_stacked_shape(old) if old in self._stacked else old.shape)
            self._new[old] = new

    def rows(self, x: Tensor) -> Tensor:
        """`x` for each element."""
        new = self._new[x]
        if x in self._stacked:
            return new
        return ops.broadcast_to(new, ops.concat([self._count, ops.shape(new)], 0))


def on_rows(
    needed: Sequence[Operation],
    parameters: Sequence[Tensor],
    captures: Sequence[Tensor],
    results: Sequence[Tensor],
) -> tuple[list[Tensor], list[Tensor]] | None:
    """The twin's arguments and results, in a graph of its own. None if an op has no rule."""
    with Graph().as_default():
        try:
            twin = _Twin(parameters, captures)
            for op in needed:
                twin.add(op)
            return twin.arguments, [twin.rows(y) for y in results]
        except (Unliftable, ValueError):  # shapes that only a run of one element would find wrong
            return None
