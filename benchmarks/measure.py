"""One workload on every library: checking that they agree, and timing them in turns."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.peers import OURS
from benchmarks.processes import CannotRun, Worker

_ROUNDS = 5
_LONG_SECONDS = 2


@dataclass
class Row:
    """A line of the table: each library's figure in each round, or why it has none."""

    suite: str
    name: str
    unit: str = "s"
    rounds: dict[str, list[float]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    differs: dict[str, str] = field(default_factory=dict)

    @property
    def best(self) -> dict[str, float]:
        """Each library's best round. Noise only ever adds time."""
        return {name: min(each) for name, each in self.rounds.items() if name not in self.failed}

    def add(self, library: str, figure: float) -> None:
        """Records a round."""
        self.rounds.setdefault(library, []).append(figure)

    @contextmanager
    def attempt(self, library: str) -> Iterator[None]:
        """Records a library's failure, and goes on."""
        try:
            yield
        except CannotRun as error:
            self.failed[library] = str(error)


class Race:
    """The libraries' workers, each with the same workload built."""

    def __init__(self, row: Row, workers: Iterable[Worker], seconds: float) -> None:
        self.row, self._workers, self._seconds = row, list(workers), seconds
        self._all("build", lambda worker: (row.suite, row.name))

    def compare(self, folder: Path, tolerance: float) -> None:
        """Records each peer whose answer is not ours."""
        self._all("answer", lambda worker: [str(folder / worker.library)])
        answers = {w.library: _take(folder / f"{w.library}.npz") for w in self._running()}
        for peer in answers if OURS in answers else ():
            if why := difference(answers[OURS], answers[peer], tolerance):
                self.row.differs[peer] = why

    def round(self) -> None:
        """Times each library in turn."""
        for worker in self._running():
            if self._is_in_the_running(worker.library):
                with self.row.attempt(worker.library):
                    self.row.add(worker.library, worker.ask("time", self._seconds / _ROUNDS))

    def rounds(self) -> int:
        """How many rounds to run in all, judged from the first. Slow workloads get fewer."""
        best = self.row.best
        peer = min((best[name] for name in best if name != OURS), default=0)
        slower = max(best.get(OURS, math.inf), peer)
        return max(1, min(_ROUNDS, int(max(self._seconds, _LONG_SECONDS) / slower)))

    def _is_in_the_running(self, library: str) -> bool:
        """A peer that is far behind another gets no more time than was asked for."""
        times, best = self.row.rounds.get(library, []), self.row.best
        if library == OURS or sum(times) <= self._seconds:
            return True
        rivals = [best[name] for name in best if name not in (OURS, "torch")]
        return min(times) < 2 * min(rivals, default=math.inf)

    def _running(self) -> list[Worker]:
        return [worker for worker in self._workers if worker.library not in self.row.failed]

    def _all(self, method: str, arguments: Callable[[Worker], Sequence[str]]) -> None:
        """Work that is not timed goes on in all the processes at once."""
        workers = self._running()
        for worker in workers:
            worker.send(method, *arguments(worker))
        for worker in workers:
            with self.row.attempt(worker.library):
                worker.receive()


def _take(path: Path) -> list[np.ndarray]:
    with np.load(path) as arrays:
        found = [arrays[f"arr_{at}"] for at in range(len(arrays))]
    path.unlink()
    return found


def difference(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray], tolerance: float) -> str:
    """How two answers differ, or nothing. `tolerance` is a share of the largest magnitude."""
    shapes = [[array.shape for array in answer] for answer in (ours, theirs)]
    if shapes[0] != shapes[1]:
        return "the shapes are {} and {}".format(*shapes)
    for at, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        if b.dtype.kind in "fc":
            limit = tolerance * np.abs(b[np.isfinite(b)]).max(initial=0)
            wrong = ~np.isclose(a, b, 0, limit, equal_nan=True)
        else:
            wrong = np.asarray(a != b)
        if wrong.any():
            return f"result {at} has {a[wrong][0]} where the peer has {b[wrong][0]}"
    return ""


def first_step(library: str, suite: str, name: str, cache: Path) -> tuple[float, int]:
    """The seconds from a new process's start to the end of its first step, and its peak memory."""
    with Worker(library, NUMBATF_CACHE_DIR=str(cache)) as worker:
        began = time.perf_counter()
        worker.ask("build", suite, name)
        worker.ask("time", 0)
        seconds = time.perf_counter() - began
        for _ in range(2):
            worker.ask("time", 0)
        return seconds, worker.ask("peak_memory")
