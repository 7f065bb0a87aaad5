"""Calls compiled code from Python as a built-in function, at a tenth of the cost of ctypes."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from numbatf_kernels import memory
from numbatf_kernels.codegen import native
from numbatf_kernels.codegen.builder import Function, Words
from numbatf_kernels.codegen.intrinsics import call, peek
from numbatf_kernels.memory import DATA_POINTER

_ONE_ARGUMENT = 0x0008  # METH_O
_API = "PyEval_SaveThread", "PyEval_RestoreThread", "PyLong_FromLongLong"


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def bound(code: native.Code, table: np.ndarray) -> Callable[[Any], int]:
    """`function(x)`, which is `code(table, x)` without the GIL. The caller keeps both alive."""
    # Each function points to the one definition. Threads that raced would each make their own, and
    # all but the last would be freed while in use.
    with global_compiler_lock:
        definition, _, api, create = _definition()
    words = np.array([code.address, memory.address(table), *api], np.int64)
    return create(ctypes.addressof(definition), words, None)


@functools.cache
def _definition() -> tuple[_MethodDef, native.Code, list[Any], Any]:
    code, pointer = _gate(), ctypes.c_void_p
    api = [ctypes.cast(getattr(ctypes.pythonapi, name), pointer).value for name in _API]
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.py_object, pointer)
    create = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    return _MethodDef(b"play", code.address, _ONE_ARGUMENT, None), code, api, create


@native.generated
def _gate() -> Function:
    function = Function("gate", 2)
    words, argument = function.arguments
    code, table, release, acquire, to_python = Words(peek(words + DATA_POINTER)).integers(5)
    state = call(release)
    result = call(code, table, argument)
    call(acquire, state)
    function.status = call(to_python, result)
    return function
