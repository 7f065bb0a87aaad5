"""The hot kernels as functions of NumPy arrays, with their arguments checked."""

from numbatf_kernels.arrays.running import run

__all__ = ["run"]
