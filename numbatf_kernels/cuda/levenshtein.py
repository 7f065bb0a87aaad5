"""Edit distance. The cells of one diagonal of the table do not depend on each other."""

from collections.abc import Callable

import numpy as np
from numba import cuda

from numbatf_kernels.codegen.simd import INT32, INT64
from numbatf_kernels.cpu import loops
from numbatf_kernels.cuda.code import Array, helper, kernel
from numbatf_kernels.cuda.tape import GpuTape
from numbatf_kernels.memory import Span


@helper
def _sequence(indices: Array, entry: int, shape: Array, rank: int) -> int:
    """The number of the sequence that an entry is in, or -1 if it is outside the shape."""
    number = 0
    for axis in range(rank):
        index = indices[entry * (rank + 1) + axis]
        if index < 0 or index >= shape[axis]:
            return -1
        number = number * shape[axis] + index
    return number


@kernel
def _find_starts() -> Callable[..., None]:
    def find_starts(
        count: int, indices: Array, shape: Array, starts: Array, valid: Array, rank: int, last: int
    ) -> None:
        """A thread marks the sequences that begin at its entry. One more entry ends the last."""
        for entry in range(cuda.grid(1), count, cuda.gridsize(1)):
            previous = _sequence(indices, entry - 1, shape, rank) if entry else -1
            own = _sequence(indices, entry, shape, rank) if entry < count - 1 else last
            if own < max(previous, 0):
                valid[0] = 0
            for sequence in range(previous + 1, own + 1):
                starts[sequence] = entry

    return find_starts


@kernel
def _edit_distances() -> Callable[..., None]:
    def edit_distances(
        guesses: Array,
        truths: Array,
        starts: Array,
        valid: Array,
        cells: Array,
        out: Array,
        pairs: int,
        normalize: int,
    ) -> None:
        """A block owns each pair, and keeps its last three diagonals in `cells`."""
        for pair in range(cuda.blockIdx.x, pairs if valid[0] and valid[1] else 0, cuda.gridDim.x):
            guess, truth = starts[pair], starts[pairs + 1 + pair]
            rows, columns = starts[pair + 1] - guess, starts[pairs + 2 + pair] - truth
            for diagonal in range(rows + columns + 1):
                now = 3 * (truth + pair) + diagonal % 3 * (columns + 1)
                last = 3 * (truth + pair) + (diagonal + 2) % 3 * (columns + 1)
                older = 3 * (truth + pair) + (diagonal + 1) % 3 * (columns + 1)
                first, stop = max(diagonal - rows, 0), min(diagonal, columns) + 1
                for j in range(first + cuda.threadIdx.x, stop, cuda.blockDim.x):
                    i, distance = diagonal - j, diagonal
                    if i and j:
                        change = 1 if guesses[guess + i - 1] != truths[truth + j - 1] else 0
                        gap = min(cells[last + j], cells[last + j - 1]) + 1
                        distance = min(gap, cells[older + j - 1] + change)
                    cells[now + j] = distance
                    if diagonal == rows + columns:
                        length = columns if normalize and distance else 1
                        out[pair] = np.float32(distance) / np.float32(length)
                cuda.syncthreads()

    return edit_distances


def edit_distance(
    tape: GpuTape,
    guess_indices: Span,
    guesses: Span,
    truth_indices: Span,
    truths: Span,
    out: Span,
    valid: Span,
    normalize: bool,
) -> None:
    shape, pairs = tape.fixed(np.array(out.shape, INT64)), out.size
    starts = tape.scratch((2, pairs + 1), INT64)
    loops.fill(tape, valid, True)
    for side, indices in enumerate((guess_indices, truth_indices)):
        own = starts.reshape((pairs + 1,), side * (pairs + 1)), valid.reshape((1,), side)
        tape.spread(_find_starts(), indices.shape[0] + 1, indices, shape, *own, shape.size, pairs)
    cells = tape.scratch((3 * (truths.size + pairs),), INT32)
    arguments = guesses, truths, starts, valid, cells, out, pairs, normalize
    tape.launch(_edit_distances(), pairs, *arguments, threads=min(tape.device.block, 64))
