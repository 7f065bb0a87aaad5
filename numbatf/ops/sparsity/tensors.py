"""SparseTensor: a tensor given by its shape and the positions and values of some elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph import behaviour, defaults, dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.static import static_of
from numbatf.graph.tensor import Operation, Tensor

__all__ = [
    "SparseTensor",
    "SparseTensorValue",
    "convert_to_tensor_or_sparse_tensor",
    "sparse_placeholder",
]


class SparseTensorValue(NamedTuple):
    """What is fetched from, and may be fed to, a SparseTensor."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor:
    """The element at `indices[i]` of a tensor of shape `dense_shape` is `values[i]`.

    Most ops expect the indices in row-major order, which `tf.sparse.reorder` restores.
    """

    _declared = TensorShape(None)
    _retained_from: Callable[[], tuple[SparseTensor, Tensor]] | None = None
    """Builds a tensor and a mask of its entries, if this is what the mask keeps of it."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        with ops.name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self.indices = ops.convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = ops.convert_to_tensor(values, name="values")
            self.dense_shape = ops.convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
        count_and_rank(self.indices.sizes, self.values.sizes, self.dense_shape.sizes)

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """A SparseTensor with the parts of another, or of a SparseTensorValue."""
        value = sparse_tensor_value
        if not is_sparse(value):
            raise TypeError(f"Neither a SparseTensor nor SparseTensorValue: {value!r}")
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def graph(self) -> Graph:
        return self.indices.graph

    @property
    def shape(self) -> TensorShape:
        entries = static_of(self.dense_shape).entries
        if entries is None:
            return self._declared
        known = [None if size is None or size < 0 else size for size in entries]
        return self._declared.merge_with(known)

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of the static shape."""
        self._declared = self.shape.merge_with(shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    def consumers(self) -> list[Operation]:
        return list(dict.fromkeys(op for part in self._components() for op in part.consumers()))

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        """The value, from `session` or else the default one."""
        return defaults.session_for(self.graph, session, "eval").run(self, feed_dict)

    def with_values(self, new_values: Any) -> SparseTensor:
        """A tensor with other values at the same positions."""
        return SparseTensor(self.indices, new_values, self.dense_shape)

    def __mul__(self, dense: Any) -> SparseTensor:
        return _arithmetic().scale(self, dense, "mul")

    def __truediv__(self, dense: Any) -> SparseTensor:
        return _arithmetic().scale(self, dense, "truediv")

    def __div__(self, dense: Any) -> SparseTensor:
        return _arithmetic().scale(self, dense, "div")

    __rmul__ = __mul__
    __array_priority__ = 100  # NumPy then leaves `array * sparse` to the sparse tensor

    def _components(self) -> list[Tensor]:
        return [self.indices, self.values, self.dense_shape]

    def _fetched(self, arrays: Sequence[Any]) -> SparseTensorValue:
        return SparseTensorValue(*arrays)

    def _fed(self, value: Any) -> Sequence[Any]:
        return value

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices!s}, values={self.values!s}, "
            f"dense_shape={self.dense_shape!s})"
        )


def _arithmetic() -> Any:
    """The module of the operators, which itself needs SparseTensor."""
    from numbatf.ops.sparsity import elementwise

    return elementwise


def count_and_rank(
    indices: sizes.Shape, values: sizes.Shape, dense_shape: sizes.Shape
) -> tuple[sizes.Size, sizes.Size]:
    """How many values a sparse tensor has, and its rank, from its parts' shapes."""
    count, rank = sizes.with_rank(indices, 2, "indices")
    (values_count,) = sizes.with_rank(values, 1, "values")
    (shape_rank,) = sizes.with_rank(dense_shape, 1, "dense_shape")
    return (
        sizes.merge_size(count, values_count, "The numbers of indices and of values"),
        sizes.merge_size(rank, shape_rank, "The lengths of an index and of dense_shape"),
    )


def is_sparse(value: Any) -> bool:
    return isinstance(value, SparseTensor | SparseTensorValue)


def static_dense_shape(x: SparseTensor) -> list[int] | None:
    """The dense shape, if all of it is known while the graph is built."""
    return x.shape.as_list() if x.shape.is_fully_defined() else None


def as_sparse(value: Any) -> SparseTensor:
    """The argument of a sparse op, which may also be a SparseTensorValue."""
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def convert_to_tensor_or_sparse_tensor(
    value: Any, dtype: Any = None, name: str | None = None
) -> Tensor | SparseTensor:
    """`value` as a SparseTensor if it is sparse, or else as a Tensor."""
    if not is_sparse(value):
        return ops.convert_to_tensor(value, dtype, name)
    sparse = as_sparse(value)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(sparse.dtype):
        raise RuntimeError(f"Sparse dtype: requested = {dtype!r}, actual = {sparse.dtype!r}")
    return sparse


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor that is fed a SparseTensorValue, or (indices, values, dense_shape)."""

    def named(part: str) -> str | None:
        return None if name is None else f"{name}/{part}"

    if isinstance(shape, Tensor) or TensorShape(shape).is_fully_defined():
        given = shape if isinstance(shape, Tensor) else TensorShape(shape).as_list()
        dense_shape = ops.convert_to_tensor(given, dtypes.int64, named("shape"))
    else:
        dense_shape = ops.placeholder(dtypes.int64, [TensorShape(shape).rank], named("shape"))
    values = ops.placeholder(dtype, [None], named("values"))
    indices = ops.placeholder(dtypes.int64, [None, dense_shape.shape[0]], named("indices"))
    result = SparseTensor(indices, values, dense_shape)
    if behaviour.int_dimensions and not isinstance(shape, Tensor):
        result.set_shape(shape)  # TensorFlow 1 forgets the sizes unless it knows them all
    return result
