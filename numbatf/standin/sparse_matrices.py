"""What graph libraries take from TensorFlow's inner modules for sparse matrices."""

from typing import Any

from numbatf import ops, sparse
from numbatf.graph.tensor import Tensor


def sparse_reorder(
    input_indices: Any, input_values: Any, input_shape: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The indices and the values of a sparse tensor, in row-major order."""
    ordered = sparse.reorder(ops.SparseTensor(input_indices, input_values, input_shape), name)
    return ordered.indices, ordered.values


class CSRSparseMatrix:
    """A sparse matrix, or a batch of them. It is kept as a SparseTensor."""

    def __init__(self, value: Any) -> None:
        is_sparse = isinstance(value, ops.SparseTensor)
        self._entries = sparse.reorder(value) if is_sparse else sparse.from_dense(value)
        self.shape, self.dtype = self._entries.shape, self._entries.dtype
        if self.shape.ndims not in (2, 3):
            raise ValueError(f"A CSRSparseMatrix has the rank 2 or 3, not the shape {self.shape}")

    def to_sparse_tensor(self) -> ops.SparseTensor:
        """The same entries, as a SparseTensor."""
        return self._entries

    def to_dense(self) -> Tensor:
        """The matrix with its zeros."""
        entries = self._entries
        return ops.scatter_nd(entries.indices, entries.values, entries.dense_shape)


def matmul(a: Any, b: Any, transpose_a: bool = False, transpose_b: bool = False) -> Any:
    """The product, which is sparse if both factors are. It is worked out on dense matrices."""
    dense = [x.to_dense() if isinstance(x, CSRSparseMatrix) else x for x in (a, b)]
    product = ops.matmul(dense[0], dense[1], transpose_a, transpose_b)
    is_sparse = isinstance(a, CSRSparseMatrix) and isinstance(b, CSRSparseMatrix)
    return CSRSparseMatrix(product) if is_sparse else product
