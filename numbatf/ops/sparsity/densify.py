"""From sparse tensors to dense ones, and back."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.sparsity import positions
from numbatf.ops.sparsity.tensors import as_sparse

__all__ = ["sparse_tensor_to_dense", "sparse_to_dense"]

TO_DENSE = Op(
    "SparseToDense",
    "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> T",
    attrs={"validate_indices": True},
    static=["output_shape"],
    Tindices=INDICES,
)


@TO_DENSE.shape
def _(indices: Shape, shape: Static, values: Shape, default: Shape) -> Shape:
    return shape.as_shape()


@TO_DENSE.lowering
def _(
    indices: ir.Value,
    shape: ir.Value,
    values: ir.Value,
    default: ir.Value,
    *,
    out: tuple[int, ...],
    validate_indices: bool,
    context: Context,
) -> ir.Value:
    if indices.rank > 2:
        raise ValueError(f"sparse_indices must have rank 2 or less, but has shape {indices.shape}")
    count, rank = (*indices.shape, 1, 1)[:2]
    if rank != len(out):
        raise ValueError(f"output_shape has {len(out)} sizes, but each index has {rank} numbers")
    if values.shape not in ((), (count,)):
        raise ValueError(f"sparse_values must have shape () or ({count},), not {values.shape}")
    if default.rank:
        raise ValueError(f"default_value must be a scalar, but has shape {default.shape}")
    indices = ir.reshape(indices, (count, rank))
    flat = positions.flat_positions(indices, out, context)
    if validate_indices:
        positions.require_ordered(indices, flat, context)
    return ir.put(ir.broadcast(default, out), ir.broadcast(values, [count]), [0], offsets=flat)


@TO_DENSE.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    indices, shape, values, _ = op.inputs
    if indices.shape.rank != 2:
        indices = ops.reshape(indices, [-1, ops.size(shape)])
    picked = ops.gather_nd(dy, indices)
    total = ops.reduce_sum(picked)
    return [None, None, total if values.sizes == () else picked, ops.reduce_sum(dy) - total]


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that is `default_value` but at `sparse_indices`. One value may serve them all.

    With `validate_indices`, the indices must be in row-major order, with no repeats.
    """
    return TO_DENSE(
        sparse_indices,
        output_shape,
        sparse_values,
        default_value,
        validate_indices=bool(validate_indices),
        name=name,
    )


def sparse_tensor_to_dense(
    sp_input: Any,
    default_value: Any = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """The dense form of a sparse tensor. Its gaps are `default_value`, or else zero."""
    x = as_sparse(sp_input)
    default = ops.zeros([], x.dtype) if default_value is None else default_value
    return sparse_to_dense(x.indices, x.dense_shape, x.values, default, validate_indices, name)
