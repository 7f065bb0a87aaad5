"""Gives each value its memory: a variable's, that of an input which dies with it, or the arena."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numbatf.compiler.fuse import Group, reads
from numbatf.ir import values as nodes
from numbatf.ir.nested import Branch, Nested, Sweep
from numbatf.ir.values import Put, Value
from numbatf.ir.views import holder, is_whole, layout
from numbatf_kernels.cpu import loops
from numbatf_kernels.memory import Span, Strided
from numbatf_kernels.tape import Tape


class Update(NamedTuple):
    """`new` must end up in `span`, where `old` is now."""

    span: Span
    old: Value | None
    new: Value


def written_over(value: Value) -> list[Value]:
    """The node that holds a value, then the one that it is best written over, and so on."""
    chain = [holder(value)]
    while True:
        node, base = chain[-1], None
        if isinstance(node, Put):
            base = node.inputs[0]
        elif isinstance(node, nodes.Result) and isinstance(nest := node.inputs[0], Nested):
            at = start_of(nest, node.index)
            base = None if at is None else nest.inputs[at]
        elif isinstance(node, nodes.Result) and getattr(node.inputs[0], "updates", False):
            base = node.inputs[0].inputs[-1]
        if base is None or not is_whole(base):
            return chain
        chain.append(holder(base))


def start_of(nest: Nested, number: int) -> int | None:
    """Which input one of the results of a branch or a loop is an update of."""
    if not isinstance(nest, Branch):
        return None if isinstance(nest, Sweep) else number
    for parameters, results, _ in nest.blocks:
        first = written_over(results[number])[-1]
        if first in parameters and is_whole(results[number]):
            return parameters.index(first)
    return None


class Buffers:
    """Where the values of one block are, at the step `now`."""

    def __init__(self, tape: Tape, inputs: Mapping[Value, Span], updates: Sequence[Update]) -> None:
        self.tape, self.spans = tape, dict(inputs)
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

    def room(self, node: Value, in_step: dict[Value, bool]) -> Span:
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

    def may_overwrite(self, node: Value, base: Value, group: Group) -> bool:
        """Whether `node` can be made in the memory of `base`. If so it must be."""
        source, home = holder(base), self.homes.get(node)
        uses = sum(other is source for member in group.members for other, _ in reads(member))
        if not is_whole(base) or uses != 1 or isinstance(source, nodes.Counter):
            return False
        is_home = home is not None and self.tenants[home.buffer] is source
        return self._is_spent(source) or bool(is_home and self._home(node, {source: True}))

    def base(self, node: Value, base: Value, group: Group) -> Span:
        """Memory that holds `base`, and that `node` may overwrite."""
        if self.may_overwrite(node, base, group):
            return self.dense(base)
        span = self._home(node, {}) or self.tape.scratch(node.shape, node.dtype)
        if not isinstance(base, nodes.Empty):
            loops.copy(self.tape, self.strided(base), loops.whole(span))
        return span
