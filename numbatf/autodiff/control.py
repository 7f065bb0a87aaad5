"""The gradients of If and While, each of which is an op of the same kind."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.autodiff.backprop import backpropagate, between, carries_gradient
from numbatf.graph import dtypes
from numbatf.graph.bodies import CAPTURE, Body, Conditional, Repetition
from numbatf.graph.convert import make_constant
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph, get_default_graph
from numbatf.graph.ordering import storage_of
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.flow import buffers
from numbatf.ops.flow.conditionals import choose
from numbatf.ops.flow.loops import repeat
from numbatf.ops.indexed_slices import IndexedSlices


class _Backward(Body):
    """The body that undoes `forward`. It gets what it needs of that through added outputs."""

    def __init__(self, forward: Body) -> None:
        super().__init__()
        self.forward = forward
        self.turn: Tensor | None = None  # of the forward loop, if it is one
        self._recalled: dict[Tensor, Tensor] = {}

    def sees(self, graph: Graph) -> bool:
        return graph is self.forward or super().sees(graph)

    def add_op(
        self,
        definition: Op,
        name: str,
        inputs: Sequence[Tensor],
        attrs: dict[str, Any],
        outputs: Iterable[tuple[DType, Shape]],
    ) -> Operation:
        if definition.shape_only and len(inputs) == 1 and inputs[0].graph is self.forward:
            # Made there, so that the shape is kept and not the tensor. A second gradient must find
            # the same op, or a tape would run the loop again, effects and all, to get its value.
            for op in inputs[0].consumers():
                is_same = op.definition is definition and op.attrs == attrs
                if is_same and op.graph is self.forward and not op.control_inputs:
                    return op
            with self.forward.building():
                return self.forward.add_op(definition, name, inputs, attrs, outputs)
        return super().add_op(definition, name, inputs, attrs, outputs)

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is not self.forward:
            return super().capture(tensor)
        if tensor not in self._recalled:
            with self.building():
                self._recalled[tensor] = self._recall(tensor)
        return self._recalled[tensor]

    def _recall(self, tensor: Tensor) -> Tensor:
        if tensor.op.definition is CAPTURE:
            return self.own(tensor.op.inputs[0])
        if tensor.op.type == "Const":
            return make_constant(tensor.op.attrs["value"], tensor.dtype, None)
        assert self.forward.nest is not None
        outside = getattr(tensor.op, "outer_read", None)
        if outside is not None:
            held, bodies = storage_of(tensor.op.inputs[0]), self.forward.nest.bodies
            if not any(held in body.order.written for body in bodies):
                return self.own(outside)
        kept = self.forward.nest.export(tensor)
        return self.own(kept) if self.turn is None else self.row_like(kept, tensor)

    def row_like(self, history: Tensor, like: Tensor) -> Tensor:
        row = buffers.READ(history, self.turn, ops.shape(like))
        row.set_shape(like.shape)
        return row


def input_gradients(op: Operation, given: Sequence[Any], needed: Sequence[bool]) -> list[Any]:
    """The gradients of the `needed` inputs of an If or a While, given those of its outputs."""
    nest = op.attrs["nest"]
    dense = {at: ops.convert_to_tensor(dy) for at, dy in enumerate(given) if dy is not None}
    captures = [inner for inner, at in nest.slots.items() if needed[at]]
    if isinstance(nest, Conditional):
        found = _through_branches(nest, dense, captures)
    else:
        found = _through_loop(nest, dense, captures, needed)
    return [found.get(at) for at in range(len(op.inputs))]


def _through_branches(
    nest: Conditional, given: dict[int, Tensor], captures: Sequence[Tensor]
) -> dict[int, Any]:
    bodies, sides = [_Backward(body) for body in nest.bodies], []
    for body in bodies:
        results, xs = body.forward.results, [x for x in captures if x.graph is body.forward]
        with body.building():
            ys = {at: results[at] for at in given if results[at] is not None}
            seeds = [
                buffers.fit_like(given[at], y) if at in nest.buffers else ops.identity(given[at])
                for at, y in ys.items()
            ]
            pairs = zip(xs, backpropagate(list(ys.values()), seeds, xs), strict=True)
            sides.append({nest.slots[x]: dx for x, dx in pairs if dx is not None})
    inputs, either = nest.op.inputs, {**sides[0], **sides[1]}
    # Slices differ in number from branch to branch, which would take a loop around us off the tape.
    sparse = {
        at
        for at, dx in either.items()
        if not get_default_graph().building_function
        and all(isinstance(side.get(at, dx), IndexedSlices) for side in sides)
    }
    for body, side in zip(bodies, sides, strict=True):
        with body.building():
            for at in either:
                x, dx = inputs[at], side.get(at)
                if at not in sparse:
                    body.results.append(
                        ops.zeros_like(x) if dx is None else ops.convert_to_tensor(dx)
                    )
                elif dx is None:
                    body.results += [x[:0], ops.zeros([0], dtypes.int64)]
                else:
                    body.results += [dx.values, ops.cast(dx.indices, dtypes.int64)]
    outputs = iter(choose(inputs[0], bodies, ()) if either else ())
    return {
        at: IndexedSlices(next(outputs), next(outputs), ops.shape(inputs[at]))
        if at in sparse
        else next(outputs)
        for at in either
    }


def _carried(
    step: Body, given: dict[int, Tensor], captures: Sequence[Tensor], needed: Sequence[bool]
) -> list[int]:
    """The parts of the state that lie between a needed input and an output with a gradient."""
    states = [at for at, state in enumerate(step.parameters) if carries_gradient(state)]
    count, active, grown = len(step.parameters), None, {at for at in states if needed[at]}
    while grown != active:
        active, xs = grown, [*captures, *(step.parameters[at] for at in grown)]
        reached = {*xs, *(y for op in between(xs, step.results) for y in op.outputs)}
        grown = active | {at for at in states if step.results[at] in reached}
    live, grown = None, active & given.keys()
    while grown != live:
        live = grown
        ys = [step.results[at - (at > count)] for at in {*live, *given}]
        reached = {*ys, *(x for op in between(xs, ys) for x in op.inputs)}
        grown = live | {at for at in active if step.parameters[at] in reached}
    return sorted(live)


def _through_loop(
    nest: Repetition, given: dict[int, Tensor], captures: Sequence[Tensor], needed: Sequence[bool]
) -> dict[int, Any]:
    op, forward = nest.op, nest.bodies[1]
    count, captures = len(forward.parameters), [x for x in captures if x.graph is forward]
    carried = _carried(forward, given, captures, needed)
    states = [forward.parameters[at] for at in carried]
    starts = [ops.constant(0)]
    starts += [given[at] if at in given else ops.zeros_like(op.outputs[at]) for at in carried]
    step, sums, slices = _Backward(forward), {}, {}
    with step.building():
        done = step.parameter(dtypes.int32, ())
        step.turn = nest.count - 1 - done
        ys = [forward.results[at] for at in carried]
        seeds = [ops.identity(step.parameter(state.dtype, state.sizes)) for state in states]
        for at in sorted(at for at in given if at > count):  # a gradient of a gradient
            ys.append(forward.results[at - 1])
            seeds.append(step.row_like(given[at], ys[-1]))
        found = backpropagate(ys, seeds, [*states, *captures])
        step.results = [done + 1] + [
            ops.zeros_like(state) if dx is None else ops.convert_to_tensor(dx)
            for state, dx in zip(states, found, strict=False)
        ]
        for x, dx in zip(captures, found[len(states) :], strict=True):
            if isinstance(dx, IndexedSlices):
                slices[nest.slots[x]] = (
                    step.own(dx.values),
                    step.own(dx.indices),
                    ops.size(dx.indices),
                )
            elif dx is not None:
                sums[nest.slots[x]] = len(step.results)
                step.results.append(step.parameter(x.dtype, x.sizes) + dx)
        slices = {at: [step.own(part) for part in parts] for at, parts in slices.items()}  # type: ignore[misc]
    starts += [ops.zeros_like(op.inputs[at]) for at in sums]
    test = Body()
    with test.building():
        done, *_ = [test.parameter(state.dtype, state.sizes) for state in step.parameters]
        test.results = [done < nest.count]
    in_place = [number for number, at in enumerate(carried, 1) if at in nest.buffers]
    loop = repeat(test, step, starts, [*in_place, *sums.values()])

    outputs = loop.op.outputs
    results: dict[int, Any] = {at: outputs[number] for at, number in sums.items()}
    for at, dx in zip(carried, outputs[1:], strict=False):
        results[at] = buffers.fit_like(dx, op.inputs[at]) if at in nest.buffers else dx
    for at, (values, indices, length) in slices.items():
        turns, no_shape = ops.range(loop.count), ops.zeros([0], dtypes.int32)
        lengths = buffers.READ(loop.export(length), turns, no_shape)
        whole = ops.shape(op.inputs[at])
        joined = [buffers.JOIN(loop.export(part), lengths) for part in (values, indices)]
        shape = ops.concat([ops.shape(joined[1])[:1], whole[1:]], 0)  # also when no turn was made
        results[at] = IndexedSlices(
            ops.reshape(joined[0], shape), ops.reshape(joined[1], [-1]), whole
        )
    return {at: dx for at, dx in results.items() if needed[at]}
