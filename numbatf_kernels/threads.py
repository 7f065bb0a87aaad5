"""How many threads work may use, and what each of Numba's threading layers needs to be safe."""

import os
import threading
import weakref
from typing import Any, TypeVar

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.np.ufunc import parallel

L = TypeVar("L")

# The least work, in cycles, that pays for waking one more thread.
_CYCLES_PER_PART = {"omp": 12_000, "tbb": 20_000, "workqueue": 400_000}
_SPINS = 5_000  # about 100 us

_layer: str | None = None
_locks: "weakref.WeakSet[Any]" = weakref.WeakSet()
_must_stay_serial = False
_most = 2**31

generation = 0
"""Rises when programs made earlier must no longer be played."""

exclusive: "threading.Lock | None" = None
"""Held around parallel work where the layer aborts if two threads enter it at once."""


def launch() -> str:
    """Starts the threading layer and returns its name."""
    global _layer, exclusive
    if _layer is None:
        # GNU OpenMP reads this as it loads. Left alone, its threads spin for milliseconds, and two
        # programs on the same cores then wait that long for each other at every step.
        is_free = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
        if is_free:
            os.environ["GOMP_SPINCOUNT"] = str(_SPINS)
        try:
            parallel._launch_threads()
        finally:
            if is_free:
                del os.environ["GOMP_SPINCOUNT"]
        if numba.threading_layer() == "workqueue":
            exclusive = fork_safe(threading.Lock())
        _layer = numba.threading_layer()
    return _layer


def available() -> int:
    return 1 if _must_stay_serial else min(int(numba.config.NUMBA_NUM_THREADS), _most)


def keep_to(count: int) -> None:
    """Leaves the other cores to other processes."""
    global _most, generation
    _most, generation = max(count, 1), generation + 1


def parts_for(cycles: float, limit: int) -> int:
    """Into how many parts to split work that takes about `cycles` on one core."""
    if limit <= 1 or cycles < 2 * min(_CYCLES_PER_PART.values()):
        return 1
    return max(1, min(limit, int(cycles // _CYCLES_PER_PART[launch()])))


def fork_safe(lock: L) -> L:
    """Has a lock freed in a forked child, where the thread that held it does not exist."""
    _locks.add(lock)
    return lock


def _after_fork() -> None:
    """GNU OpenMP cannot run in a forked child, so the child does its work on one thread."""
    global _must_stay_serial, generation
    global_compiler_lock.release()
    for lock in _locks:
        lock._at_fork_reinit()
    if parallel._is_initialized and numba.threading_layer() == "omp":
        _must_stay_serial = True
        generation += 1


if hasattr(os, "register_at_fork"):
    # A fork waits for a compile, which would leave LLVM half changed in the child.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=_after_fork,
    )
