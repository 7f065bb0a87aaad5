"""Writes the fused groups, calls, branches and loops of a block to a tape, of any device."""

import math
from collections.abc import Callable, Mapping, Sequence

from numbatf.compiler.accumulate import accumulate
from numbatf.compiler.blocking import block_rows
from numbatf.compiler.buffers import Buffers, Update, start_of
from numbatf.compiler.fuse import Group, before_checks, fuse, reads, step_of
from numbatf.compiler.looping import as_loop
from numbatf.compiler.share import share
from numbatf.ir import values as nodes
from numbatf.ir.nested import Block, Branch, Nested, Sweep
from numbatf.ir.values import Check, Map, Put, Reduce, Take, Value
from numbatf.ir.views import holder, is_whole
from numbatf_kernels import debug
from numbatf_kernels.cpu import loops, matmul
from numbatf_kernels.cpu.sweep import Window, sweep
from numbatf_kernels.memory import Span
from numbatf_kernels.player import Program
from numbatf_kernels.tape import Tape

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
    if debug.fuses and tape.is_cpu:
        roots = block_rows(roots)
    roots = accumulate(roots, {update.old for update in updates})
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


class _Emitter(Buffers):
    def __init__(
        self,
        tape: Tape,
        failures: Failures,
        inputs: Mapping[Value, Span],
        updates: Sequence[Update],
    ) -> None:
        super().__init__(tape, inputs, updates)
        self.failures = failures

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
                loops.run_loop(self.tape, as_loop(group, self))
            else:
                spans = self._step(node, group, results.get(node, ()))
                self.spans.update((result, spans[result.index]) for result in results.get(node, ()))
        self.tape.context = ""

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
            inputs, results = inputs[:-1], [self.base(used[0], inputs[-1], group)]
        operands = [self.strided(x) if node.strided else self.dense(x) for x in inputs]
        tape.apply(node.routine, operands, results, node.options)
        return results

    def _repeat(self, node: Nested, group: Group) -> list[Span]:
        tape, (block,) = self.tape, node.blocks
        state = [self.base(y, node.inputs[y.index], group) for y in node.outputs]
        given = [*state, *map(self.dense, node.inputs[len(state) :])]
        entry = tape.branch(state[0], False, "while", state)
        top, outer = len(tape.steps), tape.row_parts
        tape.row_parts = _row_parts(tape, block)
        self._block(block, given, state, block.parameters)
        tape.row_parts = outer
        tape.pause()
        tape.branch(state[0], True, "again", state).target = top
        entry.target = len(tape.steps)
        return state

    def _branch(self, node: Nested, group: Group) -> list[Span]:
        tape, given = self.tape, list(map(self.dense, node.inputs))
        spans: list[Span] = []
        olds: list[Value | None] = []
        for number, output in enumerate(node.outputs):
            at, parameters = start_of(node, number), node.blocks[0].parameters
            is_free = at is not None and parameters[at] not in olds
            if at is not None and is_free and self.may_overwrite(output, node.inputs[at], group):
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
