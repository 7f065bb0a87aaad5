"""Calls a serial kernel at once, with no tape, for work whose sizes depend on its data."""

import ctypes
import functools

import numpy as np

from numbatf_kernels import memory
from numbatf_kernels.codegen import jit

_Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_entry_at = functools.cache(_Entry)


def call(kernel: jit.Kernel, *arguments: np.ndarray | int) -> int:
    """What the kernel returns, for integers and C-ordered arrays. It runs without the GIL."""
    words: list[int] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            assert argument.flags.c_contiguous
            words += [memory.address(argument), *argument.shape]
        else:
            words.append(argument)
    code = kernel.code(tuple(map(jit.describe, arguments)), False)
    return _entry_at(code.address)((ctypes.c_int64 * len(words))(*words))
