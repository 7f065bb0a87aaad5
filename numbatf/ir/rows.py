"""Arrays of rows, as a TensorArray and a loop's history are: a buffer with room to spare."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.ir.elementwise import cast
from numbatf.ir.folding import folded, integers
from numbatf.ir.indexing import place
from numbatf.ir.values import Counter, Take, Value
from numbatf.ir.views import broadcast, contiguous, full, index, layout, reshape

UNSHAPED = (0,) * 5
"""The shape of the rows of a buffer that has not been written to."""


def blank(dtype: np.dtype) -> Any:
    return b"" if dtype.hasobject else 0


def fit(x: Value, shape: Sequence[int]) -> Value:
    """`x` cut down, or filled out with zeros, to `shape`."""
    if x.shape == tuple(shape):
        return x
    zeros = full(shape, blank(x.dtype), x.dtype)
    if not x.size or not zeros.size:
        return zeros
    if x.rank != len(shape):
        raise ValueError(f"elements of ranks {x.rank - 1} and {len(shape) - 1} are mixed")
    both = [slice(min(pair)) for pair in zip(x.shape, shape, strict=True)]
    part = index(x, *both)
    return part if part.shape == zeros.shape else place(zeros, part, *both)


def grown_to(buffer: Value, shape: tuple[int, ...]) -> Value:
    """The buffer with `shape`, if that only adds rows or gives them their shape. Else as it is."""
    if buffer.rank and shape and (buffer.shape[1:] in (UNSHAPED, shape[1:])):
        return fit(buffer, (max(buffer.shape[0], shape[0]), *shape[1:]))
    return buffer


def is_prefix(indices: Value) -> bool:
    """Whether the indices are known to be 0, 1, 2 and so on."""
    is_vector = indices.is_constant and indices.rank == 1
    return is_vector and integers(indices) == list(range(indices.size))


def read(buffer: Value, indices: Value) -> Value:
    """The rows at the indices. A buffer that is a view is read where it lies."""
    shape = (*indices.shape, *buffer.shape[1:])
    if not buffer.size or not indices.size:
        return full(shape, blank(buffer.dtype), buffer.dtype)
    if is_prefix(indices) and indices.size <= buffer.shape[0]:
        return index(buffer, slice(indices.size))
    if not layout(buffer)[1][0] or (indices.is_constant and not indices.rank):
        row = min(max(integers(indices)[0], 0), buffer.shape[0] - 1) if indices.is_constant else 0
        return broadcast(index(buffer, row), shape)
    source, strides, start = layout(buffer)
    if isinstance(source, Counter):
        source, strides, start = layout(contiguous(buffer))
    offsets = reshape(cast(indices, np.int64) * strides[0], indices.shape + (1,) * len(strides[1:]))
    walk = (0,) * indices.rank + strides[1:]
    return folded(Take(shape, [source, broadcast(offsets, shape)], walk, start))
