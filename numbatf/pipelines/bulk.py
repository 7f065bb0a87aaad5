"""Does the work of many runs of an enqueue at once.

A runner's op usually takes one element from a queue or a reader, reshapes and casts it, and
enqueues it. A run for each costs more than the training step that uses them all. So the ops
between the two ends are lifted to work on many elements, and those that cannot be, such as random
distortions, go into a compiled loop. If Python must run any of them, the runner does without.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.compiler.lower import RunContext
from numbatf.compiler.prune import prune
from numbatf.compiler.state import Cell
from numbatf.graph import dtypes, errors
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Operation, Tensor
from numbatf.pipelines import queue_ops, readers
from numbatf.pipelines.lifting import Unliftable, can_loop, lifted, looped
from numbatf.pipelines.stores import Element
from numbatf.runtime.plan import Frontier
from numbatf.runtime.stage import Machine

_MOST_BYTES = 1 << 22
_SMALL = 64  # elements, of a constant that may be a shape or an axis


def _variable_of(tensor: Tensor) -> Operation | None:
    op = tensor.op.inputs[0].op if "_alias" in tensor.op.attrs else tensor.op
    return op if op.type == "VariableV2" else None


def _is_steady(op: Operation) -> bool:
    """Whether an op on steady inputs gives the same in each run, as far as a runner can tell."""
    is_handle = bool(op.outputs) and op.outputs[0].dtype is dtypes.resource
    return not op.definition.stateful or op.type == "VariableV2" or is_handle


def _lift(op: Operation, rows: dict[Tensor, Tensor], shared: dict[Tensor, Tensor]) -> bool:
    """Adds the op's outputs to `rows`, if it can work on all the rows at once."""
    stacked = [tensor in rows for tensor in op.inputs]
    if op.control_inputs or not any(stacked) or not {*rows, *shared}.issuperset(op.inputs):
        return False
    try:
        found = lifted(op, [rows[x] if x in rows else shared[x] for x in op.inputs], stacked)
    except Unliftable:
        return False
    for old, new in zip(op.outputs, found, strict=True):
        new.set_shape(None if old.sizes is None else (None, *old.sizes))
        rows[old] = new
    return True


