"""What can be known of a tensor's value while the graph is built, by folding its ops."""

from typing import Any

import numpy as np

from numbatf import ir
from numbatf.graph import errors, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir.folding import FOLD_LIMIT

__all__ = ["get_static_value"]

# Stands for an unknown size in a shape, through the ops that only move elements.
_UNKNOWN = -0x7FFF_FFF5


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """A tensor's value if it is cheap to find without a Session, or else None.

    With `partial`, an integer vector that is known in part has None for its other entries.
    """
    if not isinstance(tensor, Tensor):
        return None if hasattr(tensor, "_as_tensor") else tensor
    array = _fold(tensor)
    if array is None or not _has_gaps(tensor, array):
        return None if array is None else array.copy()[()]
    return np.where(array == _UNKNOWN, None, array)[()] if partial else None  # type: ignore[call-overload]


def static_of(tensor: Tensor) -> Static:
    array = _fold(tensor)
    if array is None or not _has_gaps(tensor, array):
        return Static(tensor.sizes, array)
    entries = tuple(None if size == _UNKNOWN else size for size in array.reshape(-1).tolist())
    return Static(tensor.sizes, None, entries)


def _has_gaps(tensor: Tensor, array: np.ndarray) -> bool:
    return (
        not tensor.graph.is_eager
        and tensor.op.type != "Const"
        and array.dtype.kind == "i"
        and array.itemsize >= 4
        and _UNKNOWN in array
    )


def _fold(tensor: Tensor) -> np.ndarray | None:
    """Each tensor is folded once, so a long chain costs linear time and no recursion."""
    pending = [] if tensor.graph.is_eager else [tensor.op]
    while not hasattr(tensor, "_folded"):
        op = pending[-1]
        foldable = _is_foldable(op)
        needed = op.inputs if foldable and not op.definition.shape_only else ()
        waiting = [source.op for source in needed if not hasattr(source, "_folded")]
        if waiting:
            pending += waiting
            continue
        arrays = _fold_op(op) if foldable else None
        for at, output in enumerate(pending.pop().outputs):
            output._folded = None if arrays is None else arrays[at]  # type: ignore[attr-defined]
    return tensor._folded


def _is_foldable(op: Operation) -> bool:
    if op.definition.stateful or not (op.inputs or op.type == "Const"):
        return False
    counts = [sizes.product(output.sizes) for output in op.outputs]
    return op.type == "Const" or all(count is not None and count <= FOLD_LIMIT for count in counts)


def _fold_op(op: Operation) -> list[np.ndarray] | None:
    if op.type == "Const":
        return [op.attrs["value"]]
    definition, arrays = op.definition, []
    for source, argument in zip(op.inputs, definition.each_input(len(op.inputs)), strict=True):
        if definition.shape_only:
            return _fold_shape(op)
        array = source._folded  # type: ignore[attr-defined]
        is_index = source.dtype.storage.kind == "i" and source.dtype.size >= 4
        may_have_gaps = definition.moves and is_index and argument.name not in definition.static
        may_have_gaps &= all(
            out.dtype.storage.kind == "i" and out.dtype.size >= 4 for out in op.outputs
        )
        if (
            array is None
            and may_have_gaps
            and sizes.is_known(source.sizes)
            and len(source.sizes) < 2
        ):
            array = np.broadcast_to(source.dtype.storage.type(_UNKNOWN), source.sizes)
        elif array is None or (_has_gaps(source, array) and not may_have_gaps):
            return None
        if array.size > FOLD_LIMIT:
            return None
        arrays.append(array)
    try:
        context = Context(op)
        if definition.host_rule is not None:
            return context.compute(arrays)
        return [ir.known(value) for value in context.lower(list(map(ir.constant, arrays)))]
    except (errors.OpError, ir.NotKnownError):
        return None  # the run will compute it, or report what is wrong


def _fold_shape(op: Operation) -> list[np.ndarray] | None:
    """Shape, Size or Rank."""
    shape = op.inputs[0].sizes
    if shape is None:
        return None
    filled = [_UNKNOWN if size is None else size for size in shape]
    value = {"Shape": filled, "Rank": len(shape), "Size": sizes.product(shape)}.get(op.type)
    return None if value is None else [np.array(value).astype(op.outputs[0].dtype.storage)]
