"""From sparse tensors to dense ones, and back."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES, float32, int64
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.sparsity import positions
from numbatf.ops.sparsity.tensors import SparseTensor, as_sparse

__all__ = ["sparse_tensor_to_dense", "sparse_to_dense", "sparse_to_indicator"]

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


def sparse_to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """Booleans whose last axis, of `vocab_size`, is true at the ids that `sp_input` holds."""
    ids = as_sparse(sp_input)
    with ops.name_scope(name, "SparseToIndicator", ids._components()) as scope:
        marks = ids.with_values(ops.fill(ops.shape(ids.values), True))
        marked = ops.sparse_merge(ids, marks, vocab_size, scope, already_sorted=True)
        return sparse_tensor_to_dense(marked, False, validate_indices=False, name=scope)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements of a tensor that are not zero, as a sparse tensor."""
    with ops.name_scope(name, "dense_to_sparse", [tensor]):
        tensor = ops.convert_to_tensor(tensor)
        indices = ops.where(ops.not_equal(tensor, ops.zeros([], tensor.dtype)))
        values = ops.gather_nd(tensor, indices)
        return SparseTensor(indices, values, ops.shape(tensor, out_type=int64))


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = float32, name: str | None = None
) -> SparseTensor:
    """A sparse matrix with ones on its diagonal."""
    with ops.name_scope(name, "eye", [num_rows, num_columns]):
        rows = ops.cast(num_rows, int64)
        columns = rows if num_columns is None else ops.cast(num_columns, int64)
        count = ops.minimum(rows, columns)
        diagonal = ops.range(count, dtype=int64)
        return SparseTensor(ops.stack([diagonal] * 2, 1), ops.ones([count], dtype), [rows, columns])
