"""TensorSpec: what is known of a tensor before there is one."""

from __future__ import annotations

from typing import Any

from numbatf.graph import dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor


class TensorSpec:
    """A shape, a dtype and perhaps a name."""

    __slots__ = ("dtype", "name", "shape")
    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), dtypes.as_dtype(dtype), name

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"`tensor` should be a tf.Tensor, not {tensor!r}")
        return cls(
            tensor.shape, tensor.dtype, name or (None if tensor.graph.is_eager else tensor.op.name)
        )

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor that fits this spec fits the other."""
        if type(other) is not type(self) or other.name not in (None, self.name):
            return False
        return self.dtype is other.dtype and self.shape.is_subtype_of(other.shape)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could fit both."""
        same_dtype = self.dtype.is_compatible_with(spec_or_tensor.dtype)
        return same_dtype and self.shape.is_compatible_with(spec_or_tensor.shape)

    def most_specific_compatible_type(self, other: TensorSpec) -> TensorSpec:
        """The tightest spec that all tensors of either fit."""
        if type(other) is not type(self) or (self.dtype, self.name) != (other.dtype, other.name):
            raise ValueError(f"No TensorSpec is compatible with both {self} and {other}")
        shape = self.shape.most_specific_compatible_shape(other.shape)
        return type(self)(shape, self.dtype, self.name)

    def _key(self) -> tuple[Any, ...]:
        return self.shape.sizes, self.dtype, self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._key()

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
