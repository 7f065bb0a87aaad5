"""Sums over the ranks of an MPI job, as steps on a tape.

The steps call MPI by address and pass every argument as a word. That suits handles that are ints
(MPICH) or pointers (Open MPI), as the 64-bit calling conventions give each argument a whole slot.
"""

from typing import NamedTuple

import numpy as np

from numbatf_kernels.codegen import jit
from numbatf_kernels.codegen.intrinsics import address_of, call, peek, poke, share

BEGUN, LIMIT, FAREWELL, FAULT, _FLAG, _BARRIER, _STATUS = range(7)
"""A rank's ledger: how many collectives it has begun, after how many a rank left the job, the
request that waits for that news, and what went wrong. The rest is for MPI to write to."""
LEDGER_WORDS = 16
RANK_LEFT, SIZES_DIFFER, MPI_FAILED = 1, 2, 3
HEADER_BYTES = 64  # before each rank's slot in the shared memory


class Library(NamedTuple):
    """The addresses of functions, and the values of constants."""

    iallreduce: int
    ibarrier: int
    test: int
    yield_core: int
    in_place: int
    sum: int
    world: int


@jit.helper
def _note(ledger: np.ndarray, status: int) -> None:
    if status & 0xFFFFFFFF:
        ledger[FAULT] = MPI_FAILED


@jit.helper
def _is_done(mpi: Library, ledger: np.ndarray, request: int) -> bool:
    base = address_of(ledger)
    poke(base + 8 * _FLAG, 0)
    _note(ledger, call(mpi.test, request, base + 8 * _FLAG, base + 8 * _STATUS))
    return peek(base + 8 * _FLAG) != 0


@jit.helper
def _wait(mpi: Library, ledger: np.ndarray, request: int, number: int) -> None:
    """Unlike MPI_Wait, this ends if a rank left before it reached the collective `number`."""
    while not ledger[FAULT] and not _is_done(mpi, ledger, request):
        if _is_done(mpi, ledger, address_of(ledger) + 8 * FAREWELL) and ledger[LIMIT] < number:
            ledger[FAULT] = RANK_LEFT
        call(mpi.yield_core)


@jit.kernel()
def start(
    mpi: Library, ledger: np.ndarray, flight: np.ndarray, x: int, size: int, kind: int
) -> None:
    """Begins to sum the elements at `x` in place. `flight` gets the request, and its number."""
    ledger[BEGUN] += 1
    flight[1] = ledger[BEGUN]
    request = address_of(flight)
    _note(ledger, call(mpi.iallreduce, mpi.in_place, x, size, kind, mpi.sum, mpi.world, request))


@jit.kernel()
def advance(mpi: Library, ledger: np.ndarray, flight: np.ndarray) -> None:
    """MPI moves data only during its own calls, so this one is made between other steps."""
    _is_done(mpi, ledger, address_of(flight))


@jit.kernel()
def finish(mpi: Library, ledger: np.ndarray, flight: np.ndarray, x: int) -> None:
    """Waits for the sum. Naming `x` keeps its place in the arena until now."""
    _wait(mpi, ledger, address_of(flight), flight[1])


@jit.kernel()
def report(ledger: np.ndarray, fault: np.ndarray) -> None:
    fault[0] = ledger[FAULT]


@jit.helper
def _meet(mpi: Library, ledger: np.ndarray) -> None:
    request = address_of(ledger) + 8 * _BARRIER
    _note(ledger, call(mpi.ibarrier, mpi.world, request))
    _wait(mpi, ledger, request, ledger[BEGUN])


@jit.helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(source.shape[0]):
        target[at] = source[at]


@jit.helper
def _add(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(source.shape[0]):
        target[at] += source[at]


@jit.kernel()
def sum_nearby(
    mpi: Library, ledger: np.ndarray, x: np.ndarray, slots: np.ndarray, rank: int
) -> None:
    """Sums `x` in place through `slots`, shared memory with a row for each rank of one machine.

    It goes in pieces that stay in cache. Each rank adds up its own share of a piece and the others
    copy that, so all get the same bits.
    """
    ledger[BEGUN] += 1
    ranks, head = slots.shape[0], HEADER_BYTES // x.itemsize
    room, own = slots.shape[1] - head, slots[rank, head:]
    for first in range(0, x.shape[0], max(room, 1)):
        piece = x[first : first + room]
        size = piece.shape[0]
        low, high = share(size, rank, ranks)
        # No rank may still be reading this slot.
        _meet(mpi, ledger)
        poke(address_of(slots[rank]), x.shape[0] * x.itemsize)
        _copy(piece[:low], own)
        _copy(piece[high:], own[high:])
        _meet(mpi, ledger)
        for other in range(ranks):
            if not ledger[FAULT] and peek(address_of(slots[other])) != x.shape[0] * x.itemsize:
                ledger[FAULT] = SIZES_DIFFER
        if ledger[FAULT]:
            return
        for other in range(ranks):
            if other != rank:
                _add(slots[other, head + low : head + high], piece[low:])
        _copy(piece[low:high], own[low:])
        _meet(mpi, ledger)
        for other in range(ranks):
            low, high = share(size, other, ranks)
            if other != rank:
                _copy(slots[other, head + low : head + high], piece[low:])