class Bulk:
    """A step that stands for up to `most` runs of `enqueue`. Raises Unliftable if there is none."""

    def __init__(self, session: Any, machine: Machine, enqueue: Any, most: int) -> None:
        if not isinstance(enqueue, Operation):
            raise Unliftable
        needed = prune([enqueue]).ops
        sources = [op for op in needed if op.definition in (queue_ops.DEQUEUE, readers.READ)]
        if enqueue.definition is not queue_ops.ENQUEUE or len(sources) != 1:
            raise Unliftable
        self._session, self._machine, self._enqueue, self._most = session, machine, enqueue, most
        self._source = source = sources[0]
        handles = [*source.inputs, enqueue.inputs[0]]
        if any(x.op.inputs for x in handles) or source.control_inputs:
            raise Unliftable
        if any(x.op.definition in (readers.WHOLE_FILE, readers.IDENTITY) for x in handles):
            raise Unliftable
        self._constants: dict[Tensor, ir.Value] = {}
        self._cells: dict[Tensor, Cell] = {}
        with Graph().as_default():
            try:
                self._frontier = self._planned(needed)
            except (errors.OpError, TypeError, ValueError):
                raise Unliftable from None  # any fault of the user's shows when the op runs alone
        *self._upstream, self._queue = session.run(handles)
        self._count = 1  # until the size of an element is known

    def _planned(self, needed: Sequence[Operation]) -> Frontier:
        rows: dict[Tensor, Tensor] = {}
        for tensor in self._source.outputs:
            # Records in a queue without shapes are scalars, or else are found out and run alone.
            shape = tensor.sizes or (() if tensor.dtype is dtypes.string else tensor.sizes)
            if shape is None or None in shape:
                raise Unliftable
            rows[tensor] = ops.placeholder(tensor.dtype, (None, *shape))
        live, components = list(rows.values()), self._enqueue.inputs[1:]
        shared: dict[Tensor, Tensor] = {}
        varying, left = {self._source}, []
        for op in needed:
            is_fixed = varying.isdisjoint([*(x.op for x in op.inputs), *op.control_inputs])
            if op in (self._source, self._enqueue) or (is_fixed and _is_steady(op)):
                continue
            fixed = [x for x in op.inputs if x.op not in varying and x not in shared]
            shared.update({x: self._shared(x) for x in fixed})
            varying.add(op)
            if not _lift(op, rows, shared):
                if not can_loop(op):
                    raise Unliftable
                left.append(op)
        if self._enqueue.control_inputs or any(x.op not in varying for x in components):
            raise Unliftable
        if wanted := [x for x in components if x not in rows]:
            rows.update(zip(wanted, looped(left, wanted, rows, shared), strict=True))
        fetches = [rows[tensor] for tensor in components]
        given = {*live, *self._constants, *self._cells}
        needs = prune(fetches, given)
        return Frontier(*needs, fetches, live, constants=self._constants, cells=self._cells)

    def _shared(self, tensor: Tensor) -> Tensor:
        """A stand-in for an input that is the same for every element."""
        dtype = tensor.dtype.base_dtype
        if (variable := _variable_of(tensor)) is not None:
            stand_in = ops.placeholder(dtype, tensor.sizes)
            self._cells[stand_in] = self._machine.get(variable, lambda: Cell(variable))
            return stand_in
        if any(op.definition.stateful for op in prune([tensor]).ops):
            raise Unliftable
        value = tensor.op.attrs["value"] if tensor.op.type == "Const" else self._session.run(tensor)
        value = np.asarray(value, dtype.storage)
        if value.size <= _SMALL:
            return ops.constant(value, dtype)
        stand_in = ops.placeholder(dtype, value.shape)
        self._constants[stand_in] = ir.constant(value)
        return stand_in

    def _take(self) -> Sequence[Element]:
        """One element, and as many more as are at hand."""
        context = RunContext(self._source, self._machine)
        if self._source.definition is readers.READ:
            cursor, names = self._upstream
            return cursor.read(names, self._count, context)
        queue = self._upstream[0]
        return queue.take(1, False, context) + queue.take_at_hand(self._count - 1)

    def _computed(self, elements: Sequence[Element]) -> list[np.ndarray] | None:
        live = self._frontier.live
        try:
            columns = zip(zip(*elements, strict=True), live, strict=True)
            arrays = [np.array(column, tensor.dtype.storage) for column, tensor in columns]
            for array, tensor in zip(arrays, live, strict=True):
                tensor.shape.assert_is_compatible_with(array.shape)
            if arrays[-1].dtype.hasobject and not set(map(type, arrays[-1].flat)) <= {bytes}:
                return None
            results = self._frontier.run(self._machine, arrays)
            self._queue.check(results, 1)
        except (errors.OpError, ValueError):
            return None
        size = sum(array[:1].nbytes for array in results) + sum(map(_length, elements[0]))
        self._count = max(1, min(self._most, 1 << (_MOST_BYTES // (size + 1)).bit_length() >> 1))
        return results

    def __call__(self) -> None:
        if not self._most or self._machine.waits.is_cancelled:
            return self._session.run(self._enqueue)
        try:
            elements, context = self._take(), RunContext(self._enqueue, self._machine)
        except errors.OpError as error:
            error.op = error.op or self._source
            raise
        except ValueError as error:
            raise errors.InvalidArgumentError(None, self._source, str(error)) from None
        while elements:
            count = 1 << len(elements).bit_length() >> 1  # so that there are few shapes to plan for
            piece, elements = elements[:count], elements[count:]
            if self._most and (results := self._computed(piece)) is not None:
                self._queue.enqueue_many(results, context)
                continue
            # Alone, the elements before a bad one get through, and its error names the user's op.
            self._most = 0
            for element in piece:
                self._session.run(
                    self._enqueue, dict(zip(self._source.outputs, element, strict=True))
                )


def _length(component: Any) -> int:
    return len(component) if isinstance(component, bytes) else component.nbytes
