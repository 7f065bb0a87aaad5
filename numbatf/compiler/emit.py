"""Gives each value its memory, and writes the fused groups to a tape."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from numbatf.compiler.accumulate import accumulate
from numbatf.compiler.blocking import block_rows
from numbatf.compiler.fuse import Group, before_checks, fuse, own_walk, reads, step_of
from numbatf.compiler.share import share
from numbatf.ir import values as nodes
from numbatf.ir.nested import Block, Branch, Nested, Sweep
from numbatf.ir.values import Check, Map, Put, Reduce, Take, Value
from numbatf.ir.views import holder, is_whole, layout, restride
from numbatf_kernels import debug
from numbatf_kernels.cpu import loops, matmul
from numbatf_kernels.cpu.sweep import Window, sweep
from numbatf_kernels.loop import Access, Instruction, Loop, Store
from numbatf_kernels.memory import Span, Strided
from numbatf_kernels.player import Program
from numbatf_kernels.tape import Tape


class Update(NamedTuple):
    """`new` must end up in `span`, where `old` is now."""

    span: Span
    old: Value | None
    new: Value


Failures = dict[int, tuple[Callable[..., Exception], list[Span]]]
"""For each step that can stop the tape, how to explain it and from what."""


def emit(
    tape: Tape,
    failures: Failures,
    inputs: Mapping[Value, Span],
    outputs: Sequence[Value],
    updates: Sequence[Update],
    effects: Sequence[Value],
    may_restart: bool = False,
) -> list[Span]:
    """Writes the steps of a block. Each output gets an arena buffer that nothing else has.

    If a failed check `may_restart` the block, no update is made until all the checks have passed.
    """
    roots = share([*map(_computed, outputs), *(update.new for update in updates), *effects])
    roots = accumulate(
        block_rows(roots) if debug.fuses else roots, {update.old for update in updates}
    )
    outputs = roots[: len(outputs)]
    updates = [
        own._replace(new=new) for own, new in zip(updates, roots[len(outputs) :], strict=False)
    ]
    emitter = _Emitter(tape, failures, inputs, updates)
    if may_restart:
        early = before_checks(roots)
        for value in [value for value in emitter.homes if step_of(value) in early]:
            del emitter.homes[value]
    emitter.write(roots)
    results, taken = [], {span.buffer for span in (*inputs.values(), *(u.span for u in updates))}
    for output in outputs:
        span = emitter.dense(output)
        if span.buffer in taken:
            span = tape.scratch(output.shape, output.dtype)
            loops.copy(tape, emitter.strided(output), loops.whole(span))
        taken.add(span.buffer)
        results.append(span)
    for span, _, new in updates:
        if emitter.dense(new).buffer is not span.buffer:
            loops.copy(tape, emitter.strided(new), loops.whole(span))
    return results


def _computed(value: Value) -> Value:
    """A value with a buffer of its own. A copy is made as early as it can be."""
    if is_whole(value) and isinstance(holder(value), Map | Take | Reduce | Put | nodes.Result):
        return value
    copy = Map("copy", value.dtype, [value])
    copy.serial, copy.origin = value.serial + 0.5, value.origin
    return copy


def written_over(value: Value) -> list[Value]:
    """The node that holds a value, then the one that it is best written over, and so on."""
    chain = [holder(value)]
    while True:
        node, base = chain[-1], None
        if isinstance(node, Put):
            base = node.inputs[0]
        elif isinstance(node, nodes.Result) and isinstance(nest := node.inputs[0], Nested):
            at = _start_of(nest, node.index)
            base = None if at is None else nest.inputs[at]
        elif isinstance(node, nodes.Result) and getattr(node.inputs[0], "updates", False):
            base = node.inputs[0].inputs[-1]
        if base is None or not is_whole(base):
            return chain
        chain.append(holder(base))


def _start_of(nest: Nested, number: int) -> int | None:
    """Which input one of the results of a branch or a loop is an update of."""
    if not isinstance(nest, Branch):
        return None if isinstance(nest, Sweep) else number
    for parameters, results, _ in nest.blocks:
        first = written_over(results[number])[-1]
        if first in parameters and is_whole(results[number]):
            return parameters.index(first)
    return None


def _row_parts(tape: Tape, block: Block) -> int:
    """Over how many threads a loop's products spread their rows."""
    operands = [
        (node.inputs[0], node.inputs[1].size)
        for node in nodes.ancestry(block.results)
        if isinstance(node, nodes.Call) and node.routine is matmul.matmul_packed
    ]
    counts = [(a.size // a.shape[-1], weights) for a, weights in operands]
    return max(
        (tape.parts_for(n * weights / 16, max(n // 8, 1)) for n, weights in counts), default=1
    )


def _program(block: Block, sums: Sequence[bool]) -> Program:
    """A sweep's block, whose exposed arrays are its parameters and then its rows of results."""
    tape = Tape(1)
    given = {x: tape.expose(tape.scratch(x.shape, x.dtype)) for x in block.parameters}
    totals = [y for y, is_sum in zip(block.results, sums, strict=True) if is_sum]
    olds = block.parameters[len(block.parameters) - len(totals) :]
    updates = [Update(given[old], old, new) for old, new in zip(olds, totals, strict=True)]
    rows = [y for y, is_sum in zip(block.results, sums, strict=True) if not is_sum]
    for span in emit(tape, {}, given, rows, updates, ()):
        tape.expose(span)
    return tape.finish()


class _Emitter:
    def __init__(
        self,
        tape: Tape,
        failures: Failures,
        inputs: Mapping[Value, Span],
        updates: Sequence[Update],
    ) -> None:
        self.tape, self.failures, self.spans = tape, failures, dict(inputs)
        self.foreign = {span.buffer for span in inputs.values()}
        # The values best computed straight into a variable, and what each variable now holds.
        self.homes = {holder(new): span for span, _, new in reversed(updates) if is_whole(new)}
        self.tenants = {update.span.buffer: update.old for update in updates}
        self.foreign |= set(self.tenants)
        for span, _, value in updates:
            for node in written_over(value) if is_whole(value) else ():
                self.homes.setdefault(node, span)
        self.last_use: dict[Value, float] = {}
        self.now = 0

    def write(self, roots: Sequence[Value]) -> None:
        groups = fuse(roots, self.homes)
        for now, group in enumerate(groups):
            self.last_use.update(
                (source, now) for node in group.members for source, _ in reads(node)
            )
        self.last_use.update(dict.fromkeys(map(holder, roots), math.inf))
        results: dict[Value, list[nodes.Result]] = {}
        for value in self.last_use:
            if isinstance(value, nodes.Result):
                results.setdefault(value.inputs[0], []).append(value)
        for self.now, group in enumerate(groups):
            node = group.members[-1]
            named = [*group.members, *results.get(node, ())]
            self.tape.context = ", ".join(
                list(dict.fromkeys(n.origin for n in named if n.origin))[-3:]
            )
            if group.is_loop:
                self._loop(group)
            else:
                spans = self._step(node, group, results.get(node, ()))
                self.spans.update((result, spans[result.index]) for result in results.get(node, ()))
        self.tape.context = ""

    def span(self, node: Value) -> Span:
        if node not in self.spans:
            is_fixed = isinstance(node, nodes.Constant)
            assert is_fixed or isinstance(node, nodes.Empty), (
                f"{node} is read before it is computed"
            )
            tape = self.tape
            self.spans[node] = (
                tape.fixed(node.fold()) if is_fixed else tape.scratch(node.shape, node.dtype)
            )
        return self.spans[node]

    def strided(self, value: Value) -> Strided:
        source, strides, start = layout(value)
        return Strided(self.span(source), value.shape, strides, start)

    def dense(self, value: Value) -> Span:
        source, _, start = layout(value)
        return self.span(source).reshape(value.shape, start)

    def _step(self, node: Value, group: Group, used: Sequence[Value]) -> list[Span]:
        tape = self.tape
        if isinstance(node, Sweep):
            return self._sweep(node)
        if isinstance(node, Nested):
            return (self._branch if isinstance(node, Branch) else self._repeat)(node, group)
        if isinstance(node, Check):
            flag, *evidence = map(self.dense, node.inputs)
            self.failures[len(tape.steps)] = node.explain, evidence
            tape.branch(flag, False, "check", evidence)
            return []
        assert isinstance(node, nodes.Call)
        inputs, results = node.inputs, [tape.scratch(*kind) for kind in node.results]
        if node.updates:
            inputs, results = inputs[:-1], [self._base(used[0], inputs[-1], group)]
        operands = map(self.strided if node.strided else self.dense, inputs)
        node.routine(tape, *operands, *results, *node.options)
        return results

    def _repeat(self, node: Nested, group: Group) -> list[Span]:
        tape, (block,) = self.tape, node.blocks
        state = [self._base(y, node.inputs[y.index], group) for y in node.outputs]
        given = [*state, *map(self.dense, node.inputs[len(state) :])]
        entry = tape.branch(state[0], False, "while", state)
        top, outer = len(tape.steps), tape.row_parts
        tape.row_parts = _row_parts(tape, block)
        self._block(block, given, state, block.parameters)
        tape.row_parts = outer
        tape.branch(state[0], True, "again", state).target = top
        entry.target = len(tape.steps)
        return state

    def _branch(self, node: Nested, group: Group) -> list[Span]:
        tape, given = self.tape, list(map(self.dense, node.inputs))
        spans: list[Span] = []
        olds: list[Value | None] = []
        for number, output in enumerate(node.outputs):
            at, parameters = _start_of(node, number), node.blocks[0].parameters
            is_free = at is not None and parameters[at] not in olds
            if at is not None and is_free and self._may_overwrite(output, node.inputs[at], group):
                spans.append(given[at].reshape(output.shape))
                olds.append(parameters[at])
            else:
                spans.append(tape.scratch(output.shape, output.dtype))
                olds.append(None)
        entry = tape.branch(given[0], False, "if", spans)
        self._block(node.blocks[0], given, spans, olds)
        leave = tape.branch(given[0], True, "else")
        entry.target = len(tape.steps)
        self._block(node.blocks[1], given, spans, olds)
        leave.target = len(tape.steps)
        return spans

    def _sweep(self, node: Sweep) -> list[Span]:
        tape, whole = self.tape, node.rows // node.height
        parts = min(tape.threads, whole)
        outputs = [tape.scratch(y.shape, y.dtype) for y in node.outputs]
        # Each thread has sums of its own, on cache lines of their own.
        shares = {
            at: tape.scratch((parts, y.size + 16), y.dtype)
            for at, y in enumerate(outputs)
            if node.sums[at]
        }
        for span in shares.values():
            loops.zero(tape, loops.whole(span))
        spans = [
            *map(self.dense, node.inputs),
            *(y for at, y in enumerate(outputs) if at not in shares),
        ]
        moves = [*node.by_rows, *[True] * (len(spans) - len(node.by_rows))]
        for block, first, count in zip(node.blocks, (0, whole), (whole, 1), strict=False):
            steps = [
                span.size // node.rows * node.height * by_rows
                for span, by_rows in zip(spans, moves, strict=True)
            ]
            windows = [
                Window(span.at(first * step), step * span.dtype.itemsize)
                for span, step in zip(spans, steps, strict=True)
            ]
            windows[len(node.inputs) : len(node.inputs)] = [
                Window(span.at(), 0, span.shape[1] * span.dtype.itemsize)
                for span in shares.values()
            ]
            sweep(tape, _program(block, node.sums), windows, count, min(parts, count))
        for at, span in shares.items():
            loops.run_loop(tape, loops.sum_rows(span, outputs[at], pitch=span.shape[1]))
        return outputs

    def _block(
        self,
        block: Block,
        given: Sequence[Span],
        spans: Sequence[Span],
        olds: Sequence[Value | None],
    ) -> None:
        updates = [
            Update(span, old, _computed(new))
            for span, old, new in zip(spans, olds, block.results, strict=False)
            if new is not old and not isinstance(new, nodes.Empty)
        ]
        inputs = dict(zip(block.parameters, given, strict=True))
        emit(self.tape, self.failures, inputs, [], updates, block.effects)

    def _loop(self, group: Group) -> None:
        loop, members = Loop(group.shape), set(group.members)
        numbers: dict[Value, int] = {}

        def access(span: Span | None, shape: nodes.Shape, strides: nodes.Shape, start: int) -> int:
            steps = restride(shape, strides, loop.shape)
            assert steps is not None
            return loop.access(Access(span, steps, start))

        def number(value: Value) -> int:
            source, strides, start = layout(value)
            key = source if is_whole(value) else value
            if key not in numbers:
                span = None if isinstance(source, nodes.Counter) else self.span(source)
                walk = access(span, value.shape, strides, start)
                name = "position" if span is None else "load"
                numbers[key] = loop.compute(Instruction(name, value.dtype, (), walk))
            return numbers[key]

        # Whether this loop reads each outside value only at its own index.
        in_step: dict[Value, bool] = {}
        for node in group.members:
            for source, only_here in reads(node):
                if source not in members:
                    in_step[source] = in_step.get(source, True) and only_here
        for node in group.members:
            if isinstance(node, Map):
                operands = tuple(map(number, node.inputs))
                numbers[node] = loop.compute(Instruction(node.name, node.dtype, operands))
            elif isinstance(node, Take):
                walk = access(self.span(node.inputs[0]), *own_walk(node), node.start)
                numbers[node] = loop.compute(
                    Instruction("load", node.dtype, (number(node.inputs[1]),), walk)
                )
            elif isinstance(node, Reduce):
                value = number(node.inputs[0])
                self.spans[node] = self.tape.scratch(node.shape, node.dtype)
                walk = access(self.spans[node], *own_walk(node), 0)
                loop.reduced = tuple(
                    at for at, step in enumerate(loop.accesses[walk].strides) if not step
                )
                loop.stores.append(Store(walk, value, node.name, reduces=True))
            elif isinstance(node, Put):
                value, *offset = map(number, node.inputs[1:])
                self.spans[node] = self._base(node, node.inputs[0], group)
                walk = access(self.spans[node], *own_walk(node), node.start)
                loop.stores.append(Store(walk, value, node.combine, False, *offset))
        for node in group.members:
            if isinstance(node, Map | Take) and self.last_use[node] > self.now:
                self.spans[node] = self._room(node, in_step)
                loop.stores.append(
                    Store(access(self.spans[node], (node.size,), (1,), 0), numbers[node])
                )
        loops.run_loop(self.tape, loop)

    def _home(self, node: Value, in_step: Mapping[Value, bool]) -> Span | None:
        """The variable that `node` is for, if what that holds is no longer needed."""
        home = self.homes.get(node)
        if home is None:
            return None
        tenant = self.tenants[home.buffer]
        last = -1 if tenant is None else self.last_use.get(tenant, -1)
        if last > self.now or (last == self.now and not in_step.get(tenant)):  # type: ignore[arg-type]
            return None
        self.tenants[home.buffer] = node
        return home.reshape(node.shape)

    def _room(self, node: Value, in_step: dict[Value, bool]) -> Span:
        """Where an elementwise result goes: over an input that dies here, if there is one."""
        home = self._home(node, in_step)
        if home is not None:
            return home
        for source, only_here in in_step.items():
            if (
                only_here
                and source.dtype.itemsize == node.dtype.itemsize
                and self._is_spent(source)
            ):
                in_step[source] = False
                return Span(self.spans[source].buffer, node.dtype, node.shape)
        return self.tape.scratch(node.shape, node.dtype)

    def _is_spent(self, source: Value) -> bool:
        buffer = self.span(source).buffer
        return self.last_use[source] == self.now and buffer.in_arena and buffer not in self.foreign

    def _may_overwrite(self, node: Value, base: Value, group: Group) -> bool:
        """Whether `node` can be made in the memory of `base`. If so it must be."""
        source, home = holder(base), self.homes.get(node)
        uses = sum(other is source for member in group.members for other, _ in reads(member))
        if not is_whole(base) or uses != 1 or isinstance(source, nodes.Counter):
            return False
        is_home = home is not None and self.tenants[home.buffer] is source
        return self._is_spent(source) or bool(is_home and self._home(node, {source: True}))

    def _base(self, node: Value, base: Value, group: Group) -> Span:
        """Memory that holds `base`, and that `node` may overwrite."""
        if self._may_overwrite(node, base, group):
            return self.dense(base)
        span = self._home(node, {}) or self.tape.scratch(node.shape, node.dtype)
        if not isinstance(base, nodes.Empty):
            loops.copy(self.tape, self.strided(base), loops.whole(span))
        return span
