"""Random numbers and running totals, from the CPU's formulas."""

from collections.abc import Iterator

import numpy as np

from numbatf_kernels.codegen import scalars, simd
from numbatf_kernels.codegen.builder import Variable, loop, when
from numbatf_kernels.codegen.simd import UINT64, Vec
from numbatf_kernels.cpu import philox
from numbatf_kernels.cuda.code import read, write
from numbatf_kernels.cuda.tape import GpuTape, NoKernel
from numbatf_kernels.memory import Span, ceil_div
from numbatf_kernels.tape import Word

_LONG = 4096  # a few columns of more rows than this are done sooner by the host


def fill(tape: GpuTape, state: Span, out: Span, distribution: str) -> None:
    """The same numbers as on the CPU. A thread draws each group of them."""
    words: list[Word] = [state.at(), out.at(), out.size]
    groups = ceil_div(out.size * out.dtype.itemsize, 16)
    tape.formula(_philox, groups, words, f"{distribution} {out.shape}", distribution, out.dtype)


def _philox(thread: Vec, words: Iterator[Vec], distribution: str, dtype: np.dtype) -> None:
    groups, state, out, size = words
    with when(thread < groups):
        start = [read(state + 8 * at, UINT64) for at in range(3)]
        values = philox.draw_group(start, thread.to(UINT64), distribution, dtype)
        for number, value in enumerate(values):
            at = thread * len(values) + number
            with when(at < size):
                write(out + at * dtype.itemsize, value)


def scan(tape: GpuTape, x: Span, out: Span, combine: str, exclusive: bool, reverse: bool) -> None:
    """A thread follows each column."""
    outer, length, inner = x.shape
    if length > _LONG and outer * inner < 32:
        raise NoKernel
    first, step = ((length - 1) * inner, -inner) if reverse else (0, inner)
    words: list[Word] = [x.at(first), out.at(first), length, inner, step]
    options = combine, x.dtype, exclusive
    tape.formula(_scan, outer * inner, words, f"scan {combine} {x.shape}", *options)


def _scan(
    thread: Vec, words: Iterator[Vec], combine: str, dtype: np.dtype, exclusive: bool
) -> None:
    columns, x, out, length, inner, step = words
    with when(thread < columns):
        start = thread / inner * length * inner + thread % inner
        total = Variable(simd.constant(thread.builder, scalars.identity(combine, dtype), dtype))
        with loop(0, length) as row:
            at, before = (start + row * step) * dtype.itemsize, total.get()
            total.set(scalars.compute(combine, dtype, [before, read(x + at, dtype)]))
            write(out + at, before if exclusive else total.get())
