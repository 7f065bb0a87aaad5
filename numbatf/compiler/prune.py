"""Finds the operations that a run needs."""

from collections.abc import Collection, Iterable

from numbatf.graph.tensor import Operation, Tensor


def needed_ops(targets: Iterable[Tensor | Operation], fed: Collection[Tensor]) -> list[Operation]:
    """The targets' ancestors, as far back as the fed tensors, in the order they were made."""
    needed: set[Operation] = set()
    pending = list(targets)
    while pending:
        item = pending.pop()
        op = item.op if isinstance(item, Tensor) else item
        is_fed = item in fed or (op.type.startswith("Placeholder") and op.outputs[0] in fed)
        if not is_fed and op not in needed:
            needed.add(op)
            pending += op.inputs
            pending += op.control_inputs
    return sorted(needed, key=lambda op: op._id)
