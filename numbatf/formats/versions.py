"""The release of TensorFlow whose API and graphs numbatf follows."""

import numba

__all__ = [
    "COMPILER_VERSION",
    "GIT_VERSION",
    "GRAPH_DEF_VERSION",
    "GRAPH_DEF_VERSION_MIN_CONSUMER",
    "GRAPH_DEF_VERSION_MIN_PRODUCER",
    "VERSION",
]

VERSION = "1.15.5"
GIT_VERSION = f"v{VERSION}-numbatf"
COMPILER_VERSION = f"Numba {numba.__version__}"
GRAPH_DEF_VERSION = 134
GRAPH_DEF_VERSION_MIN_CONSUMER = GRAPH_DEF_VERSION_MIN_PRODUCER = 0
CXX11_ABI_FLAG = MONOLITHIC_BUILD = 0


def forward_compatible(year: int, month: int, day: int) -> bool:
    """Whether graphs may use what TensorFlow added on a date. numbatf has no such windows."""
    return True
