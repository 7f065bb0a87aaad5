"""Carries blocks of rows through the layers of a narrow net, forwards and back, while in cache.

With small weights and many rows, every step is bound by memory. But a row of each value depends
only on the same row of the others, apart from the sums over rows that the weights' gradients are.
"""

import collections
import graphlib
from collections.abc import Sequence

from numbatf import ir
from numbatf.ir import values as nodes
from numbatf.ir.nested import Block, Sweep
from numbatf.ir.values import Call, Input, Map, Put, Reduce, Result, Shape, Value, View, ancestry
from numbatf.ir.views import holder, layout
from numbatf_kernels.codegen import target
from numbatf_kernels.cpu import matmul

_MOST_WEIGHT_BYTES = 32 * 1024
_LEAST_PRODUCTS, _LEAST_BLOCKS = 4, 6
_LEAST_ROWS, _MOST_ROWS = 288, 1024  # in a block. With fewer, starting each step costs too much

Reads = dict[int, bool]
"""For each of a node's inputs, whether it is read by rows. If not, every block reads all of it."""


def block_rows(roots: Sequence[Value]) -> list[Value]:
    """Replaces each run of narrow layers under `roots` with a `Sweep`. Returns the new roots."""
    order = ancestry(roots)
    heights = collections.Counter(
        node.inputs[0].shape[0] for node in order if _is_narrow(node, node.inputs[1:2])
    )
    rows, products = max(heights.items(), key=lambda item: item[1] * item[0], default=(0, 0))
    if products < _LEAST_PRODUCTS or rows < _LEAST_BLOCKS * _LEAST_ROWS:
        return list(roots)
    swept = _Swept(order, rows)
    users: dict[Value, list[Value | None]] = collections.defaultdict(list)
    for node in order:
        for source in node.inputs:
            users[holder(source)] += [node] * (not isinstance(node, View))
    users.update((holder(root), [None]) for root in roots)
    replaced: dict[Value, Value] = {}
    for level in set(swept.levels.values()):
        members = [node for node in order if swept.levels.get(node) == level]
        inside = set(members)
        kept = [node for node in members if not inside.issuperset(users[node])]
        replaced.update(swept.sweep(members, kept))
    return _rewired(roots, replaced) if replaced else list(roots)


def _is_narrow(node: Value, weights: Sequence[Value]) -> bool:
    is_product = isinstance(node, Call) and node.routine is matmul.matmul
    return is_product and all(
        x.rank == 2 and x.size * x.dtype.itemsize <= _MOST_WEIGHT_BYTES for x in weights
    )


