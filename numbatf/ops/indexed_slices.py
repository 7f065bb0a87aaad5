"""IndexedSlices: a tensor that is zero but for some rows, as the gradient of a gather is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Operation, Tensor, TensorLike

__all__ = ["IndexedSlices"]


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
