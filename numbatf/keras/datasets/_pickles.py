"""Reads the arrays in the pickles that some public datasets come as, and runs nothing.

A pickle gets no class or function of NumPy's, nor of any other library. The few names that an
array's pickle uses lead to plain stand-ins here, from whose contents the array is then built.
"""

import pickle
import re
from typing import IO, Any

import numpy as np


def _text(value: Any) -> Any:
    """Python 2's strings arrive as bytes."""
    return value.decode("latin-1") if isinstance(value, bytes) else value


class _Dtype:
    def __init__(self, code: Any, *flags: Any) -> None:
        self.code = _text(code)

    def __setstate__(self, state: Any) -> None:
        self.code = _text(state[1]) + self.code

    def built(self) -> np.dtype:
        if not re.fullmatch(r"[<>|=]?[biufO][1248]", self.code):
            raise pickle.UnpicklingError(f"it holds an array of type {self.code}")
        return np.dtype(object if "O" in self.code else self.code)


class _Array:
    def __init__(self, *placeholders: Any) -> None:
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def built(self) -> np.ndarray:
        shape, kind, is_fortran, data = self.state[-4:]
        dtype = kind.built()
        flat = np.fromiter(data, object) if dtype.hasobject else np.frombuffer(data, dtype).copy()
        return flat.reshape(shape, order="F" if is_fortran else "C")


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # These are made afresh, since a pickle can set attributes of what it is given.
        if module.partition(".")[0] == "numpy":
            if name in ("ndarray", "_reconstruct"):
                return lambda *arguments: _Array()
            if name == "dtype":
                return lambda *arguments: _Dtype(*arguments)
            if name == "scalar":
                return lambda kind, data: np.frombuffer(data, kind.built()).item()
        if (module, name) == ("_codecs", "encode"):
            return lambda text, encoding: text.encode("latin-1")
        raise pickle.UnpicklingError(f"it names {module}.{name}, which is not plain data")


def load(file: IO[bytes]) -> Any:
    """The array that a pickle holds, or the dict of arrays and plain data."""

    def built(value: Any) -> Any:
        return value.built() if isinstance(value, _Array) else value

    found = _Reader(file, encoding="bytes").load()
    if isinstance(found, dict):
        return {_text(key): built(item) for key, item in found.items()}
    return built(found)
