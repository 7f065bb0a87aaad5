"""The benchmarks' options, their workers, and the table at the end."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from benchmarks import table, workloads
from benchmarks.measure import Row
from benchmarks.peers import LIBRARIES, OURS, PEERS
from benchmarks.processes import Worker

_ROWS = pytest.StashKey[list[Row]]()
_VERSIONS = pytest.StashKey[dict[str, str]]()
_STARTUP = "mnist", "cnn step, batch 100"


def pytest_addoption(parser: pytest.Parser) -> None:
    """`python -m benchmarks --help` explains these."""
    parser.addoption("--suite", action="append", default=[])
    parser.addoption("--peer", action="append", default=[], choices=PEERS)
    parser.addoption("--seconds", type=float, default=0.1)
    parser.addoption("--patience", type=float, default=60)
    parser.addoption("--fresh", action="store_true")
    parser.addoption("--table", type=Path)


def pytest_configure(config: pytest.Config) -> None:
    """Makes room for the results."""
    config.stash[_ROWS], config.stash[_VERSIONS] = [], {}


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Gives each test its workloads."""
    option = metafunc.config.option
    suites = dict.fromkeys(option.suite or [*workloads.suites(), "startup"])
    pairs = [(s, name) for s in suites if s != "startup" for name in workloads.of_suite(s)]
    if metafunc.function.__name__ == "test_startup":
        pairs = list(dict.fromkeys(pairs * option.fresh + [_STARTUP] * ("startup" in suites)))
    elif option.fresh:
        pairs = []
    metafunc.parametrize(("suite", "name"), pairs, ids=[": ".join(pair) for pair in pairs])


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A test that was given no workload is left out, where pytest would skip it."""
    items[:] = [item for item in items if not item.get_closest_marker("skip")]


@pytest.fixture(scope="session")
def workers(pytestconfig: pytest.Config) -> Iterator[list[Worker]]:
    """A long-lived process for each library."""
    option = pytestconfig.option
    patience = option.patience + option.seconds
    started = [Worker(OURS), *(Worker(name, patience) for name in PEERS if name in option.peer)]
    try:
        for worker in started:
            worker.send("version")
        pytestconfig.stash[_VERSIONS].update((each.library, each.receive()) for each in started)
        yield started
    finally:
        for worker in started:
            worker.close()


@pytest.fixture
def rows(pytestconfig: pytest.Config) -> list[Row]:
    """The lines of the table so far."""
    return pytestconfig.stash[_ROWS]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Prints the table."""
    config = terminalreporter.config
    rows, versions = config.stash[_ROWS], config.stash[_VERSIONS]
    if not rows:
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    machine = config.hook.pytest_benchmark_generate_machine_info(config=config)["cpu"]
    named = ", ".join(f"{LIBRARIES[name].title} ({version})" for name, version in versions.items())
    text = f"{machine.get('brand_raw', 'Unknown processor')}, {cores} threads. {named}.\n\n"
    text += table.markdown(rows, list(versions))
    terminalreporter.write(f"\n{text}\n")
    if config.option.table:
        config.option.table.write_text(text, encoding="utf-8")
