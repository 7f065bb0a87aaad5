"""Common subexpressions: each distinct value is computed once."""

from collections.abc import Sequence
from typing import Any

from numbatf.ir.values import Value, ancestry


def share(roots: Sequence[Value]) -> list[Value]:
    """Points every node at the first of each set of equal inputs. Returns the roots' firsts."""
    firsts: dict[Any, Value] = {}
    first: dict[Value, Value] = {}
    for node in ancestry(roots):
        node.inputs = tuple(map(first.__getitem__, node.inputs))
        key = type(node), node.dtype, node.shape, node.inputs, node.parameters()
        first[node] = firsts.setdefault(key, node)
    return [first[root] for root in roots]
