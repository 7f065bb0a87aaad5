"""The arguments of padded_batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.data import structure
from numbatf.graph import dtypes
from numbatf.graph.convert import dtype_within
from numbatf.graph.shapes import TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.static import static_of
from numbatf.graph.tensor import Tensor


def _shape(given: Any, spec: TensorSpec) -> tuple[Tensor, TensorShape]:
    """The sizes, with -1 for "the longest in the batch", and what is known of them."""
    if dtype_within(given) is not None:
        tensor = ops.convert_to_tensor(given, preferred_dtype=dtypes.int64)
        if tensor.dtype.base_dtype is not dtypes.int64:
            raise TypeError(f"A padded shape must be a vector of int64, not {tensor.dtype.name}")
        if tensor.shape.rank not in (None, 1):
            raise ValueError(f"A padded shape must be a vector, not of shape {tensor.shape}")
        entries = static_of(tensor).entries
    else:
        given = spec.shape if given is None else given
        if isinstance(given, list | tuple | np.ndarray):
            given = [None if isinstance(x, int | np.integer) and x == -1 else x for x in given]
        entries = tuple(TensorShape(given).as_list())
        tensor = ops.constant([-1 if x is None else x for x in entries], dtypes.int64)
    shape = TensorShape(entries and [None if x == -1 else x for x in entries])
    if entries is not None and spec.shape.sizes is not None:
        pairs = zip(shape.as_list(), spec.shape.sizes, strict=False)
        if len(entries) != spec.shape.rank or any(a is not None and a < (b or 0) for a, b in pairs):
            raise ValueError(f"The padded shape {shape} cannot hold elements of shape {spec.shape}")
    return tensor, shape


def _value(given: Any, spec: TensorSpec) -> Tensor:
    if given is None:
        given = b"" if spec.dtype is dtypes.string else np.zeros((), spec.dtype.storage)
    value = ops.convert_to_tensor(given, name="padding_value", preferred_dtype=spec.dtype)
    if value.shape.rank not in (None, 0):
        raise ValueError(f"A padding value must be a scalar, not of shape {value.shape}")
    if value.dtype.base_dtype is not spec.dtype:
        raise TypeError(f"A {spec.dtype.name} cannot be padded with a {value.dtype.name}")
    return value


def padding(spec: Any, shapes: Any, values: Any) -> tuple[list[Tensor], Any]:
    """The tensors of the shapes and then of the values, and the spec of a padded element."""
    specs = structure.leaves(spec)
    if not all(isinstance(x, TensorSpec) for x in specs):
        raise TypeError("padded_batch takes only dense tensors. batch also takes sparse ones.")
    if shapes is None and any(x.shape.rank is None for x in specs):
        raise ValueError(f"padded_batch needs `padded_shapes`, as a rank is not known in {spec}")
    shapes = [None] * len(specs) if shapes is None else structure.leaves_like(spec, shapes)
    is_one = not isinstance(values, tuple | list | Mapping)
    values = [values] * len(specs) if is_one else structure.leaves_like(spec, values)
    tensors, known = zip(*map(_shape, shapes, specs), strict=True)
    padded = structure.arranged(spec, map(structure.reshaped, specs, known))
    return [*tensors, *map(_value, values, specs)], padded
