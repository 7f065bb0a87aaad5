"""Calls of hot kernels."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from numbatf.ir import complex_math
from numbatf.ir.elementwise import cast
from numbatf.ir.folding import constant
from numbatf.ir.reductions import reduce
from numbatf.ir.values import Call, Counter, Result, Value
from numbatf.ir.views import broadcast, contiguous, layout, reshape, transpose
from numbatf_kernels.codegen.scalars import is_half
from numbatf_kernels.cpu import matmul as cpu_matmul


def call(
    routine: Callable[..., None],
    inputs: Sequence[Value],
    results: Sequence[tuple[Sequence[int], np.dtype]],
    *options: Hashable,
    strided: bool = False,
) -> list[Value]:
    """The (shape, dtype) `results` of `routine(tape, *inputs, *results, *options)`.

    The routine is not called if every result is empty, and it must not write to its inputs.
    """
    kinds = [(tuple(shape), np.dtype(dtype)) for shape, dtype in results]
    operands = [
        value if strided and not isinstance(layout(value)[0], Counter) else contiguous(value)
        for value in inputs
    ]
    node = Call(routine, operands, kinds, options, strided)
    return [
        Result(node, at, *kind) if math.prod(kind[0]) else constant(np.empty(*kind))
        for at, kind in enumerate(kinds)
    ]


def matmul(a: Value, b: Value) -> Value:
    """The product over the last two axes; the others broadcast. Views are read where they lie."""
    if a.dtype.kind == "c":
        (p, q), (r, s) = complex_math.parts(a), complex_math.parts(b)
        return complex_math.join(matmul(p, r) - matmul(q, s), matmul(p, s) + matmul(q, r))
    if is_half(a.dtype):
        return cast(matmul(cast(a, np.float32), cast(b, np.float32)), a.dtype)
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    a, b = broadcast(a, (*batch, rows, depth)), broadcast(b, (*batch, depth, columns))
    shape = (*batch, rows, columns)
    if depth == 1:
        return a * b
    # With a vector on one side nothing is reused, so a fused loop does better than a tile.
    if columns == 1 and layout(a)[1][-1] != 1:
        return reshape(reduce("add", _swapped(a) * b, [-2]), shape)
    if columns == 1:
        return reshape(reduce("add", a * _swapped(b), [-1]), shape)
    if rows == 1 and layout(b)[1][-2] == 1:
        return reshape(reduce("add", _swapped(b) * a, [-1]), shape)
    return call(cpu_matmul.matmul, [a, b], [(shape, a.dtype)], strided=True)[0]


def _swapped(x: Value) -> Value:
    return transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])
