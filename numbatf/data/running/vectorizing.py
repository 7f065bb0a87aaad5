"""Rebuilds a function of one element as a function of many, which lie along a new first axis."""

import contextlib
from collections.abc import Sequence

from numbatf import ops
from numbatf.data.running import pictures
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.pipelines.lifting import Unliftable, can_loop, copied, lifted, looped
from numbatf.runtime.shortcuts import RESIZES


def _stacked_shape(x: Tensor) -> TensorShape:
    return TensorShape([None]).concatenate(x.shape)


def _ancestors(last: Sequence[Operation], among: Sequence[Operation]) -> list[Operation]:
    """Those of some ops, which are in order, that are or that lead to the `last`."""
    needed = set(last)
    for op in reversed(among):
        if op in needed:
            needed.update(op.control_inputs, (x.op for x in op.inputs))
    return [op for op in among if op in needed]


class _Twin:
    def __init__(self, parameters: Sequence[Tensor], captures: Sequence[Tensor]) -> None:
        self._stacked = set(parameters)
        self._new = {x: ops.placeholder(x.dtype, _stacked_shape(x)) for x in parameters}
        self._new.update((x, ops.placeholder(x.dtype, x.shape)) for x in captures)
        self.arguments = list(self._new.values())
        self._count = ops.shape(self.arguments[0])[:1]
        self._left: list[Operation] = []
        self.loose: dict[Operation, None] = {}
        """The ops on a picture of any size, in order, that no resize has yet taken up."""

    def add(self, op: Operation) -> None:
        needs = [*op.control_inputs, *(x.op for x in op.inputs if x not in self._new)]
        if op.type in pictures.SOURCES or any(x in self.loose for x in needs):
            if pictures.rule_of(op) is None or not all(x in self.loose for x in needs):
                raise Unliftable
            self.loose[op] = None
            if op.type in RESIZES:
                self._note(op, self._resized(), True)
            return
        if not (needs or op.definition.stateful):
            with contextlib.suppress(Unliftable):
                return self._note(op, *self._lifted(op))
        if not can_loop(op):
            raise Unliftable
        self._left.append(op)

    def _note(self, op: Operation, results: Tensor | list[Tensor], are_stacked: bool) -> None:
        listed = results if isinstance(results, list) else [results]
        self._stacked.update(op.outputs if are_stacked else ())
        for old, new in zip(op.outputs, listed, strict=True):
            new.set_shape(_stacked_shape(old) if are_stacked else old.shape)
            self._new[old] = new

    def _lifted(self, op: Operation) -> tuple[Tensor | list[Tensor], bool]:
        """The op's outputs, and whether they have a row for each element."""
        inputs, stacked = [self._new[x] for x in op.inputs], [x in self._stacked for x in op.inputs]
        if not any(stacked):
            return copied(op, inputs), False
        if op.type == "Shape":
            return copied(op, inputs)[1:], False
        joined = {"Pack": len(inputs), "ConcatV2": len(inputs) - 1}.get(op.type, 0)
        inputs[:joined], stacked[:joined] = map(self.rows, op.inputs[:joined]), [True] * joined
        return lifted(op, inputs, stacked), True

    def finish(self, results: Sequence[Tensor]) -> list[Tensor]:
        """The results for all the elements. The ops that are left go into a compiled loop."""
        wanted = list(dict.fromkeys(y for y in results if y not in self._new))
        needed = _ancestors([y.op for y in wanted], self._left)
        if self.loose or len(needed) < len(self._left):
            raise Unliftable
        if wanted:
            rows = {x: new for x, new in self._new.items() if x in self._stacked}
            shared = {x: new for x, new in self._new.items() if x not in self._stacked}
            self._new.update(zip(wanted, looped(needed, wanted, rows, shared), strict=True))
            self._stacked.update(wanted)
        return list(map(self.rows, results))

    def _resized(self) -> Tensor:
        """The last loose op, which is a resize, and those that it needs, as one op on all rows."""
        steps = _ancestors([next(reversed(self.loose))], list(self.loose))
        self.loose = {op: None for op in self.loose if op not in steps}
        inputs = {x: x in self._stacked for op in steps for x in op.inputs if x in self._new}
        is_whole = all(x in inputs or x.op in steps for op in steps for x in op.inputs)
        if not (is_whole and any(inputs.values())):
            raise Unliftable
        return pictures.RESIZE_EACH([self._new[x] for x in inputs], way=pictures.Way(steps, inputs))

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
            for op in sorted(needed, key=lambda op: op._id):
                twin.add(op)
            return twin.arguments, twin.finish(results)
        except (Unliftable, TypeError, ValueError):  # a run of one element will explain any fault
            return None
