"""Moves a loop's running totals of products out of it.

A recurrent net's weight gradient is a thin product in each turn, which is bound by reading and
writing the total. With both factors kept in histories it is one deep product after the loop.
"""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from numbatf import ir
from numbatf.ir import nested, rows
from numbatf.ir.nested import State
from numbatf.ir.values import Call, Input, Map, Reduce, Result, Value, ancestry
from numbatf.ir.views import is_whole
from numbatf_kernels.cpu import matmul

_DEEP = 256  # a product this deep runs at full speed


class Total(NamedTuple):
    """Each turn adds `left`, transposed, times `right`; or with no `left`, the sum of its rows."""

    left: Value | None
    right: Value

    @property
    def chunk(self) -> int:
        """How many turns make a deep product."""
        return -(-_DEEP // self.right.shape[0])

    @property
    def factors(self) -> list[Value]:
        return [self.right] if self.left is None else [self.left, self.right]


def find_totals(states: Mapping[int, State], others: Sequence[Value]) -> dict[int, Total]:
    """The states that only add up terms, and that nothing among the states or `others` reads."""
    if not states:
        return {}
    roots, olds = (
        [*(state.new for state in states.values()), *others],
        [s.old for s in states.values()],
    )
    inside = nested.varying(roots, olds)
    nodes = ancestry(roots, min(old.serial for old in olds))
    uses = collections.Counter([*roots, *(source for node in nodes for source in node.inputs)])
    products, sums = {}, {}
    for at, (_, old, new) in states.items():
        if not (isinstance(new, Map) and new.name == "add" and old in new.inputs):
            continue
        term = new.inputs[new.inputs[0] is old]
        source = ir.holder(term)
        if any(uses[value] != 1 for value in (old, new, term, source)) or not is_whole(term):
            continue
        call = source.inputs[0] if isinstance(source, Result) else None
        if isinstance(call, Call) and call.routine is matmul.matmul and source.rank == 2:
            a, b = call.inputs
            if 2 * b.shape[0] <= _DEEP and a in inside and b in inside:
                products[at] = Total(ir.transpose(a, (1, 0)), b)
        elif isinstance(source, Reduce) and (source.name, source.axes) == ("add", (0,)):
            sums[at] = Total(None, source.inputs[0])
    kept = {total.right for total in products.values()}
    return products | {at: total for at, total in sums.items() if total.right in kept}


def add_up(start: Value, total: Total, histories: Sequence[Value], turns: Value) -> Value:
    """`start` plus the terms of so many `turns`. Rows past those are zero, to a whole chunk."""
    if turns.is_constant:
        return _plus(start, histories)
    done, running = Input(turns.dtype, ()), Input(start.dtype, start.shape)
    chosen = ir.iota((total.chunk,), 0) + done
    grown = _plus(running, [rows.read(history, chosen) for history in histories])
    ahead = done + total.chunk
    states = [
        State(turns > 0, Input(np.dtype(bool), ()), ahead < turns),
        State(ir.constant(0, turns.dtype), done, ahead),
        State(start, running, grown),
    ]
    return nested.repeat(states, []).outputs[2]


def _plus(start: Value, histories: Sequence[Value]) -> Value:
    *left, right = (ir.reshape(x, (x.size // x.shape[-1], x.shape[-1])) for x in histories)
    term = ir.matmul(ir.transpose(left[0], (1, 0)), right) if left else ir.reduce("add", right, [0])
    return start + ir.reshape(term, start.shape)
