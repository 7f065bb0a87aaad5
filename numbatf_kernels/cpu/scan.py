"""Running totals along an axis, taken in order. One lane of a vector follows one column."""

import numpy as np

from numbatf_kernels.codegen import native, scalars, simd, target
from numbatf_kernels.codegen.builder import Function, Variable, Words, either, loop, share
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape, Word


def scan(tape: Tape, x: Span, out: Span, combine: str, exclusive: bool, reverse: bool) -> None:
    """out[i, j, k] combines x[i, :j + 1, k] with a scalar primitive.

    `exclusive` leaves out x[i, j, k] itself, and `reverse` starts from the other end.
    """
    outer, length, inner = x.shape
    lanes = min(1 << (inner - 1).bit_length(), 4 * target.lanes(x.dtype.itemsize), 64)
    tasks = outer * -(-inner // lanes)
    cycles = tasks * length * (2 + lanes / 4) * max(scalars.PRIMITIVES[combine].cycles, 1)
    first, step = ((length - 1) * inner, -inner) if reverse else (0, inner)
    words: list[Word] = [x.at(first), out.at(first), tasks, length, inner, step]
    code = _scan_code(combine, x.dtype, lanes, exclusive)
    tape.run(code, words, f"scan {combine} {x.shape}", tape.parts_for(cycles, tasks))


@native.generated
def _scan_code(combine: str, dtype: np.dtype, lanes: int, exclusive: bool) -> Function:
    function = Function("scan", 3)
    table, part, parts = function.arguments
    words = Words(table)
    x, out = words.pointer(dtype), words.pointer(dtype)
    tasks, length, inner, step = words.integers(4)
    blocks = (inner + lanes - 1) / lanes
    with loop(*share(tasks, part, parts)) as task:
        column = task % blocks * lanes
        start, left = task / blocks * length * inner + column, inner - column
        for full in either(left >= lanes) if lanes > 1 else [True]:
            mask = None if full else simd.first_lanes(left, lanes)
            total = Variable(function.constant(scalars.identity(combine, dtype), dtype, lanes))
            with loop(0, length) as row:
                at, before = start + row * step, total.get()
                total.set(scalars.PRIMITIVES[combine].emit(before, (x + at).load(lanes, mask)))
                (out + at).store(before if exclusive else total.get(), mask)
    return function
