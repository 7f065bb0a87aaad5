"""Edit distance, 64 cells of the table at a time (Myers 1999, in the blocked form of Hyyrö 2003).

A column of the table is held as the differences between its cells: a bit in `plus` where a cell is
one more than the cell above, and a bit in `minus` where it is one less.
"""

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit
from numbatf_kernels.codegen.intrinsics import integer_valued, share
from numbatf_kernels.codegen.simd import BYTE, INT64, UINT64, Vec
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape

_WORD = 64
_SLOT_BITS = 10  # a table this much larger than a word's symbols seldom has a collision
_SLOTS = 1 << _SLOT_BITS
_MASKS, _SYMBOLS, _USED = 0, 1, 2  # the rows of a table


@integer_valued
def _hash(symbol: Vec) -> Vec:
    return (symbol.to(UINT64) * 0x9E3779B97F4A7C15 >> _WORD - _SLOT_BITS).to(INT64)


@jit.helper
def _slot(table: np.ndarray, symbol: int) -> int:
    """Where `symbol` is, or else a free slot, whose mask is zero."""
    slot = _hash(symbol)
    # One test for "taken, and by another" is predictable, where each half of it is not.
    while min(np.uint64(table[_MASKS, slot]), np.uint64(table[_SYMBOLS, slot] ^ symbol)):
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@jit.helper
def _distance(text: np.ndarray, pattern: np.ndarray, steps: np.ndarray, table: np.ndarray) -> int:
    """Sweeps the text once for each word of the pattern. The table's masks begin and end as zero.

    `steps` holds the differences along the last row that is done: 1 for a rise, 2 for a fall.
    """
    for at in range(text.shape[0]):
        steps[at] = 1
    distance = text.shape[0]
    for first in range(0, pattern.shape[0], _WORD):
        count = min(pattern.shape[0] - first, _WORD)
        for bit in range(count):
            symbol = pattern[first + bit]
            slot = _slot(table, symbol)
            table[_MASKS, slot] |= 1 << bit
            table[_SYMBOLS, slot], table[_USED, bit] = symbol, slot
        plus, minus, last, distance = -1, 0, count - 1, first + count
        for at in range(text.shape[0]):
            step, matches = np.int64(steps[at]), table[_MASKS, _slot(table, text[at])]
            free = matches | minus
            matches |= step >> 1
            # Unsigned, since the sum is meant to wrap.
            carried = np.int64(np.uint64(matches & plus) + np.uint64(plus))
            level = (carried ^ plus) | matches
            rises, falls = minus | ~(level | plus), plus & level
            rise, fall = rises >> last & 1, falls >> last & 1
            steps[at] = rise | fall << 1
            distance += rise - fall
            rises, falls = rises << 1 | step & 1, falls << 1 | step >> 1
            plus, minus = falls | ~(free | rises), rises & free
        for bit in range(count):
            table[_MASKS, table[_USED, bit]] = 0
    return distance


@jit.helper
def _distances_in_turn(
    guesses: np.ndarray,
    truths: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    steps: np.ndarray,
    table: np.ndarray,
    normalize: int,
    part: np.int64,
    parts: int,
) -> None:
    for slot in range(_SLOTS):
        table[_MASKS, slot] = 0
    # Short runs are dealt in turn, which stays even when the sequences are ordered by length.
    run = min(out.shape[0] // (8 * parts) + 1, 32)
    for first in range(part * run, out.shape[0], max(parts * run, 1)):
        for at in range(first, min(first + run, out.shape[0])):
            start, stop = starts[0, at], starts[0, at + 1]
            truth = truths[starts[1, at] : starts[1, at + 1]]
            distance = _distance(guesses[start:stop], truth, steps[start:stop], table)
            out[at] = np.float32(distance) / np.float32(len(truth) if normalize and distance else 1)


@jit.kernel(parallel=True)
def _distances(
    guesses: np.ndarray,
    truths: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    valid: np.ndarray,
    steps: np.ndarray,
    tables: np.ndarray,
    normalize: int,
    parts: int,
) -> None:
    """One thread owns each element of out, and the steps beside its guess."""
    for part in prange(parts):
        if valid[0] and valid[1]:
            _distances_in_turn(
                guesses, truths, starts, out, steps, tables[part], normalize, np.int64(part), parts
            )


@jit.helper
def _mark_starts(
    indices: np.ndarray, shape: np.ndarray, starts: np.ndarray, first: int, stop: int
) -> bool:
    """Writes the start of each sequence that begins at an entry from `first` to `stop`.

    The entry after the last one begins an imaginary sequence, after all the others.
    """
    previous = -1
    for entry in range(max(first - 1, 0), stop):
        sequence = starts.shape[0] - 1
        if entry < indices.shape[0]:
            sequence = 0
            for axis in range(shape.shape[0]):
                if np.uint64(indices[entry, axis]) >= np.uint64(shape[axis]):
                    return False
                sequence = sequence * shape[axis] + indices[entry, axis]
        if sequence != previous:
            if sequence < previous:
                return False
            while entry >= first and previous < sequence:
                previous += 1
                starts[previous] = entry
            previous = sequence
    return True


@jit.kernel(parallel=True)
def _find_starts(
    indices: np.ndarray, shape: np.ndarray, starts: np.ndarray, valid: np.ndarray, parts: int
) -> None:
    """One thread owns the sequences that begin in each share of the entries."""
    valid[0] = True
    for part in prange(parts):
        first, stop = share(indices.shape[0] + 1, part, parts)
        if not _mark_starts(indices, shape, starts, first, stop):
            valid[0] = False


def edit_distance(
    tape: Tape,
    guess_indices: Span,
    guesses: Span,
    truth_indices: Span,
    truths: Span,
    out: Span,
    valid: Span,
    normalize: bool,
) -> None:
    """Compares two sparse arrays of int64 symbols, whose last axis runs along the sequences.

    `valid` says of each array whether its sequences were in order and within out's shape.
    """
    shape, count = tape.fixed(np.array(out.shape, INT64)), out.size
    starts = tape.scratch((2, count + 1), INT64)
    for side, indices in enumerate((guess_indices, truth_indices)):
        own = starts.reshape((count + 1,), side * (count + 1)), valid.reshape((1,), side)
        tape.call(
            _find_starts, indices, shape, *own, tape.parts_for(2 * indices.size, tape.threads)
        )
    words = truths.size // (_WORD * count + 1) + 1
    parts = tape.parts_for(40 * count + 8 * truths.size + 10 * words * guesses.size, count)
    scratch = tape.scratch(guesses.shape, BYTE), tape.scratch((parts, 3, _SLOTS), INT64)
    flat, title = out.reshape((count,)), f"edit distance {out.shape}"
    arguments = guesses, truths, starts, flat, valid, *scratch, int(normalize), parts
    tape.call(_distances, *arguments, title=title)
