"""The libraries that are compared, and their environments in .peers."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".peers"
# These would hold back one library or another.
_UNSET = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_WAIT_POLICY", "PYTHONDONTWRITEBYTECODE"
# TensorFlow 2 has its recurrent cells and layers only with Keras 2.
_SET = {"CUDA_VISIBLE_DEVICES": "", "TF_USE_LEGACY_KERAS": "1"}
_XLA_FLAGS = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_enable_lazy_compilation=false"


class Library(NamedTuple):
    """A column of the table. With no `environment` it runs under this Python."""

    title: str
    environment: str | None
    variables: dict[str, str]

    @property
    def python(self) -> Path:
        """The interpreter that has it."""
        return HOME / self.environment / "bin/python" if self.environment else Path(sys.executable)

    def environ(self) -> dict[str, str]:
        """The environment variables that it runs with."""
        kept = {name: value for name, value in os.environ.items() if name not in _UNSET}
        return {**kept, "PYTHONPATH": str(ROOT), **_SET, **self.variables}


OURS = "numbatf"
LIBRARIES = {
    OURS: Library("numbatf", None, {}),
    "tf1": Library("TF 1.15", "tf1", {}),
    "onednn": Library("TF 2 oneDNN", "tf2", {"TF_ENABLE_ONEDNN_OPTS": "1"}),
    "eigen": Library("TF 2 Eigen", "tf2", {"TF_ENABLE_ONEDNN_OPTS": "0"}),
    "xla": Library("TF 2 XLA", "tf2", {"TF_XLA_FLAGS": _XLA_FLAGS}),
    "torch": Library("PyTorch", "torch", {}),
}
PEERS = [name for name in LIBRARIES if name != OURS]
TENSORFLOWS = [name for name in PEERS if name != "torch"]

_IS_X86 = platform.machine() == "x86_64"
# On Linux, PyPI's torch brings several gigabytes of CUDA.
_CPU_BUILD = ["--index-url", "https://download.pytorch.org/whl/cpu"] * (sys.platform == "linux")
_PACKAGES = {
    "tf1": ["tensorflow==1.15.5", "protobuf<3.21", "numpy<1.19"],
    "tf2": ["tensorflow-cpu" if _IS_X86 else "tensorflow", "tf-keras"],
    "torch": ["torch", "numpy", *_CPU_BUILD],
}


class SetupError(Exception):
    """A peer cannot be installed."""


def set_up(peer: str) -> None:
    """Installs a peer, unless it is there."""
    library = LIBRARIES[peer]
    if library.environment is None or library.python.exists():
        return
    base = _python37() if library.environment == "tf1" else sys.executable
    folder, packages = HOME / library.environment, _PACKAGES[library.environment]
    print(f"Installing {packages[0]} in {folder}", file=sys.stderr)
    done = False
    try:
        subprocess.run([base, "-m", "venv", folder], check=True)
        for wanted in ["--upgrade", "pip"], packages:
            subprocess.run([library.python, "-m", "pip", "install", "-q", *wanted], check=True)
        done = True
    except subprocess.CalledProcessError:
        raise SetupError(f"{packages[0]} could not be installed; the reason is above") from None
    finally:
        if not done:  # half an environment would pass for a whole one
            shutil.rmtree(folder, ignore_errors=True)


def _python37() -> str:
    candidates = [
        shutil.which("python3.7") or "",
        _output("pyenv", "prefix", "3.7") + "/bin/python3.7",
        _output("uv", "python", "find", "3.7"),
    ]
    for python in candidates:
        # A shim of pyenv's is on PATH whether or not it works.
        if _output(python, "--version").startswith("Python 3.7."):
            return python
    raise SetupError(
        "TensorFlow 1.15 needs Python 3.7, and neither PATH, pyenv nor uv has one. "
        "`pyenv install 3.7` gets it."
    )


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""
