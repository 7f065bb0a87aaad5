"""The specs of the values that no dataset holds, and the spec of any value."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.data.composites import TypeSpec, spec_of
from numbatf.graph import dtypes, tensor
from numbatf.graph.shapes import TensorShape
from numbatf.version2.common import is_composite

TensorLike = (
    tensor.TensorLike
    | int
    | float
    | bool
    | str
    | bytes
    | complex
    | tuple
    | list
    | np.ndarray
    | np.generic
)
"""What converts to a tensor."""


class IndexedSlicesSpec(TypeSpec):
    """The dense shape and the dtypes of an IndexedSlices."""

    value_type = ops.IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        size_type = dense_shape_dtype and dtypes.as_dtype(dense_shape_dtype)
        kinds = dtypes.as_dtype(dtype), dtypes.as_dtype(indices_dtype), size_type
        self._arguments = TensorShape(shape), *kinds, TensorShape(indices_shape).with_rank(1)

    def _key(self) -> tuple[Any, ...]:
        return self._arguments


def type_spec_from_value(value: Any) -> Any:
    """The spec of a tensor of any kind, of a dataset, or of what converts to a tensor."""
    if isinstance(value, ops.IndexedSlices):
        size_type = None if value.dense_shape is None else value.dense_shape.dtype
        shape = TensorShape([None]).concatenate(value.values.shape[1:])
        return IndexedSlicesSpec(
            shape, value.dtype, value.indices.dtype, size_type, value.indices.shape
        )
    if is_composite(value) or hasattr(value, "_type_spec"):
        return spec_of(value)
    try:
        return spec_of(ops.convert_to_tensor(value))
    except (TypeError, ValueError):
        raise TypeError(f"Could not build a TypeSpec for {value!r:.200}") from None
