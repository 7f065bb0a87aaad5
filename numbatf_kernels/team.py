"""Plays a stretch of a tape on several threads, within one `prange`.

Starting a `prange` costs microseconds, which is as long as a recurrent net's steps take. So one
member leads: it plays the steps, and posts each part of a parallel one in another's mailbox. It
takes back what has not been picked up, so nothing waits for a thread that the system has not run.
"""

import sys

import numpy as np
from llvmlite import ir
from numba import prange

from numbatf_kernels.codegen import jit, simd, target
from numbatf_kernels.codegen.intrinsics import call, clock, integer_valued, peek, poke, procedure
from numbatf_kernels.codegen.simd import INT64, Vec

CODE, ARGUMENTS, PARTS, TARGET = range(4)  # the columns of `steps`
OWN_THREADS = 0
"""As a step's parts: it has a `prange` of its own, so no team may be at work."""
STOP = -1
"""As a step's target: end the play. As a play's result: no step ended it."""
MAILBOX = 128  # bytes for each member. The leader's holds the step to play next

# A mailbox holds one of these, or the number of a step.
_EMPTY, _BUSY, _DISMISSED, _GONE = -1, -2, -3, -4
_MISSED = 64  # where the leader notes that a member had gone before its part was posted
_PATIENCE = 4000  # spins, about 0.1 ms


def _pointer(address: Vec) -> ir.Value:
    return address.builder.inttoptr(address.value, ir.IntType(64).as_pointer())


@integer_valued
def _read(address: Vec) -> Vec:
    return Vec(address.builder, address.builder.load_atomic(_pointer(address), "acquire", 8), INT64)


@procedure
def _post(address: Vec, value: Vec) -> None:
    address.builder.store_atomic(value.value, _pointer(address), "release", 8)


@integer_valued
def _swap(address: Vec, old: Vec, new: Vec) -> Vec:
    """Writes `new` if `old` is there. Returns what was there."""
    builder = address.builder
    pair = builder.cmpxchg(_pointer(address), old.value, new.value, "acq_rel", "acquire")
    return Vec(builder, builder.extract_value(pair, 0), INT64)


@procedure
def _pause(spins: Vec) -> None:
    """After a while it offers the core to other threads, one of which may be the awaited one."""
    builder = spins.builder
    if target.X86:
        simd.intrinsic(builder, "llvm.x86.sse2.pause", ir.VoidType())
    if sys.platform != "win32":
        with builder.if_then((spins & 511).eq(511).value):
            simd.intrinsic(builder, "sched_yield", ir.IntType(32))


@jit.helper
def _part(steps: np.ndarray, table: int, now: int, part: int) -> int:
    return call(
        steps[now, CODE], table + 8 * steps[now, ARGUMENTS], part, max(steps[now, PARTS], 1)
    )


@jit.helper
def play_step(steps: np.ndarray, ticks: np.ndarray, table: int, board: int, now: int) -> int:
    """Returns the next step, or if this one ends the play, -1 less its number."""
    began = clock() if ticks.shape[0] else 0
    for member in range(1, steps[now, PARTS]):
        mailbox = board + MAILBOX * member
        poke(mailbox + _MISSED, _swap(mailbox, _EMPTY, now) - _EMPTY)
    status = _part(steps, table, now, 0)
    for member in range(1, steps[now, PARTS]):
        mailbox = board + MAILBOX * member
        if peek(mailbox + _MISSED) or (
            _read(mailbox) == now and _swap(mailbox, now, _EMPTY) == now
        ):
            _part(steps, table, now, member)
    for member in range(1, steps[now, PARTS]):
        spins = 0
        while _read(board + MAILBOX * member) == _BUSY:
            _pause(spins)
            spins += 1
    if ticks.shape[0]:
        ticks[now] += clock() - began
    if status == 0:
        return now + 1
    return -1 - now if steps[now, TARGET] == STOP else steps[now, TARGET]


@jit.helper
def _lead(steps: np.ndarray, ticks: np.ndarray, table: int, board: int, size: int) -> None:
    now = play_step(steps, ticks, table, board, peek(board))
    while 0 <= now < steps.shape[0] and steps[now, PARTS] != OWN_THREADS:
        is_short = False
        for member in range(1, steps[now, PARTS]):
            is_short |= _read(board + MAILBOX * member) == _GONE
        if is_short:
            break
        now = play_step(steps, ticks, table, board, now)
    poke(board, now)
    for member in range(1, size):
        _post(board + MAILBOX * member, _DISMISSED)


@jit.helper
def _serve(steps: np.ndarray, table: int, mailbox: int, member: int) -> None:
    """A member that is left idle for long goes, and a new team is called when it is needed."""
    spins = 0
    while True:
        mail = _read(mailbox)
        if mail >= 0 and _swap(mailbox, mail, _BUSY) == mail:
            _part(steps, table, mail, member)
            _post(mailbox, _EMPTY)
            spins = 0
        elif mail == _DISMISSED or (spins > _PATIENCE and _swap(mailbox, _EMPTY, _GONE) == _EMPTY):
            return
        _pause(spins)
        spins += 1


@jit.kernel(parallel=True)
def team(steps: np.ndarray, ticks: np.ndarray, table: int, board: int, size: int) -> None:
    """Plays from the step that the board names, and leaves there the one to go on from."""
    for member in range(1, size):
        poke(board + MAILBOX * member, _EMPTY)
    for member in prange(size):
        if member == 0:
            _lead(steps, ticks, table, board, size)
        else:
            _serve(steps, table, board + MAILBOX * np.int64(member), np.int64(member))  # type: ignore[arg-type]
