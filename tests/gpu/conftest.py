import importlib.util

import pytest

from numbatf.runtime import gpus

if importlib.util.find_spec("numba_cuda") is None:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def plug_in(monkeypatch):
    """Makes some devices the GPUs of this process, for one test."""

    def install(*devices, policy="auto"):
        monkeypatch.setenv("NUMBATF_DEVICE", policy)
        monkeypatch.setattr(gpus, "known", list(devices))
        monkeypatch.setattr(gpus, "hidden", set())
        monkeypatch.setattr(gpus, "_usable", dict.fromkeys(devices, True))
        return devices[0]

    return install


@pytest.fixture
def gpu(plug_in):
    """A simulator, as /gpu:0."""
    from tests.gpu.doubles import Watched

    return plug_in(Watched())
