"""Keeps an optimizer's updates from overtaking its gradients when TensorFlow runs them.

numbatf changes a variable after all that reads it. TensorFlow does so as soon as it can, and in
place, so a layer's weights could change before the gradient of the layer below has used them.
"""

from collections import defaultdict
from collections.abc import Iterable

from numbatf.graph.tensor import Operation, Tensor


def steps(ops: Iterable[Operation]) -> dict[Operation, list[Operation]]:
    """For each update of an optimizer that makes several at once, all of those, in order."""
    scopes = defaultdict(list)
    for op in ops:
        scope, is_update, _ = op.name.partition("/update_")
        if is_update and op.definition.writes:
            scopes[scope].append(op)
    return {op: updates for updates in scopes.values() if len(updates) > 1 for op in updates}


def awaited(updates: list[Operation]) -> list[Tensor]:
    """What the updates take that is older than them all, so that waiting for it makes no cycle."""
    first, pending = min(op._id for op in updates), list(updates)
    seen, found = set(updates), []
    while pending:
        for tensor in pending.pop().inputs:
            if tensor.op._id < first:
                found.append(tensor)
            elif tensor.op not in seen:
                seen.add(tensor.op)
                pending.append(tensor.op)
    return [x for x in found if x.op.inputs and not x.dtype._is_ref_dtype]
