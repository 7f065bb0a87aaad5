"""Every case in tests/oracle/cases, against what TensorFlow does with it."""

import functools
import importlib.util
import subprocess
import sys

import pytest

import numbatf as tf
from tests.compare import assert_same
from tests.conftest import ROOT
from tests.oracle import harness, storage

CASES = [
    pytest.param(family, case, id=f"{family}-{name}")
    for family, cases in harness.families().items()
    for name, case in cases.items()
]


@pytest.fixture(scope="session")
def answers(request, tmp_path_factory):
    """A family's recorded results, overlaid with live ones from each TensorFlow at hand."""
    pythons = request.config.getoption("--oracle")
    pythons = pythons or [sys.executable] * bool(importlib.util.find_spec("tensorflow"))
    live = tmp_path_factory.mktemp("live")

    @functools.cache
    def of(family):
        for python in pythons:
            command = [python, "-m", "tests.oracle.record", "--out", live, family]
            subprocess.run(command, cwd=ROOT, check=True)
        return {**storage.read(storage.RECORDED, family), **storage.read(live, family)}

    return of


@pytest.mark.parametrize(("family", "case"), CASES)
def test_matches_tensorflow(answers, family, case):
    assert case.name in answers(family), f"record it: python -m tests.oracle.record {family}"
    expected = answers(family)[case.name]
    if isinstance(case, harness.Eager):
        with tf.runtime.modes.v2_behavior():
            seen = storage.plain(case.observe(tf.compat.v2))
        if "error" in seen and seen != expected:
            raise case.error
        assert_same(seen, expected, case.tolerance, "")
        return
    if isinstance(case, harness.Program):
        assert_same(storage.plain(case.observe(tf)), expected, case.tolerance, "")
        return
    for mode in "fed", "unknown", "constant":
        if mode == "constant" and ("error" in expected["fed"] or not case.inputs):
            continue
        wanted = dict(expected.get(mode, expected["fed"]))
        seen = storage.plain(case.observe_as(tf, mode))
        if mode == "unknown" and "error" in wanted and "error" not in {*seen, *expected["fed"]}:
            # TensorFlow needs the sizes here, and we do not. The answer must be the same.
            wanted = {**expected["fed"], "shapes": seen["shapes"]}
        assert seen.get("error") == wanted.get("error"), f"{mode}: {seen.get('message')}"
        seen.pop("message", None)
        for ours, theirs in zip(seen.pop("shapes", ()), wanted.pop("shapes", ()), strict=True):
            # We may know more of a shape than TensorFlow does, but never less.
            assert theirs is None or (ours is not None and len(ours) == len(theirs)), (
                mode,
                ours,
                theirs,
            )
            assert all(b in (a, None) for a, b in zip(ours or (), theirs or (), strict=False)), (
                mode,
                ours,
                theirs,
            )
        if mode != "fed":
            seen.pop("names", None), wanted.pop("names", None)
        assert_same(seen, wanted, case.tolerance, mode)
