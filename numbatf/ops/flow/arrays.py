"""TensorArray: a list of tensors that a loop can read and fill."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.graph import get_default_graph
from numbatf.graph.shapes import TensorShape
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow import buffers

__all__ = ["TensorArray"]


class TensorArray:
    """An array of `size` tensors. Each write returns a new TensorArray, which must be used.

    It is one dense buffer, written in place. So an element may be written or read again whatever
    `clear_after_read` says, and one that was never written is zeros.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is TensorArray and (args or kwargs) and get_default_graph().is_eager:
            from numbatf.ops.flow.listed import EagerTensorArray

            return super().__new__(EagerTensorArray)
        return super().__new__(cls)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None or flow is not None:
            raise ValueError("A TensorArray has no handle, and cannot be made from one or a flow")
        if size is None:
            raise ValueError("Size must be provided if handle is not provided")
        self.dtype, self.dynamic_size = dtypes.as_dtype(dtype).base_dtype, bool(dynamic_size)
        self._infer_shape = infer_shape
        # One list for all the arrays that come from this one, so a loop's write informs them all.
        self._element: list[Shape] = [TensorShape(element_shape).sizes]
        self._create(size, name)

    def _create(self, size: Any, name: str | None) -> None:
        with ops.name_scope(name, "TensorArray", [size]) as scope:
            self._size = _indices(size, 0, "size")
            self._fixed_size = None if self.dynamic_size else ops.get_static_value(self._size)
            self._extents = buffers.UNWRITTEN(0, dtype=dtypes.int32, name="extents")
            self.flow: Tensor = buffers.UNWRITTEN(self._size, dtype=self.dtype, name=scope)

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._element[0])

    def identity(self) -> TensorArray:
        """The same array, once the control dependencies in force have run."""
        return self._with([ops.identity(part) for part in self._parts()])

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        with ops.name_scope(name, "TensorArraySizeV3", [self.flow]) as scope:
            if self._fixed_size is not None:
                return ops.constant(self._fixed_size, dtypes.int32, name=scope)
            size = self._size if self.dynamic_size else ops.shape(self.flow)[0]
            size.set_shape(())
            return ops.identity(size, scope)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The element at `index`."""
        with ops.name_scope(name, "TensorArrayReadV3", [self.flow, index]) as scope:
            return self._read(_indices(index, 0, "index"), scope)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices`, stacked."""
        with ops.name_scope(name, "TensorArrayGatherV3", [self.flow, indices]) as scope:
            return self._read(_indices(indices, 1, "indices"), scope)

    def stack(self, name: str | None = None) -> Tensor:
        """All the elements, along a new first axis."""
        with ops.name_scope(name, "TensorArrayStack", [self.flow]):
            return self.gather(ops.range(self.size()))

    def concat(self, name: str | None = None) -> Tensor:
        """All the elements, joined along their first axis."""
        with ops.name_scope(name, "TensorArrayConcatV3", [self.flow]) as scope:
            lengths = buffers.LENGTHS(ops.shape(self.flow), self._extents, self.size())
            joined = buffers.JOIN(self.flow, lengths, name=scope)
        if self._element[0]:
            joined.set_shape((None, *self._element[0][1:]))
        return joined

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        with ops.name_scope(name, "TensorArrayWrite", [self.flow, index, value]):
            return self._write(_indices(index, 0, "index"), value)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        with ops.name_scope(name, "TensorArrayScatter", [self.flow, indices, value]):
            return self._write(_indices(indices, 1, "indices"), value)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` as its first elements."""
        with ops.name_scope(name, "TensorArrayUnstack", [self.flow, value]):
            value = ops.convert_to_tensor(value, self.dtype, "value")
            return self.scatter(ops.range(ops.shape(value)[0]), value)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """The array of the pieces of `value`, cut along its first axis to `lengths`."""
        with ops.name_scope(name, "TensorArraySplit", [self.flow, value, lengths]):
            value = ops.convert_to_tensor(value, self.dtype, "value")
            lengths = _indices(ops.cast(lengths, dtypes.int32), 1, "lengths")
            pieces, known = buffers.SPLIT(value, lengths), ops.get_static_value(lengths)
            if value.sizes:
                is_even = known is not None and len(set(known)) == 1
                pieces.set_shape((None, known[0] if is_even else None, *value.sizes[1:]))
            array = self.unstack(pieces)
            if self._infer_shape:
                text = "The lengths differ, which needs a TensorArray with infer_shape=False"
                alike = ops.reduce_all(ops.equal(lengths, lengths[:1]))
                with ops.control_dependencies([ops.Assert(alike, [text])]):
                    return array.identity()
            rest = ops.tile(ops.shape(value)[None, 1:], [ops.size(lengths), 1])
            array._extents = ops.concat([lengths[:, None], rest], 1)
            return array

    def close(self, name: str | None = None) -> Any:
        """An op that does nothing: the memory is free after the array's last use."""
        return ops.no_op(name)

    def mark_used(self) -> None:
        """Does nothing, as numbatf gives no warning of a write whose result is dropped."""

    def _read(self, indices: Tensor, name: str) -> Tensor:
        whole, promised = ops.shape(self.flow), self.element_shape
        shape = buffers.ELEMENT_SHAPE(whole, self._extents, indices, self.size(), promised=promised)
        found = buffers.READ(self.flow, indices, shape, name=name)
        found.set_shape(indices.shape.concatenate(promised))
        return found

    def _write(self, indices: Tensor, value: Any) -> TensorArray:
        value = ops.convert_to_tensor(value, name="value", preferred_dtype=self.dtype)
        if value.dtype.base_dtype is not self.dtype:
            # As in TensorFlow, this is an error only if it is run.
            with ops.control_dependencies([ops.Assert(False, [self._wrong_dtype(value)])]):
                value = ops.identity(ops.zeros_like(value, self.dtype))
        rank = len(indices.sizes or ())
        element = sizes.with_rank_at_least(value.sizes, rank, "the value") and value.sizes[rank:]
        merged = sizes.merge(self._element[0], element, "Inconsistent shapes in a TensorArray:")
        if self._infer_shape:
            self._element[0] = merged
        array, ragged = copy.copy(self), not self._infer_shape
        array.flow = buffers.WRITE(
            self.flow, indices, value, grows=self.dynamic_size, ragged=ragged
        )
        if self.dynamic_size:
            last = ops.reduce_max(indices) if rank else indices
            array._size = ops.maximum(self._size, last + 1)
        if ragged:
            old, new, own = ops.shape(self.flow), ops.shape(array.flow), ops.shape(value)[rank:]
            array._extents = buffers.EXTENTS(self._extents, old, new, indices, own)
        return array

    def _wrong_dtype(self, value: Tensor) -> str:
        return (
            f"A {value.dtype.name} value is written to a TensorArray of {self.dtype.name}. If "
            "the function of a map_fn changes the dtype, pass its result type as `dtype`"
        )

    def _in_graph(self) -> TensorArray:
        return self

    def _parts(self) -> list[Tensor]:
        """The tensors that pass through a cond or a loop, the buffer first."""
        return [
            self.flow,
            *[self._size] * self.dynamic_size,
            *[self._extents] * (not self._infer_shape),
        ]

    def _with(self, parts: Sequence[Tensor]) -> TensorArray:
        array = copy.copy(self)
        array.flow = parts[0]
        array._size = parts[1] if self.dynamic_size else self._size
        array._extents = self._extents if self._infer_shape else parts[-1]
        return array


def _indices(value: Any, rank: int, what: str) -> Tensor:
    tensor = ops.convert_to_tensor(value, name=what, preferred_dtype=dtypes.int32)
    if tensor.dtype.base_dtype is not dtypes.int32:
        raise TypeError(f"A TensorArray's {what} must be int32, not {tensor.dtype.name}")
    shape = sizes.with_rank(tensor.sizes, rank, f"a TensorArray's {what}")
    return tensor if tensor.sizes is not None else ops.ensure_shape(tensor, shape)
