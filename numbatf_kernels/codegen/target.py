"""The processor that code is made for. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES override the host."""

import os
from pathlib import Path

import llvmlite.binding as llvm
from numba.core import codegen, config

TRIPLE: str = llvm.get_process_triple()
NAME: str = llvm.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
FEATURES: str = (
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)
X86 = TRIPLE.startswith("x86_64")


def has(feature: str) -> bool:
    return f"+{feature}" in FEATURES.split(",")


def _vector_bytes() -> int:
    # LLVM splits a vector that is wider than the registers, so any width runs anywhere.
    bits = os.environ.get("NUMBATF_VECTOR_BITS")
    if bits is None:
        return 64 if has("avx512f") else 32 if has("avx") else 16
    if bits not in ("128", "256", "512"):
        raise ValueError(f"NUMBATF_VECTOR_BITS is {bits!r}; it must be 128, 256 or 512")
    return int(bits) // 8


def _level2_bytes() -> int:
    try:
        size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text()
        return min(max(int(size.strip().removesuffix("K")), 256), 2048) * 1024
    except (OSError, ValueError):
        return 512 * 1024


VECTOR_BYTES = _vector_bytes()
REGISTERS = 16 if X86 and VECTOR_BYTES < 64 else 32
LEVEL2_BYTES = _level2_bytes()
CACHE_LINE = 64


def lanes(itemsize: int) -> int:
    """How many elements of this size fill a vector register."""
    return max(VECTOR_BYTES // itemsize, 1)
