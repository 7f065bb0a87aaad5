"""IndexedSlices: a tensor that is zero but for some rows, as the gradient of a gather is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph.dtypes import DType, as_dtype
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Operation, Tensor, TensorLike

__all__ = ["IndexedSlices", "convert_to_tensor_or_indexed_slices"]


class IndexedSlicesValue(NamedTuple):
    values: Any
    indices: Any
    dense_shape: Any


class IndexedSlices(TensorLike):
    """Row `indices[i]` of a tensor of shape `dense_shape` is `values[i]`. Repeated rows add up."""

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def graph(self) -> Graph:
        return self.values.graph

    @property
    def device(self) -> str:
        return self.values.device

    def consumers(self) -> list[Operation]:
        return list(dict.fromkeys(op for part in self._components() for op in part.consumers()))

    def with_values(self, values: Tensor) -> IndexedSlices:
        return IndexedSlices(values, self.indices, self.dense_shape)

    def __neg__(self) -> IndexedSlices:  # type: ignore[override]
        return self.with_values(-self.values)

    def _as_tensor(self, as_ref: bool = False) -> Tensor:
        if self.dense_shape is None:
            raise ValueError(f"IndexedSlices with no dense_shape cannot become a Tensor: {self}")
        return ops.unsorted_segment_sum(self.values, self.indices, self.dense_shape[0])

    def _components(self) -> list[Tensor]:
        return [self.values, self.indices] + [self.dense_shape] * (self.dense_shape is not None)

    def _fetched(self, arrays: Sequence[Any]) -> IndexedSlicesValue:
        return IndexedSlicesValue(*[*arrays, None][:3])

    def _fed(self, value: Any) -> Sequence[Any]:
        return value[: len(self._components())]

    def __repr__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape}"
        return f"IndexedSlices(indices={self.indices}, values={self.values}{shape})"


def convert_to_tensor_or_indexed_slices(
    value: Any, dtype: Any = None, name: str | None = None
) -> Tensor | IndexedSlices:
    """As `convert_to_tensor`, but IndexedSlices stay as they are."""
    if not isinstance(value, IndexedSlices):
        return ops.convert_to_tensor(value, dtype, name)
    if dtype is not None and not as_dtype(dtype).is_compatible_with(value.dtype):
        raise ValueError(f"{as_dtype(dtype).name} was requested of {value.dtype.name} slices")
    return value
