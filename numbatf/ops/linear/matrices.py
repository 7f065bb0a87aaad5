"""Batches of matrices: making and transposing them, and what the ops on them share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import COMPLEX
from numbatf.graph.shapes import dimension_value
from numbatf.graph.sizes import Shape, Size
from numbatf.graph.tensor import Tensor
from numbatf.ir import complex_math
from numbatf.ops import products
from numbatf.ops.common import shape_tensor
from numbatf_kernels.cpu import small_matrices

__all__ = ["eye", "matrix_transpose"]

FIELDS = COMPLEX | {dtypes.float16, dtypes.float32, dtypes.float64}

SMALL = 40
"""Up to this size, a plain compiled loop is quicker than leaving the tape to call LAPACK."""


def split_shape(shape: Shape, what: str = "the matrix") -> tuple[Shape, Size, Size]:
    """The batch's shape, the rows and the columns."""
    shape = sizes.with_rank_at_least(shape, 2, what)
    return (None, None, None) if shape is None else (shape[:-2], shape[-2], shape[-1])


def split_square(shape: Shape) -> tuple[Shape, Size]:
    batch, rows, columns = split_shape(shape)
    return batch, sizes.merge_size(rows, columns, "The matrix must be square: its dimensions")


def batched(batch: Shape, *inner: Size) -> Shape:
    return None if batch is None else (*batch, *inner)


def square_shape(shape: Shape) -> Shape:
    batch, size = split_square(shape)
    return batched(batch, size, size)


def swapped(x: ir.Value, conjugate: bool = False) -> ir.Value:
    x = complex_math.conjugate(x) if conjugate else x
    return products.swapped(x)


def each_matrix(
    function: Callable[..., Sequence[Any]],
    inputs: Sequence[np.ndarray],
    results: Sequence[tuple[Sequence[int], Any]],
) -> list[np.ndarray]:
    """Maps a call to LAPACK over a batch. `results` are one call's (shape, dtype)."""
    batch = inputs[0].shape[:-2]
    if not inputs[0].size or not any(math.prod(shape) for shape, _ in results):
        return [np.zeros((*batch, *shape), dtype) for shape, dtype in results]
    inputs = [x.astype(np.result_type(x.dtype, np.float32), copy=False) for x in inputs]
    if not batch:
        return list(function(*inputs))
    outputs = [np.empty((*batch, *shape), dtype) for shape, dtype in results]
    for at in np.ndindex(batch):
        for output, value in zip(outputs, function(*(x[at] for x in inputs)), strict=True):
            output[at] = value
    return outputs


def lapack(name: str, like: np.ndarray) -> Any:
    """The LAPACK routine for an array's dtype."""
    from scipy.linalg import get_lapack_funcs

    return get_lapack_funcs(name, dtype=like.dtype)


def last_size(x: Tensor, axis: int = -1) -> Any:
    """The size of an axis counted from the end: an int if it is known, or else a tensor."""
    size = dimension_value(x.shape[axis])
    return ops.shape(x)[axis] if size is None else size


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    with ops.name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        counts = [num_rows, num_rows if num_columns is None else num_columns]
        if not all(ops.is_tensor(count) or hasattr(count, "__index__") for count in counts):
            raise TypeError("num_rows and num_columns must be integers")
        counts = [ops.cast(n, dtypes.int32) if ops.is_tensor(n) else int(n) for n in counts]
        batch = () if batch_shape is None else batch_shape
        diagonal: Any
        whole: Any
        if any(map(ops.is_tensor, [batch, *counts])) or any(map(ops.is_tensor, batch)):
            batch = ops.cast(shape_tensor(batch), dtypes.int32)
            diagonal = ops.concat([batch, [ops.minimum(*counts)]], 0)
            whole = ops.concat([batch, counts], 0)
        else:
            diagonal, whole = [*batch, min(counts)], [*batch, *counts]
        ones = ops.ones(diagonal, dtype)
        if num_columns is None:
            return ops.matrix_diag(ones)
        return ops.matrix_set_diag(ops.zeros(whole, dtype), ones)


def matrix_transpose(a: Any, name: str = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """Swaps the last two axes."""
    with ops.name_scope(name, "matrix_transpose", [a]):
        a = ops.convert_to_tensor(a, name="a")
        batch = split_shape(a.sizes, "a")[0]
        if batch is None:
            rank = ops.rank(a)
            order: Any = ops.concat([ops.range(rank - 2), [rank - 1, rank - 2]], 0)
        else:
            order = [*range(len(batch)), len(batch) + 1, len(batch)]
        return ops.transpose(a, order, conjugate=conjugate)


def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    with ops.name_scope(name, "adjoint", [matrix]):
        return matrix_transpose(ops.convert_to_tensor(matrix, name="matrix"), conjugate=True)


def on_batch(
    kernel: Any,
    inputs: Sequence[ir.Value],
    results: Sequence[tuple[Sequence[int], Any]],
    *options: int,
) -> list[ir.Value]:
    """Calls a kernel of `small_matrices`. `results` are one matrix's (shape, dtype)."""
    batch = inputs[0].shape[:-2]
    count = math.prod(batch)
    flat = [ir.reshape(x, (count, *x.shape[len(batch) :])) for x in inputs]
    kinds = [((count, *shape), dtype) for shape, dtype in results]
    outputs = ir.call(small_matrices.over_batch, flat, kinds, kernel, *options)
    return [ir.reshape(x, (*batch, *x.shape[1:])) for x in outputs]
