"""Reductions over segments of rows."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES, NUMBERS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor

__all__ = ["unsorted_segment_sum"]

UNSORTED_SUM = Op(
    "UnsortedSegmentSum",
    "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> T",
    static=["num_segments"],
    T=NUMBERS,
    Tindices=INDICES,
    Tnumsegments=INDICES,
)
UNSORTED_SUM.gradient(lambda op, dy: [ops.gather(dy, op.inputs[1]), None, None])


@UNSORTED_SUM.shape
def _(data: Shape, ids: Shape, count: Static) -> Shape:
    if data is None or ids is None:
        return None
    sizes.merge(data[: len(ids)], ids)
    return (count.scalar("num_segments"), *data[len(ids) :])


@UNSORTED_SUM.lowering
def _(
    data: ir.Value, ids: ir.Value, count: ir.Value, *, out: tuple[int, ...], context: Context
) -> ir.Value:
    context.require_below(ids, out[0], "segment_ids")
    return ir.scatter(ir.full(out, 0, data.dtype), ids, data, combine="add")


def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """Row i is the sum of the rows of `data` whose id is i."""
    return UNSORTED_SUM(data, segment_ids, num_segments, name=name)
