"""Python and NumPy values as arrays, by TensorFlow's rules."""

import numbers
import reprlib
from typing import Any

import numpy as np

from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import get_default_graph
from numbatf.graph.shapes import Dimension, TensorShape
from numbatf_kernels.cpu import key_index

_MANY_STRINGS = 1024  # which a kernel checks sooner than Python does


def as_array(value: Any, dtype: DType | None = None) -> tuple[np.ndarray, DType]:
    """A new C-ordered array of `dtype.storage`, and that dtype, which is inferred if not given.

    An array converts to any dtype. A Python value must be of the right kind: 1.5 is no int32.
    """
    # Most of an eager program's literals are plain numbers, of a size that needs no care.
    if type(value) in (int, float) and -1e9 < value < 1e9:
        kind = dtype or (dtypes.int32 if type(value) is int else dtypes.float32)
        if kind is dtypes.float32 or (kind is dtypes.int32 and type(value) is int):
            return np.array(value, kind.storage), kind
    if value is None:
        raise ValueError("None values not supported.")
    if isinstance(value, TensorShape) and not value.is_fully_defined():
        raise ValueError(f"Cannot convert a partially known TensorShape to a Tensor: {value}")
    if isinstance(value, Dimension) and value.value is None:
        raise ValueError("Cannot convert an unknown Dimension to a Tensor; use tf.shape()")
    if isinstance(value, TensorShape):
        value, dtype = value.as_list(), dtype or dtypes.int32
    if hasattr(value, "__array__") and not (array := np.asarray(value)).dtype.hasobject:
        dtype = dtype or dtypes.as_dtype(array.dtype)
        if (dtype is dtypes.string) != (array.dtype.kind in "SUT") and array.size:
            raise _mismatch(value, dtype)
    else:
        array, dtype = _from_python(value, dtype)
    if dtype is dtypes.string:
        return as_strings(array), dtype
    with np.errstate(all="ignore"):
        return array.astype(dtype.storage, order="C"), dtype


def as_strings(value: Any) -> np.ndarray:
    """An object array of bytes. Text is encoded as UTF-8."""
    items = np.array(value, object, order="C")
    flat = items.reshape(-1)
    if flat.size >= _MANY_STRINGS and type(flat[0]) is bytes and key_index.are_bytes(flat):
        return items
    kinds = set(map(type, listed := flat.tolist()))
    if kinds - {bytes}:
        encoded = map(str.encode if kinds == {str} else _as_bytes, listed)
        flat[:] = np.fromiter(encoded, object, len(listed))
    return items


def _as_bytes(item: Any) -> bytes:
    if not isinstance(item, str | bytes | bytearray):
        raise _mismatch(item, dtypes.string)
    return item.encode() if isinstance(item, str) else bytes(item)


def _from_python(value: Any, dtype: DType | None) -> tuple[np.ndarray, DType]:
    if dtype is dtypes.string:
        return np.array(value, object), dtype
    try:
        array = np.array(value)
    except ValueError:
        raise ValueError(f"Argument must be a dense tensor: {reprlib.repr(value)}") from None
    if array.dtype.kind in "SUO":
        items = np.array(value, object)
        flat = [item.value if isinstance(item, Dimension) else item for item in items.flat]
        if dtype is None and all(isinstance(item, str | bytes) for item in flat):
            return items, dtypes.string
        strangers = [item for item in flat if not isinstance(item, numbers.Number | np.bool_)]
        if strangers:
            raise _mismatch(strangers[0], dtype)
        array = np.array(flat).reshape(items.shape)
        if array.dtype.hasobject:
            if dtype not in dtypes.INEXACT:
                raise _mismatch(value, dtype)
            array = array.astype(np.float64)
    if dtype is None:
        if array.dtype == np.float64:
            return array, dtypes.float64 if _keeps_doubles(value) else dtypes.float32
        fits = array.dtype == np.int64 and np.array_equal(array, array.astype(np.int32))
        return array, dtypes.int32 if fits else dtypes.as_dtype(array.dtype)
    kinds = (
        "b"
        if dtype.is_bool
        else "biufVc"
        if dtype.is_complex
        else "biufV"
        if dtype.is_floating
        else "biu"
    )
    if array.size and array.dtype.kind not in kinds:
        raise _mismatch(value, dtype)
    return array, dtype


def _keeps_doubles(value: Any) -> bool:
    """Only in eager execution does a list that starts with NumPy's float64 stay of that dtype."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return getattr(value, "dtype", None) == np.float64 and get_default_graph().is_eager


def _mismatch(value: Any, dtype: DType | None) -> TypeError:
    wanted = "a number, a string or a Tensor" if dtype is None else dtype.name
    hint = "; use tf.shape() or -1 for a size that is not yet known" if value is None else ""
    return TypeError(
        f"Expected {wanted}, got {reprlib.repr(value)} of type '{type(value).__name__}'{hint}"
    )
