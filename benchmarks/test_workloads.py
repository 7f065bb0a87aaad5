"""Each workload as a benchmark. pytest-benchmark gets our times, and the peers' as extra info."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from benchmarks import measure, workloads
from benchmarks.measure import Race, Row
from benchmarks.peers import OURS
from benchmarks.processes import Worker


class Clock:
    """Times are taken inside the workers, so this moves only by what ours reports."""

    now = 0.0

    def read(self) -> float:
        """The seconds so far."""
        return self.now


CLOCK = Clock()
pytestmark = pytest.mark.benchmark(timer=CLOCK.read)


def _record(benchmark: BenchmarkFixture, row: Row, one_round: Callable[[], None], n: int) -> None:
    """Brings the row up to `n` rounds, and tells pytest-benchmark of each."""
    numbers = iter(range(n))

    def target() -> None:
        number = next(numbers)
        if number >= len(row.rounds.get(OURS, ())):
            one_round()
        if OURS in row.failed:
            pytest.fail(row.failed[OURS], pytrace=False)
        CLOCK.now += row.rounds[OURS][number]

    benchmark.group = row.suite
    benchmark.pedantic(target, rounds=n)
    benchmark.extra_info.update(asdict(row))


def _able(workers: list[Worker], suite: str, name: str) -> list[Worker]:
    workload = workloads.of_suite(suite)[name]
    unable = {"torch": workload.twin is None, "tf1": workload.api == 2}
    return [worker for worker in workers if not unable.get(worker.library)]


def test_speed(
    benchmark: BenchmarkFixture,
    pytestconfig: pytest.Config,
    workers: list[Worker],
    rows: list[Row],
    tmp_path: Path,
    suite: str,
    name: str,
) -> None:
    """The time of one run, once warm."""
    rows.append(row := Row(suite, name))
    race = Race(row, _able(workers, suite, name), pytestconfig.option.seconds)
    race.compare(tmp_path, workloads.of_suite(suite)[name].tolerance)
    race.round()
    _record(benchmark, row, race.round, race.rounds())
    if row.differs:
        pytest.fail(f"the answers differ: {row.differs}", pytrace=False)


def test_startup(
    benchmark: BenchmarkFixture,
    workers: list[Worker],
    rows: list[Row],
    tmp_path: Path,
    suite: str,
    name: str,
) -> None:
    """From the start of a process to the end of its first step, and its peak memory."""
    warm = Row("startup", f"{name}: first step, warm cache")
    empty = Row("startup", f"{name}: first step, empty cache")
    memory = Row("startup", f"{name}: peak memory, warm cache", "bytes")
    compiling = Row("startup", f"{name}: peak memory, empty cache", "bytes")
    rows += [warm, empty, memory, compiling]
    cache = tmp_path / "cache"

    def one_round() -> None:
        for library in (worker.library for worker in _able(workers, suite, name)):
            with warm.attempt(library):
                shutil.rmtree(cache, ignore_errors=True)
                first = measure.first_step(library, suite, name, cache)
                # The peers keep no cache.
                again = measure.first_step(OURS, suite, name, cache) if library == OURS else first
                for row, value in zip((empty, compiling, warm, memory), first + again, strict=True):
                    row.add(library, value)

    _record(benchmark, warm, one_round, 2)
    benchmark.extra_info["more"] = [asdict(row) for row in (empty, memory, compiling)]
