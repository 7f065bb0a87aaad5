"""Products on a GPU: matmul, and convolution and its gradients with nothing unrolled in memory.

The CPU's routines work out the axes of each. Those that are large plain matrices go to cuBLAS.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import cuda

from numbatf_kernels.cpu import loops
from numbatf_kernels.cpu.contraction import Axis, Contraction
from numbatf_kernels.cuda.axes import Axes, locate, merged, packed
from numbatf_kernels.cuda.blas import Matrix, Product
from numbatf_kernels.cuda.code import Array, kernel
from numbatf_kernels.cuda.tape import GpuTape, require_reals
from numbatf_kernels.memory import Span, ceil_div, round_up

LEAST_FOR_BLAS = 1 << 22  # multiplications
_BUSY_BLOCKS = 256  # enough to fill a large card


class _Sizes(NamedTuple):
    tasks: int
    batch: int
    rows: int
    depth: int
    piece: int  # of the depth, for one task
    share: int  # how far apart the pieces' results are
    adds: int
    a_by_depth: int  # whether neighbouring threads read along the depth
    b_by_depth: int
    a: int
    b: int
    c: int


@kernel
def _product(dtype: np.dtype, side: int, each: int) -> Callable[..., None]:
    real, edge, pitch = dtype.type, side * each, side * each + 1

    def product(
        a: Array,
        b: Array,
        c: Array,
        batch: Axes,
        rows: Axes,
        depth: Axes,
        columns: Axis,
        n: _Sizes,
    ) -> None:
        """A block owns a tile of c, and each of its threads `each` by `each` sums in registers."""
        left = cuda.shared.array((side, pitch), real)
        right = cuda.shared.array((side, pitch), real)
        sums = cuda.local.array((each, each), real)
        in_a = cuda.local.array(each, np.int64)
        x, y = cuda.threadIdx.x % side, cuda.threadIdx.x // side
        a_k, a_m = (x, y) if n.a_by_depth else (y, x)
        b_k, b_n = (x, y) if n.b_by_depth else (y, x)
        down, across = (n.rows + edge - 1) // edge, (columns.size + edge - 1) // edge
        for task in range(cuda.blockIdx.x, n.tasks, cuda.gridDim.x):
            top, first, outer = (
                task // across % down * edge,
                task % across * edge,
                task // (across * down),
            )
            batch_a, batch_b, batch_c = locate(batch, outer % n.batch)
            start = outer // n.batch * n.piece
            stop = min(start + n.piece, n.depth)
            for i in range(each):
                # Past the end, the last row is read again. Its sums are not stored.
                in_a[i] = n.a + batch_a + locate(rows, min(top + a_m + side * i, n.rows - 1))[0]
                for j in range(each):
                    sums[i, j] = 0
            for k in range(start, stop, side):
                at_a, at_b = locate(depth, k + a_k)[0], n.b + batch_b + locate(depth, k + b_k)[1]
                for i in range(each):
                    at = at_b + min(first + b_n + side * i, columns.size - 1) * columns.b
                    left[a_k, a_m + side * i] = a[in_a[i] + at_a] if k + a_k < stop else real(0)
                    right[b_k, b_n + side * i] = b[at] if k + b_k < stop else real(0)
                cuda.syncthreads()
                for step in range(side):
                    for i in range(each):
                        factor = left[step, y + side * i]
                        for j in range(each):
                            sums[i, j] += factor * right[step, x + side * j]
                cuda.syncthreads()
            for i in range(each):
                row = top + y + side * i
                at = n.c + outer // n.batch * n.share + batch_c + locate(rows, row)[2]
                for j in range(each):
                    column = first + x + side * j
                    if row < n.rows and column < columns.size:
                        c[at + column] = c[at + column] + sums[i, j] if n.adds else sums[i, j]

    return product


def contract(
    tape: GpuTape, a: Span, b: Span, c: Span, problem: Contraction, title: str, adds: bool = False
) -> None:
    require_reals(c)
    groups = batch, rows, depth = [merged(group) for group in problem[:3]]
    count, height, length = (math.prod(axis.size for axis in group) for group in groups)
    columns, side = problem.columns, tape.device.side
    if count * height * length * columns.size >= LEAST_FOR_BLAS:
        product = _for_blas(groups, columns, c.dtype, adds)
        if product is not None and tape.device.blas is not None:
            in_a, in_b, in_c = problem.starts
            tape.add(product, [b.at(in_b), a.at(in_a), c.at(in_c)], f"cuBLAS {title}")
            return
    tiles = count * ceil_div(height, 4 * side) * ceil_div(columns.size, 4 * side)
    # Few tiles of a deep product, as a filter's gradient has, would leave most of a card idle.
    can_split = not adds and count * height * columns.size == c.size
    pieces = max(min(_BUSY_BLOCKS // tiles, length // (8 * side)), 1) if can_split else 1
    piece = round_up(ceil_div(length, pieces), side)
    pieces = ceil_div(length, piece)
    out = c if pieces == 1 else tape.scratch((pieces, c.size), c.dtype)
    by_depth = abs(depth[-1].a) <= abs(rows[-1].a), abs(depth[-1].b) <= abs(columns.b)
    sizes = _Sizes(
        tiles * pieces, count, height, length, piece, c.size, adds, *by_depth, *problem.starts
    )
    axes = packed(batch, 2), packed(rows, 4 if len(rows) > 1 else 1), packed(depth), columns
    tape.launch(_product(c.dtype, side, 4), sizes.tasks, a, b, out, *axes, sizes)
    if pieces > 1:
        loops.run_loop(tape, loops.sum_rows(out, c))


def _for_blas(
    groups: Sequence[Sequence[Axis]], columns: Axis, dtype: np.dtype, adds: bool
) -> Product | None:
    """BLAS stores by columns, so it is asked for the transpose: c' = b' @ a'."""
    if dtype.kind != "f" or any(len(group) > 1 for group in groups):
        return None
    (batch,), (rows,), (depth,) = groups

    def matrix(height: int, down: int, width: int, across: int, step: int) -> Matrix | None:
        if step >= 0 and down == 1 and height <= across < 2**31:
            return Matrix(False, across, step)
        if step >= 0 and across == 1 and width <= down < 2**31:
            return Matrix(True, down, step)
        return None

    first = matrix(columns.size, columns.b, depth.size, depth.b, batch.b)
    second = matrix(depth.size, depth.a, rows.size, rows.a, batch.a)
    out = matrix(columns.size, 1, rows.size, rows.c, batch.c)
    sizes = batch.size, columns.size, rows.size, depth.size
    if not first or not second or not out or out.is_transposed or max(sizes) >= 2**31:
        return None
    return Product(dtype, *sizes, first, second, out, adds)
