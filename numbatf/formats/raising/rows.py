"""A TensorArray or a TensorList, as a buffer of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numbatf import ir, ops
from numbatf.formats.raising.values import Compound
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ir import rows
from numbatf.ops.flow import buffers

ADD = Op("_AddRows", "x: T, y: T -> T")
ADD.gradient(lambda op, dy: [buffers.fit_like(dy, x) for x in op.inputs])


@ADD.lowering
def _(x: ir.Value, y: ir.Value) -> ir.Value:
    """The sum of two buffers, which may be unwritten, or have room for rows of other sizes."""
    x, y = rows.grown_to(x, y.shape), rows.grown_to(y, x.shape)
    shape = tuple(map(max, x.shape, y.shape))
    return rows.fit(x, shape) + rows.fit(y, shape)


@dataclass(eq=False)
class Array:
    """What stays the same in all the versions of an array. It is also a TensorArray's handle."""

    element: TensorShape
    grows: bool = False
    ragged: bool = True
    latest: Any = None
    """The last version that was built, whose shape is that of the array's gradient."""


class Rows(Compound):
    """One version of an array: its buffer, its size, and each row's shape if these differ."""

    def __init__(self, array: Array, parts: Sequence[Tensor]) -> None:
        self.array, self.parts = array, tuple(parts)
        self.buffer, self.size, self.extents = parts
        array.latest = self

    @classmethod
    def unwritten(cls, array: Array, size: Tensor, dtype: DType) -> Rows:
        if dtype in (dtypes.variant, dtypes.resource):
            raise TypeError("numbatf has no lists of lists, of optionals or of resources")
        size = scalar(size)
        return cls(array, [buffers.UNWRITTEN(size, dtype=dtype), size, nothing(dtypes.int32)])

    def of(self, parts: Sequence[Tensor]) -> Rows:
        return Rows(self.array, parts)

    def read(self, indices: Tensor, promised: Any = None) -> Tensor:
        """The rows at a scalar or a vector of indices. They have the shape `promised`."""
        element = self.array.element.merge_with(TensorShape(promised))
        whole = ops.shape(self.buffer)
        shape = buffers.ELEMENT_SHAPE(whole, self.extents, indices, self.size, promised=element)
        found = buffers.READ(self.buffer, indices, shape)
        found.set_shape(indices.shape.concatenate(element))
        return found

    def write(self, indices: Tensor, values: Tensor, grows: bool = False) -> Rows:
        grows, ragged = grows or self.array.grows, self.array.ragged
        buffer = buffers.WRITE(self.buffer, indices, values, grows=grows, ragged=ragged)
        size, extents = self.size, self.extents
        if grows:
            size = ops.maximum(size, ops.reduce_max(indices) + 1)
        if ragged:
            own = ops.shape(values)[len(indices.sizes or ()) :]
            extents = buffers.EXTENTS(
                extents, ops.shape(self.buffer), ops.shape(buffer), indices, own
            )
        return self.of([buffer, size, extents])

    def lengths(self) -> Tensor:
        return buffers.LENGTHS(ops.shape(self.buffer), self.extents, self.size)

    def concatenated(self) -> list[Tensor]:
        """The rows joined along their first axis, and the length of each."""
        lengths = self.lengths()
        return [buffers.JOIN(self.buffer, lengths), ops.cast(lengths, dtypes.int64)]

    def split(self, value: Tensor, lengths: Tensor) -> Rows:
        lengths = ops.cast(lengths, dtypes.int32)
        written = self.write(ops.range(ops.size(lengths)), buffers.SPLIT(value, lengths))
        rest = ops.tile(ops.shape(value)[None, 1:], [ops.size(lengths), 1])
        return self.of([*written.parts[:2], ops.concat([lengths[:, None], rest], 1)])


def nothing(dtype: DType) -> Tensor:
    """A buffer of no rows."""
    return buffers.UNWRITTEN(0, dtype=dtype)


def scalar(tensor: Tensor) -> Tensor:
    return _of_rank(tensor, 0)


def vector(tensor: Tensor) -> Tensor:
    return _of_rank(tensor, 1)


def _of_rank(tensor: Tensor, rank: int) -> Tensor:
    shape = sizes.with_rank(tensor.sizes, rank, "an index or a size")
    return tensor if tensor.sizes is not None else ops.ensure_shape(tensor, shape)
