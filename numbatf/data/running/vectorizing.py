"""Rebuilds a function of one element as a function of many, which lie along a new first axis."""

from collections.abc import Sequence

from numbatf import ops
from numbatf.data.running import pictures
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.pipelines.lifting import Unliftable, copied, lifted
from numbatf.runtime.shortcuts import RESIZES


def _stacked_shape(x: Tensor) -> TensorShape:
    return TensorShape([None]).concatenate(x.shape)


class _Twin:
    def __init__(self, parameters: Sequence[Tensor], captures: Sequence[Tensor]) -> None:
        self._stacked = set(parameters)
        self._new = {x: ops.placeholder(x.dtype, _stacked_shape(x)) for x in parameters}
        self._new.update((x, ops.placeholder(x.dtype, x.shape)) for x in captures)
        self.arguments = list(self._new.values())
        self._count = ops.shape(self.arguments[0])[:1]
        self.loose: dict[Operation, None] = {}
        """The ops on a picture of any size, in order, that no resize has yet taken up."""

    def add(self, op: Operation) -> None:
        needs = [*op.control_inputs, *(x.op for x in op.inputs if x not in self._new)]
        if op.type in pictures.SOURCES or needs:
            if pictures.rule_of(op) is None or not all(x in self.loose for x in needs):
                raise Unliftable
            self.loose[op] = None
            if op.type not in RESIZES:
                return
            results = self._resized()
        else:
            results = self._lifted(op)
        listed = results if isinstance(results, list) else [results]
        for old, new in zip(op.outputs, listed, strict=True):
            new.set_shape(_stacked_shape(old) if old in self._stacked else old.shape)
            self._new[old] = new

    def _lifted(self, op: Operation) -> Tensor | list[Tensor]:
        if op.definition.stateful:
            raise Unliftable
        inputs, stacked = [self._new[x] for x in op.inputs], [x in self._stacked for x in op.inputs]
        if not any(stacked):
            return copied(op, inputs)
        if op.type == "Shape":
            return copied(op, inputs)[1:]
        joined = {"Pack": len(inputs), "ConcatV2": len(inputs) - 1}.get(op.type, 0)
        inputs[:joined], stacked[:joined] = map(self.rows, op.inputs[:joined]), [True] * joined
        self._stacked.update(op.outputs)
        return lifted(op, inputs, stacked)

    def _resized(self) -> Tensor:
        """The last loose op, which is a resize, and those that it needs, as one op on all rows."""
        needed = {next(reversed(self.loose))}
        for op in reversed(self.loose):
            if op in needed:
                needed.update(op.control_inputs, (x.op for x in op.inputs))
        steps = [op for op in self.loose if op in needed]
        self.loose = {op: None for op in self.loose if op not in needed}
        inputs = {x: x in self._stacked for op in steps for x in op.inputs if x in self._new}
        is_whole = all(x in inputs or x.op in steps for op in steps for x in op.inputs)
        if not (is_whole and any(inputs.values())):
            raise Unliftable
        self._stacked.update(steps[-1].outputs)
        return pictures.RESIZE_EACH([self._new[x] for x in inputs], way=pictures.Way(steps, inputs))

    def rows(self, x: Tensor) -> Tensor:
        """`x` for each element."""
        if (new := self._new.get(x)) is None:
            raise Unliftable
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
            for op in sorted(needed, key=lambda op: op._id):
                twin.add(op)
            return None if twin.loose else (twin.arguments, [twin.rows(y) for y in results])
        except (Unliftable, ValueError):  # shapes that only a run of one element would find wrong
            return None
