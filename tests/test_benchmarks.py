"""The benchmark runner, without its peers."""

import json

import numpy as np
import pytest

from benchmarks import measure, peers, table, workloads
from benchmarks.measure import Row
from benchmarks.processes import CannotRun, Worker


def test_the_command_prints_a_table_and_feeds_pytest_benchmark(python, tmp_path, monkeypatch):
    options = "--peers", "--table", "table.md", "--benchmark-json=all.json", "-pno:cacheprovider"
    # pytest-benchmark turns itself off where it finds this variable.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    output = python("-m", "benchmarks", "trivial", *options).stdout
    assert "| add one to a feed |" in output
    assert (tmp_path / "table.md").read_text() in output
    (result,) = json.loads((tmp_path / "all.json").read_text())["benchmarks"]
    assert result["stats"]["data"] == pytest.approx(result["extra_info"]["rounds"]["numbatf"])


def test_every_suite_loads():
    assert all(workloads.of_suite(suite) for suite in workloads.suites())


def test_a_worker_reports_errors_and_outlives_a_crash():
    with Worker("numbatf") as worker:
        with pytest.raises(CannotRun, match="KeyError: 'absent'"):
            worker.ask("build", "trivial", "absent")
        worker._process.kill()
        with pytest.raises(CannotRun, match="crashed"):
            worker.ask("version")
        assert worker.ask("peak_memory") > 1e7


def test_a_worker_that_takes_too_long_is_given_up():
    with Worker("numbatf", patience=0) as worker, pytest.raises(CannotRun, match="--patience"):
        worker.ask("version")


def test_ratios_are_against_the_fastest_peer_that_ran():
    rows = [
        Row("s", "a", rounds={"numbatf": [2e-6, 1e-6], "tf1": [8e-6], "xla": [9], "torch": [2e-6]}),
        Row("s", "b", rounds={"numbatf": [1.0], "xla": [2.0]}, failed={"tf1": "no\nsuch op"}),
        Row("trivial", "c", rounds={"numbatf": [1.0], "tf1": [50.0]}),
    ]
    text = " ".join(table.markdown(rows, ["numbatf", "tf1", "xla", "torch"]).split())
    assert "| a | 1 us | 8 us | 9 s | 2 us | 8.00x | 2.00x |" in text
    assert "| b | 1 s | cannot run | 2 s | - | 2.00x | 2.00x |" in text
    assert text.endswith(
        "| s | 2 | 4.00x (2.00x) | 2.00x (2.00x) | - TF 1.15 cannot run b: `no such op`"
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "agree"),
    [
        ([100.0, 0.001, np.nan], [100.001, 0.0, np.nan], True),
        ([np.inf, 1.0], [np.inf, 2.0], False),
        (np.nan, 1.0, False),
        ([1.0], [[1.0]], False),
        (10**6, 10**6 + 1, False),
        ([b"a"], [b"ab"], False),
    ],
)
def test_agreement(ours, theirs, agree):
    assert (not measure.difference([np.array(ours)], [np.array(theirs)], 1e-4)) == agree


def test_without_python_37_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(peers, "HOME", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(peers.SetupError, match=r"pyenv install 3\.7"):
        peers.set_up("tf1")
