"""Runs a small eager op by folding its lowering, which costs a fifth of a plan.

It serves shapes that are met for the first time, and may never be again. Only what gives the very
bits of the compiled code is folded, so a result never depends on how often the op has run.
"""

from collections.abc import Container, Sequence

import numpy as np

from numbatf import ir
from numbatf.graph import errors
from numbatf.graph.context import Context
from numbatf.graph.tensor import Operation
from numbatf.ir import values as nodes
from numbatf_kernels.codegen.scalars import PRIMITIVES

MOST_ELEMENTS = 1 << 15
_ORDERLESS = frozenset({"and", "or"})


def _is_exact(node: ir.Value) -> bool:
    if isinstance(node, nodes.Map):
        if node.name == "cast":  # NumPy leaves a float out of an integer's range undefined
            return node.dtype.kind in "fb" or node.inputs[0].dtype.kind in "biu"
        return node.name == "bitcast" or PRIMITIVES[node.name].fold is not None
    if isinstance(node, nodes.Reduce):
        return node.name in _ORDERLESS or node.dtype.kind in "iu"
    return isinstance(node, nodes.Input | nodes.Constant | nodes.View | nodes.Counter)


def folded(
    op: Operation, arrays: Sequence[np.ndarray], static: Container[int]
) -> list[np.ndarray] | None:
    """The op's outputs, or None if it needs a plan. `static` are the places of such inputs."""
    inputs = [
        ir.constant(x) if at in static or not x.size else nodes.Input(x.dtype, x.shape)
        for at, x in enumerate(arrays)
    ]
    try:
        results = Context(op).lower(inputs)
    except (ir.NotKnownError, errors.OpError):
        return None  # the plan finds the value, or explains the fault
    if results is NotImplemented:
        return None
    steps = nodes.ancestry(results)
    if not all(node.size <= MOST_ELEMENTS and _is_exact(node) for node in steps):
        return None
    found = dict(zip(inputs, arrays, strict=True))
    with np.errstate(all="ignore"):
        for node in steps:
            if node not in found:
                result = node.fold(*map(found.__getitem__, node.inputs))
                found[node] = np.asarray(result, node.dtype, order="C")
    return [found[node] for node in results]
