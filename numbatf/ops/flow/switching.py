"""Switch and Merge for the programs that call them directly, as slim's preprocessing does.

Both sides of a switch are computed, and the merge picks the one that the predicates chose.
"""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Operation, Tensor


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> tuple[Any, Any]:
    """`data` twice: for the ops that count if `pred` is false, and for those if it is true."""
    with ops.name_scope(name, "Switch", [data, pred]):
        data, holds = ops.convert_to_tensor(data, dtype), ops.convert_to_tensor(pred, "bool")
        sides: Any = ops.identity(data), ops.identity(data)
        sides[0].op.counts_if, sides[1].op.counts_if = ~holds, holds
        return sides


def _counts(tensor: Tensor) -> Tensor:
    """Whether all the switches on the way to a tensor lead to it."""
    conditions, seen = [], set()
    pending: list[tuple[Operation, Operation | None]] = [(tensor.op, None)]
    while pending:
        op, effect = pending.pop()
        if (op, effect is None) in seen or hasattr(op, "is_merge"):
            continue
        seen.add((op, effect is None))
        if hasattr(op, "counts_if"):
            if effect is not None:
                raise NotImplementedError(
                    f"{effect.name} would change a variable on either side of a switch; use tf.cond"
                )
            conditions.append(op.counts_if)
        effect = op if op.writes else effect
        pending += [(other, effect) for other in (*(x.op for x in op.inputs), *op.control_inputs)]
    return ops.reduce_all(conditions) if conditions else ops.constant(True)


def merge(inputs: Sequence[Any], name: str | None = None) -> tuple[Tensor, Tensor]:
    """The first of `inputs` that its switches chose, and its position."""
    with ops.name_scope(name, "Merge", inputs):
        tensors = [ops.convert_to_tensor(x) for x in inputs]
        counts = ops.cast(ops.stack([_counts(x) for x in tensors]), "int32")
        position = ops.argmax(counts, output_type="int32")
        chosen = ops.identity(ops.switch_case(position, [lambda x=x: x for x in tensors]))
        vars(chosen.op)["is_merge"] = True
        return chosen, position
