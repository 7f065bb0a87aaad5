"""Branches and loops. Their blocks see nothing outside but their node's inputs."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from numbatf.ir import values as nodes
from numbatf.ir.values import Input, Result, Value, View, ancestry
from numbatf.ir.views import contiguous, holder

_EVERYWHERE = nodes.Constant, nodes.Counter, nodes.Empty


class Block(NamedTuple):
    """`parameters` stand for the node's inputs, one for one."""

    parameters: Sequence[Value]
    results: Sequence[Value]
    effects: Sequence[Value]


class Nested(Value):
    def __init__(self, inputs: Sequence[Value], blocks: Sequence[Block]) -> None:
        super().__init__(np.dtype(np.void), (), inputs)
        self.blocks, self.is_constant = blocks, False
        self.has_effects = any(block.effects for block in blocks)
        self.outputs = [
            Result(self, at, value.shape, value.dtype) for at, value in enumerate(blocks[0].results)
        ]


class Branch(Nested):
    """Runs the first block if its first input is true, and else the second."""


class Repeat(Nested):
    """Its first inputs are a state, which the block replaces while the state's first is true."""


class State(NamedTuple):
    """One part of a loop's state: at the start, and before and after a turn."""

    start: Value
    old: Value
    new: Value


def branch(pred: Value, sides: Sequence[Block], since: float) -> Branch:
    """Whatever was made after the serial `since` is computed only if its side is taken."""
    captured: dict[Value, Value] = {}
    closed = []
    for _, results, effects in sides:
        inside = {
            node
            for node in ancestry([*results, *effects], since)
            if node.serial > since and not node.is_constant and not isinstance(node, Input)
        }
        closed.append((_close(results, inside, captured), effects))
    parameters = [Input(pred.dtype, ()), *captured.values()]
    return Branch([pred, *captured], [Block(parameters, *side) for side in closed])


def varying(roots: Sequence[Value], olds: Collection[Value]) -> set[Value]:
    """What a loop must compute in each turn. All else is computed once, before it."""
    found = set(olds)
    for node in ancestry(roots, min(old.serial for old in olds)):
        if node.has_effects or not found.isdisjoint(node.inputs):
            found.add(node)
    return found


def repeat(states: Sequence[State], effects: Sequence[Value]) -> Repeat:
    starts, olds, news = zip(*states, strict=True)
    starts = tuple(contiguous(x) if isinstance(holder(x), nodes.Counter) else x for x in starts)
    captured: dict[Value, Value] = {}
    results = _close(news, varying([*news, *effects], olds), captured)
    return Repeat([*starts, *captured], [Block([*olds, *captured.values()], results, effects)])


def _close(
    results: Sequence[Value],
    inside: Collection[Value],
    captured: dict[Value, Value],
) -> list[Value]:
    """Gives the nodes inside a parameter in place of each value from outside."""

    def within(value: Value) -> Value:
        if isinstance(value, View):  # a new one, as the old may be used outside too
            view = View(value.shape, [within(value.inputs[0])], value.strides, value.start)
            view.serial = view.inputs[0].serial + 0.25
            return view
        if value in inside or isinstance(value, _EVERYWHERE):
            return value
        if value not in captured:
            captured[value] = Input(value.dtype, value.shape)
            captured[value].serial = -1  # older than all that now read it
        return captured[value]

    for node in sorted(inside, key=lambda node: node.serial):
        if not isinstance(node, View):
            node.inputs = tuple(map(within, node.inputs))
    return list(map(within, results))


class Sweep(Nested):
    """Runs its first block on each `height` of the `rows`, and a second on those left over.

    An input comes to a block whole, or if it goes `by_rows`, in part. An output is the blocks'
    results one after another, or if it is one of the `sums`, what they add up to.
    """

    def __init__(
        self,
        inputs: Sequence[tuple[Value, bool]],
        blocks: Sequence[Block],
        like: Sequence[Value],
        sums: Sequence[bool],
        rows: int,
        height: int,
    ) -> None:
        super().__init__([value for value, _ in inputs], blocks)
        self.by_rows, self.sums = [by_rows for _, by_rows in inputs], sums
        self.rows, self.height = rows, height
        self.outputs = [Result(self, at, x.shape, x.dtype) for at, x in enumerate(like)]
