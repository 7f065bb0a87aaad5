"""Reductions over axes."""

import math
from collections.abc import Iterable

from numbatf.ir import complex_math
from numbatf.ir.elementwise import cast
from numbatf.ir.folding import folded
from numbatf.ir.indexing import concatenate
from numbatf.ir.values import Reduce, Value
from numbatf.ir.views import full, index, reshape, transpose
from numbatf_kernels.codegen.scalars import identity, is_half
from numbatf_kernels.codegen.simd import FLOAT32


def reduce(name: str, x: Value, axes: Iterable[int] | None = None, keepdims: bool = False) -> Value:
    """Combines with "add", "multiply", "maximum", "minimum", "and" or "or". Axes default to all."""
    chosen = range(x.rank) if axes is None else {axis % x.rank for axis in axes}
    if is_half(x.dtype):
        return cast(reduce(name, cast(x, FLOAT32), chosen, keepdims), x.dtype)
    ones = [1 if axis in chosen else size for axis, size in enumerate(x.shape)]
    shape = ones if keepdims else [size for axis, size in enumerate(x.shape) if axis not in chosen]
    busy = tuple(sorted(axis for axis in chosen if x.shape[axis] != 1))
    if not x.size:
        return full(shape, identity(name, x.dtype), x.dtype)
    if not busy:
        return reshape(x, shape)
    if x.dtype.kind != "c":
        return reshape(folded(Reduce(name, x, busy)), shape)
    if name == "add":
        return complex_math.join(
            *(reduce(name, z, chosen, keepdims) for z in complex_math.parts(x))
        )
    # A product's parts depend on each other, so it is taken by halving.
    x = transpose(x, [*busy, *(axis for axis in range(x.rank) if axis not in busy)])
    x = reshape(x, (x.size // math.prod(shape), math.prod(shape)))
    while x.shape[0] > 1:
        half = x.shape[0] // 2
        pairs = index(x, slice(half)) * index(x, slice(half, 2 * half))
        x = concatenate([pairs, index(x, slice(2 * half, None))], 0)
    return reshape(x, shape)
