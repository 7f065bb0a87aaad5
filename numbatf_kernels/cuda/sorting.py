"""A stable sort of each row, and what follows from one. NaN is the largest, as on the CPU.

Short runs are ranked in shared memory. Pairs of runs are then merged, each element finding its
place by bisection, and only the first k of each run are kept.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from numbatf_kernels.codegen.simd import INT32
from numbatf_kernels.cuda.code import Array, helper, kernel
from numbatf_kernels.cuda.tape import GpuTape, NoKernel, require_reals
from numbatf_kernels.memory import Span, ceil_div


@helper
def _goes_first(other: Any, own: Any, is_earlier: bool, descends: int) -> bool:
    if not descends:
        other, own = own, other
    if is_earlier:
        return other >= own or other != other
    return other > own or (other != other and own == own)


@kernel
def _sort_runs(dtype: np.dtype, block: int) -> Callable[..., None]:
    real = dtype.type

    def sort_runs(
        x: Array, values: Array, places: Array, tasks: int, length: int, kept: int, descends: int
    ) -> None:
        """A block owns each run, which has an element for each of its threads."""
        run = cuda.shared.array(block, real)
        at, width = cuda.threadIdx.x, cuda.blockDim.x
        runs = (length + width - 1) // width
        for task in range(cuda.blockIdx.x, tasks, cuda.gridDim.x):
            first = task % runs * width
            count = min(width, length - first)
            if at < count:
                run[at] = x[task // runs * length + first + at]
            cuda.syncthreads()
            if at < count:
                own, rank = run[at], 0
                for other in range(count):
                    if _goes_first(run[other], own, other < at, descends):
                        rank += 1
                if rank < kept:
                    values[task * kept + rank], places[task * kept + rank] = own, first + at
            cuda.syncthreads()

    return sort_runs


@kernel
def _merge_runs() -> Callable[..., None]:
    def merge_runs(
        count: int,
        x: Array,
        origins: Array,
        values: Array,
        places: Array,
        length: int,
        width: int,
        k: int,
        descends: int,
    ) -> None:
        """Each run holds the first k of `width` elements. A thread moves one of them."""
        runs, kept, joint = (length + width - 1) // width, min(k, width), min(k, 2 * width)
        for task in range(cuda.grid(1), count, cuda.gridsize(1)):
            row, run, at = task // (runs * kept), task // kept % runs, task % kept
            if run * width + at < length:
                own, partner = x[task], run ^ 1
                start = (row * runs + partner) * kept
                low, high = 0, min(kept, length - partner * width)
                while low < high:
                    middle = (low + high) // 2
                    if _goes_first(x[start + middle], own, partner < run, descends):
                        low = middle + 1
                    else:
                        high = middle
                if at + low < joint:
                    into = (row * ((runs + 1) // 2) + run // 2) * joint + at + low
                    values[into], places[into] = own, origins[task]

    return merge_runs


def top_k(tape: GpuTape, x: Span, values: Span, indices: Span, descends: bool = True) -> None:
    """The first k of each sorted row of the matrix x, and their columns. k is values' width."""
    require_reals(x)
    (rows, length), k, block = x.shape, values.shape[1], tape.device.block
    if length >= 2**31:
        raise NoKernel

    def runs_of(width: int) -> tuple[Span, Span]:
        if width >= length:
            return values, indices
        shape = rows * ceil_div(length, width), min(k, width)
        return tape.scratch(shape, x.dtype), tape.scratch(shape, INT32)

    width = min(block, 32) if length <= 32 else block
    runs, tasks = runs_of(width), rows * ceil_div(length, width)
    sizes = tasks, length, min(k, width), descends
    tape.launch(_sort_runs(x.dtype, block), tasks, x, *runs, *sizes, threads=width)
    while width < length:
        longer = runs_of(2 * width)
        tape.spread(_merge_runs(), runs[0].size, *runs, *longer, length, width, k, descends)
        runs, width = longer, 2 * width


def ascending(tape: GpuTape, keys: Span) -> tuple[Span, Span]:
    """The keys in order, and the int32 place that each came from."""
    values, places = (tape.scratch((1, keys.size), dtype) for dtype in (keys.dtype, INT32))
    top_k(tape, keys.reshape(values.shape), values, places, descends=False)
    return values, places


@kernel
def _in_top_k(block: int) -> Callable[..., None]:
    def in_top_k(x: Array, targets: Array, k: Array, out: Array, rows: int, length: int) -> None:
        """A block owns each row. An element that is not finite counts as k rivals."""
        tallies = cuda.shared.array(block, np.int64)
        at, most = cuda.threadIdx.x, min(np.int64(k[0]), length)
        for row in range(cuda.blockIdx.x, rows, cuda.gridDim.x):
            target, rivals = np.int64(targets[row]), most
            if 0 <= target < length:
                own, rivals = x[row * length + target], 0
                for column in range(at, length, cuda.blockDim.x):
                    other = x[row * length + column]
                    if other - other != 0:
                        rivals += length
                    elif other > own:
                        rivals += 1
            tallies[at] = max(rivals, 0)
            cuda.syncthreads()
            if at == 0:
                for thread in range(1, cuda.blockDim.x):
                    tallies[0] += tallies[thread]
                out[row] = tallies[0] < most
            cuda.syncthreads()

    return in_top_k


def in_top_k(tape: GpuTape, x: Span, targets: Span, k: Span, out: Span) -> None:
    block = min(tape.device.block, 64)
    tape.launch(_in_top_k(block), out.size, x, targets, k, out, *x.shape, threads=block)
