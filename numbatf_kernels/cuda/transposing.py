"""Copies that swap the innermost axis, through shared memory so that both sides are coalesced."""

import math
from collections.abc import Callable

import numpy as np
from numba import cuda

from numbatf_kernels.cpu.contraction import Axis
from numbatf_kernels.cuda.axes import Axes, locate, packed
from numbatf_kernels.cuda.code import Array, kernel
from numbatf_kernels.cuda.tape import GpuTape
from numbatf_kernels.loop import Loop
from numbatf_kernels.memory import Span, ceil_div

_LEAST_SIZE = 16  # a narrower copy would leave most of each tile empty


@kernel
def _transposition(dtype: np.dtype, side: int) -> Callable[..., None]:
    bits, edge, pitch = dtype.type, 2 * side, 2 * side + 1  # a column then meets every bank

    def transposition(
        x: Array, y: Array, tiles: int, outer: Axes, rows: Axis, columns: Axis, starts: Axes
    ) -> None:
        """Rows are adjacent in x, and columns in y. A block owns each tile."""
        tile = cuda.shared.array((edge, pitch), bits)
        lane, first = cuda.threadIdx.x % edge, cuda.threadIdx.x // edge
        down, across = (rows.size + edge - 1) // edge, (columns.size + edge - 1) // edge
        for task in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
            top, left = task // across % down * edge, task % across * edge
            in_x, in_y, _ = locate(outer, task // (across * down))
            for at in range(first, edge, side // 2):
                if top + lane < rows.size and left + at < columns.size:
                    tile[at, lane] = x[starts[0] + in_x + top + lane + (left + at) * columns.a]
            cuda.syncthreads()
            for at in range(first, edge, side // 2):
                if top + at < rows.size and left + lane < columns.size:
                    y[starts[1] + in_y + (top + at) * rows.b + left + lane] = tile[lane, at]
            cuda.syncthreads()

    return transposition


def transpose(tape: GpuTape, loop: Loop) -> bool:
    """Adds an arranged loop to the tape if all it does is such a copy, and says whether it did."""
    names, (store, *others) = [step.name for step in loop.body], loop.stores
    if names not in (["load"], ["load", "copy"]) or others or store.combine or store.offset:
        return False
    source, into = loop.accesses[loop.body[0].access], loop.accesses[store.access]
    *axes, columns = map(Axis, loop.shape, source.strides, into.strides)
    rows = next((axis for axis in axes if axis.a == 1 and axis.size >= _LEAST_SIZE), None)
    if rows is None or columns.size < _LEAST_SIZE or columns.b != 1 or columns.a in (0, 1):
        return False
    assert source.span is not None and into.span is not None
    if source.span.dtype.itemsize > 8:
        return False
    axes.remove(rows)
    side, bits = tape.device.side, np.dtype(f"u{source.span.dtype.itemsize}")
    x, y = (Span(span.buffer, bits, span.shape, span.offset) for span in (source.span, into.span))
    tiles = math.prod(axis.size for axis in axes)
    tiles *= ceil_div(rows.size, 2 * side) * ceil_div(columns.size, 2 * side)
    geometry = packed(axes, 2), rows, columns, (source.start, into.start)
    tape.launch(_transposition(bits, side), tiles, x, y, tiles, *geometry)
    return True
