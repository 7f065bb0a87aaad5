"""The two kinds of GPU code. Each argument of either is one 64-bit word."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir

from numbatf_kernels.codegen.simd import BOOL, BYTE, Vec, llvm_type

Array: TypeAlias = Any
"""Within a kernel, a flat array: on a card, a bare pointer."""
F = TypeVar("F", bound=Callable[..., Any])

HELPERS: set[Callable[..., Any]] = set()
_GLOBAL = ir.PointerType(addrspace=1)


class Kernel(NamedTuple):
    """The numba.cuda kernel `make(*options)`, whose threads may share memory and wait for others.

    Its `signature` has a dtype for each array, `int`, or a class and a length for a tuple of ints.
    """

    make: Callable[..., Callable[..., None]]
    options: tuple[Hashable, ...]
    signature: tuple[Hashable, ...] = ()


class Formula(NamedTuple):
    """`write(thread, words, *options)` writes, with `Vec`, what one of many lone threads does.

    This is how the GPU shares the CPU's formulas, and it compiles in milliseconds.
    """

    write: Callable[..., None]
    options: tuple[Hashable, ...]
    arity: int


def describe(code: Kernel | Formula) -> str:
    """A name that is the same in every process."""
    return repr((code[0].__module__, code[0].__name__, *code[1:]))


def kernel(make: Callable[..., Callable[..., None]]) -> Callable[..., Kernel]:
    """Decorates a function that returns a kernel, in which its arguments are constants."""
    return functools.wraps(make)(lambda *options: Kernel(make, options))


def helper(function: F) -> F:
    """Lets kernels call a function. It must not use `cuda`, as the simulator calls it as it is."""
    HELPERS.add(function)
    return function


def read(address: Vec, dtype: np.dtype) -> Vec:
    builder, stored = address.builder, BYTE if dtype == BOOL else dtype
    pointer = builder.inttoptr(address.value, _GLOBAL)
    value = builder.load(pointer, align=min(dtype.itemsize, 8), typ=llvm_type(stored))
    return Vec(builder, value, stored).to(BOOL) if dtype == BOOL else Vec(builder, value, dtype)


def write(address: Vec, value: Vec) -> None:
    builder, stored = address.builder, value.to(BYTE) if value.dtype == BOOL else value
    pointer = builder.inttoptr(address.value, _GLOBAL)
    builder.store(stored.value, pointer, align=min(value.dtype.itemsize, 8))
