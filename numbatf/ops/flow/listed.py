"""The TensorArray of eager execution: a Python list of tensors."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, errors, sizes
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow.arrays import TensorArray


class EagerTensorArray(TensorArray):
    """A write changes the array itself, and returns it."""

    flow: Any = None

    def _create(self, size: Any, name: str | None) -> None:
        self._items: list[Tensor | None] = [None] * int(size)

    def identity(self) -> TensorArray:
        return self

    def size(self, name: str | None = None) -> Tensor:
        return ops.constant(len(self._items))

    def read(self, index: Any, name: str | None = None) -> Tensor:
        at = int(index)
        if not 0 <= at < len(self._items):
            text = f"Tried to read from index {at} but array size is: {len(self._items)}"
            raise errors.OutOfRangeError(None, None, text)
        item = self._items[at]
        if item is None:
            others = [x.sizes for x in self._items if x is not None] or [self._element[0]]
            if not sizes.is_known(others[0]):
                text = f"Index {at} of the TensorArray was never written, and its shape is unknown"
                raise errors.InvalidArgumentError(None, None, text)
            return ops.zeros(others[0], self.dtype)
        return item

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        items = [self.read(at) for at in ops.convert_to_tensor(indices, dtypes.int32).numpy()]
        shape = self._element[0] if sizes.is_known(self._element[0]) else ()
        return ops.stack(items) if items else ops.zeros([0, *(shape or ())], self.dtype)

    def concat(self, name: str | None = None) -> Tensor:
        items = list(map(self.read, range(len(self._items))))
        return ops.concat(items, 0) if items else self.stack()

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        at, value = int(index), ops.convert_to_tensor(value, preferred_dtype=self.dtype)
        if at < 0 or (at >= len(self._items) and not self.dynamic_size):
            text = f"Tried to write to index {at}, but the array has the size {len(self._items)}"
            raise errors.OutOfRangeError(None, None, text)
        if value.dtype is not self.dtype:
            raise errors.InvalidArgumentError(None, None, self._wrong_dtype(value))
        merged = sizes.merge(self._element[0], value.sizes, "Inconsistent shapes in a TensorArray:")
        if self._infer_shape:
            self._element[0] = merged
        self._items += [None] * (at + 1 - len(self._items))
        self._items[at] = value
        return self

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        value = ops.convert_to_tensor(value, self.dtype)
        rows = ops.unstack(value) if value.shape.as_list()[0] else []
        for at, row in zip(ops.convert_to_tensor(indices, dtypes.int32).numpy(), rows, strict=True):
            self.write(at, row)
        return self

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        for at, piece in enumerate(ops.split(ops.convert_to_tensor(value, self.dtype), lengths)):
            self.write(at, piece)
        return self

    def _in_graph(self) -> TensorArray:
        """The same elements, in an array that can pass through a cond or a loop."""
        options: Any = {
            "infer_shape": self._infer_shape,
            "element_shape": TensorShape(self._element[0]),
        }
        array = TensorArray(self.dtype, len(self._items), self.dynamic_size, **options)
        for at, item in enumerate(self._items):
            array = array if item is None else array.write(at, item)
        return array
