"""Lets a product add itself to a running total, as a weight's gradient in a loop does."""

import collections
from collections.abc import Collection, Sequence

from numbatf.ir.values import Call, Map, Result, Value, ancestry
from numbatf_kernels.cpu import matmul


def accumulate(roots: Sequence[Value], totals: Collection[Value | None]) -> list[Value]:
    """Turns `total + matmul(a, b)` into one step, where the total is one of `totals` or a product.

    Other sums are left to fuse with their neighbours.
    """
    nodes = ancestry(roots)
    uses = collections.Counter([*roots, *(source for node in nodes for source in node.inputs)])
    replaced: dict[Value, Value] = {}
    for node in nodes:
        sources = node.inputs
        node.inputs = tuple(replaced.get(source, source) for source in sources)
        if isinstance(node, Map) and node.name == "add" and all(uses[x] == 1 for x in sources):
            for total, term in node.inputs, node.inputs[::-1]:
                is_total = (
                    total in totals or _call(total, matmul.matmul, matmul.add_matmul) is not None
                )
                call = _call(term, matmul.matmul)
                if is_total and call is not None and total.serial < call.serial:
                    call.routine, call.inputs = matmul.add_matmul, (*call.inputs, total)
                    call.updates, replaced[node] = True, term
                    break
    return [replaced.get(root, root) for root in roots]


def _call(value: Value, *routines: object) -> Call | None:
    call = value.inputs[0] if isinstance(value, Result) else None
    return call if isinstance(call, Call) and call.routine in routines else None