class _Swept:
    """Which nodes go by `rows`, and in which of several sweeps: one that needs a sum is later."""

    def __init__(self, order: Sequence[Value], rows: int) -> None:
        self.rows = rows
        self.levels: dict[Value, int] = {}
        self.reads: dict[Value, Reads] = {}
        self.sums: set[Value] = set()
        ready: dict[Value, int] = {}  # the first sweep that can read all of a value
        for node in order:
            reads = self._reads(node)
            level = 0
            for at, x in enumerate(map(holder, node.inputs)):
                goes_along = reads.get(at) and (x not in self.sums or isinstance(node, Result))
                level = max(level, self.levels.get(x, ready[x]) if goes_along else ready[x])
            ready[node] = level + bool(reads)
            if reads:
                self.levels[node], self.reads[node] = level, reads

    def _by_rows(self, shape: Shape, strides: Shape, start: int, source: Value) -> bool | None:
        """Whether a walk stays in each row of its source, or is the same for all. Else None."""
        if not shape or shape[0] % self.rows:
            return None
        if not strides[0]:
            return False
        own, width = (shape[0] // self.rows, *shape[1:]), source.size // self.rows
        reach = [(size - 1) * step for size, step in zip(own, strides, strict=True)]
        fits = min(reach) >= 0 and start + sum(reach) < width and own[0] * strides[0] == width
        is_stored = not isinstance(source, nodes.Counter)
        return True if fits and is_stored and not source.size % self.rows else None

    def _operands(self, values: Sequence[Value]) -> Reads:
        found = [self._by_rows(x.shape, *layout(x)[1:], holder(x)) for x in values]
        return {} if None in found else dict(enumerate(map(bool, found)))

    def _reads(self, node: Value) -> Reads:
        """Empty unless the node can be computed block by block."""
        reads: Reads = {}
        if isinstance(node, Map):
            reads = self._operands(node.inputs)
        elif isinstance(node, Reduce) and (0 not in node.axes or node.name == "add"):
            reads = self._operands(node.inputs)
            if reads and 0 in node.axes and node.size * node.dtype.itemsize > _MOST_WEIGHT_BYTES:
                return {}
            self.sums.update([node] * (0 in node.axes))
        elif isinstance(node, Put) and len(node.inputs) == 2:
            if self._by_rows(node.inputs[1].shape, node.strides, node.start, node):
                reads = self._operands(node.inputs)
        elif isinstance(node, Result) and node.inputs[0] in self.levels:
            self.sums.update([node] * (node.inputs[0] in self.sums))
            reads = {0: True}
        elif _is_narrow(node, node.inputs[1:]) and self._operands(node.inputs[:1]):
            reads = {**self._operands(node.inputs[:1]), 1: False}
        elif isinstance(node, Call) and _is_narrow(node, [ir.empty(*node.results[0])]):
            a, b = node.inputs
            reads = self._operands([ir.transpose(a, (1, 0)), b])
            self.sums.add(node)
        return reads

    def sweep(self, members: Sequence[Value], kept: Sequence[Value]) -> dict[Value, Value]:
        """What stands for each of the `kept` members. Nothing, if a sweep would not pay."""
        products = [node for node in members if isinstance(node, Result) and node not in self.sums]
        row_bytes = sum(node.size * node.dtype.itemsize for node in products) // self.rows
        if len(products) < _LEAST_PRODUCTS or row_bytes * self.rows < 4 * target.LEVEL2_BYTES:
            return {}
        height = min(target.LEVEL2_BYTES // row_bytes, self.rows // _LEAST_BLOCKS, _MOST_ROWS)
        height = max(height, _LEAST_ROWS) // 24 * 24  # whole tiles
        inside = set(members)
        sources = [
            (holder(x), self.reads[node][at])
            for node in members
            for at, x in enumerate(node.inputs)
            if holder(x) not in inside and not isinstance(holder(x), nodes.Empty | nodes.Counter)
        ]
        inputs = list(dict.fromkeys(sources))
        blocks = [
            self._block(members, kept, inputs, own) for own in (height, self.rows % height) if own
        ]
        sums = [node in self.sums for node in kept]
        node = Sweep(inputs, blocks, kept, sums, self.rows, height)
        node.origin = members[-1].origin
        return dict(zip(kept, node.outputs, strict=True))

    def _block(
        self,
        members: Sequence[Value],
        kept: Sequence[Value],
        inputs: Sequence[tuple[Value, bool]],
        height: int,
    ) -> Block:
        """The members again, on `height` rows. Its last parameters are the sums so far."""

        def cut(shape: Shape, axis: int = 0) -> Shape:
            return (*shape[:axis], shape[axis] // self.rows * height, *shape[axis + 1 :])

        given = {
            (x, by_rows): Input(x.dtype, (x.size // self.rows * height,) if by_rows else x.shape)
            for x, by_rows in inputs
        }
        totals = {node: Input(node.dtype, node.shape) for node in kept if node in self.sums}
        made: dict[Value, Value] = {}

        def operand(node: Value, at: int, axis: int | None = 0) -> Value:
            x = node.inputs[at]
            source, strides, start = layout(x)
            shape = x.shape if axis is None else cut(x.shape, axis)
            if isinstance(source, nodes.Empty):
                return ir.empty(shape, x.dtype)
            source = (
                made[source]
                if source in made
                else given.get((source, self.reads[node][at]), source)
            )
            return ir.view(source, shape, strides, start)

        for node in members:
            if isinstance(node, Result):
                made[node] = made[node.inputs[0]]
            elif isinstance(node, Call):
                axes = (1, 0) if node in self.sums else (0, None)
                made[node] = ir.matmul(operand(node, 0, axes[0]), operand(node, 1, axes[1]))
            elif isinstance(node, Reduce):
                made[node] = ir.reduce(node.name, operand(node, 0), node.axes, True)
            elif isinstance(node, Put):
                made[node] = Put(
                    [operand(node, 0), operand(node, 1)], node.strides, node.start, node.combine
                )
            elif isinstance(node, Map):
                made[node] = Map(
                    node.name, node.dtype, [operand(node, at) for at in self.reads[node]]
                )
        results = [totals[node] + made[node] if node in totals else made[node] for node in kept]
        return Block([*given.values(), *totals.values()], results, ())


def _rewired(roots: Sequence[Value], replaced: dict[Value, Value]) -> list[Value]:
    """Puts the replacements in, and renumbers the nodes so that each is younger than its inputs."""
    roots, seen = [replaced.get(root, root) for root in roots], set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            node.inputs = tuple(replaced.get(source, source) for source in node.inputs)
            pending += node.inputs
    for old, new in replaced.items():
        new.serial = new.inputs[0].serial = min(new.inputs[0].serial, old.serial)
    for node in graphlib.TopologicalSorter({node: node.inputs for node in seen}).static_order():
        node.serial = max([node.serial, *(source.serial + 1e-3 for source in node.inputs)])
    return roots
