"""Reading a tensor at indices."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor

__all__ = ["gather"]

GATHER = Op(
    "GatherV2",
    "params: Tparams, indices: Tindices, axis: Taxis -> Tparams",
    static=["axis"],
    Tindices=INDICES,
    Taxis=INDICES,
)


@GATHER.shape
def _(x: Shape, indices: Shape, axis: Static) -> Shape:
    x, number = sizes.with_rank_at_least(x, 1, "params"), axis.scalar("the axis")
    if x is None or indices is None or number is None:
        return None if x is None or indices is None else (None,) * (len(x) + len(indices) - 1)
    at = sizes.axis(number, len(x))
    return (*x[:at], *indices, *x[at + 1 :])


@GATHER.lowering
def _(x: ir.Value, indices: ir.Value, axis: ir.Value, *, context: Context) -> ir.Value:
    at = ir.integers(axis)[0] % x.rank
    context.require_below(indices, x.shape[at], "indices")
    return ir.gather(x, indices, at)


@GATHER.gradient
def _(op: Operation, dy: Tensor) -> list[Any]:
    x, indices, axis = op.inputs
    assert ops.get_static_value(axis) == 0
    rows = ops.reshape(dy, ops.concat([[ops.size(indices)], ops.shape(x)[1:]], 0))
    return [ops.IndexedSlices(rows, ops.reshape(indices, [-1]), ops.shape(x)), None, None]


def gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """The rows of `params` that `indices` name."""
    return GATHER(params, indices, 0, name=name)
