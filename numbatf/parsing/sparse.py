"""SparseTensors as three strings each, in which form they can be queued and batched."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.formats import tensors
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.sparsity.tensors import SparseTensor, as_sparse

__all__ = ["deserialize_many_sparse", "serialize_many_sparse", "serialize_sparse"]


def _serializer(name: str, shape: Shape) -> Op:
    signature = "sparse_indices: int64, sparse_values: T, sparse_shape: int64 -> out_type"
    op = Op(name, signature, attrs={"out_type": dtypes.string}, out_type={dtypes.string})

    @op.shape
    def _(indices: Shape, values: Shape, dense_shape: Shape) -> Shape:
        count, rank = sizes.with_rank(indices, 2, "indices")
        sizes.merge(values, (count,))
        sizes.merge(dense_shape, (rank,))
        return shape

    return op.no_gradient()


SERIALIZE = _serializer("SerializeSparse", (3,))
SERIALIZE_MANY = _serializer("SerializeManySparse", (None, 3))


def _strings(*parts: np.ndarray) -> list[bytes]:
    return [
        tensors.encode(part, dtypes.as_dtype(part.dtype), part.shape).SerializeToString()
        for part in map(np.ascontiguousarray, parts)
    ]


SERIALIZE.host(lambda indices, values, shape: np.array(_strings(indices, values, shape), object))


@SERIALIZE_MANY.host
def _(indices: np.ndarray, values: np.ndarray, shape: np.ndarray) -> np.ndarray:
    if len(shape) < 2:
        raise ValueError(f"Rank of input SparseTensor should be > 1, but is {len(shape)}")
    rows = indices[:, 0]
    if (np.diff(rows) < 0).any() or ((rows < 0) | (rows >= shape[0])).any():
        raise ValueError(f"the first indices must be in order, and in [0, {shape[0]})")
    starts = np.searchsorted(rows, np.arange(shape[0] + 1))
    spans = map(slice, starts[:-1], starts[1:])
    found = [_strings(indices[span, 1:], values[span], shape[1:]) for span in spans]
    return np.array(found, object).reshape(-1, 3)


DESERIALIZE_MANY = Op(
    "DeserializeManySparse",
    "serialized_sparse: string -> int64, dtype, int64",
    attrs={"dtype": ...},
).no_gradient()


@DESERIALIZE_MANY.shape
def _(serialized: Shape) -> list[Shape]:
    sizes.merge(serialized, (None, 3))
    return [(None, None), (None,), (None,)]


@DESERIALIZE_MANY.host
def _(serialized: np.ndarray, *, dtype: DType) -> list[np.ndarray]:
    if not len(serialized):
        raise ValueError("there must be at least one serialized SparseTensor")
    types = dtypes.int64, dtype, dtypes.int64
    indices, values, shapes = (
        [tensors.parsed(text, kind) for text in serialized[:, at]] for at, kind in enumerate(types)
    )
    for at, (index, value, shape) in enumerate(zip(indices, values, shapes, strict=True)):
        if value.ndim != 1 or shape.shape != (shapes[0].size,):
            raise ValueError(f"SparseTensor {at} is malformed, or has another rank than the first")
        if index.shape != (value.size, shape.size):
            raise ValueError(f"The indices of SparseTensor {at} do not fit its values and shape")
    rows = np.repeat(np.arange(len(values)), list(map(len, values)))
    return [
        np.column_stack([rows, np.concatenate(indices)]),
        np.concatenate(values),
        np.array([len(values), *np.max(shapes, 0)]),
    ]


def serialize_sparse(
    sp_input: Any, name: str | None = None, out_type: Any = dtypes.string
) -> Tensor:
    """A SparseTensor's indices, values and shape, as three strings."""
    x = as_sparse(sp_input)
    return SERIALIZE(x.indices, x.values, x.dense_shape, out_type=out_type, name=name)


def serialize_many_sparse(
    sp_input: Any, name: str | None = None, out_type: Any = dtypes.string
) -> Tensor:
    """Three strings for each row of a SparseTensor."""
    x = as_sparse(sp_input)
    return SERIALIZE_MANY(x.indices, x.values, x.dense_shape, out_type=out_type, name=name)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """Serialized SparseTensors as the rows of one, which is as large as each along every axis."""
    indices, values, shape = DESERIALIZE_MANY(serialized_sparse, dtype=dtype, name=name)
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return ops.SparseTensor(indices, values, shape)
