"""Tensors that stay in a Session from one run to the next, known by a handle."""

import itertools
import weakref
from typing import Any

import numpy as np

from numbatf.compiler.lower import RunContext
from numbatf.graph import dtypes
from numbatf.graph.convert import REGISTRY
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor

__all__ = ["delete_session_tensor", "get_session_handle", "get_session_tensor"]

Store = dict[bytes, np.ndarray]
_serials = itertools.count()


class TensorHandle:
    """A stored tensor, which is freed with this object. It can be fed in place of its value."""

    def __init__(self, store: Store, key: bytes) -> None:
        self._store, self._key = store, key
        self._free = weakref.finalize(self, store.pop, key, None)

    @property
    def handle(self) -> str:
        return self._key.decode()

    def eval(self) -> Any:
        """The value."""
        return np.array(self)[()]

    def delete(self) -> None:
        """Frees the tensor now."""
        self._value()
        self._free()

    def get_raw_handle(self) -> str:
        """The handle, which the caller must now free with `delete_session_tensor`."""
        self._free.detach()
        return self.handle

    def _value(self) -> np.ndarray:
        if not self._free.alive or self._key not in self._store:
            raise TypeError(f"The persistent tensor {self.handle} may have been deleted.")
        return self._store[self._key]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self._value(), dtype)

    def __str__(self) -> str:
        return self.handle


def _store(context: RunContext) -> Store:
    return context.resources.get(TensorHandle, dict)


def _key(handle: np.ndarray, context: RunContext) -> bytes:
    key = handle.item()
    key = key._key if isinstance(key, TensorHandle) else key
    if key not in _store(context):
        raise ValueError(f"The tensor with handle {key!r} is not in the session store.")
    return key


GET_HANDLE = Op("GetSessionHandle", "value: T -> string", stateful=True).no_gradient()
GET_HANDLE.shape(lambda value: ())


@GET_HANDLE.host
def _(value: np.ndarray, *, context: RunContext) -> np.ndarray:
    key, store = f"{context.op.name};{next(_serials)}".encode(), _store(context)
    store[key] = value.copy()
    result = np.empty((), object)
    result.fill(TensorHandle(store, key))
    return result


def get_session_handle(data: Tensor, name: str | None = None) -> Tensor:
    """Stores `data` in the Session that runs this. Fetching it gives a TensorHandle."""
    if not isinstance(data, Tensor):
        raise TypeError("`data` must be of type Tensor.")
    return GET_HANDLE(data, name=name)


GET_TENSOR = Op(
    "GetSessionTensor", "handle: string -> dtype", attrs={"dtype": ...}, stateful=True
).no_gradient()


@GET_TENSOR.host
def _(handle: np.ndarray, *, dtype: DType, context: RunContext) -> np.ndarray:
    value = _store(context)[_key(handle, context)]
    if value.dtype != dtype.storage:
        raise ValueError(f"The stored tensor has type {value.dtype}, and not {dtype.name}")
    return value.copy()


def get_session_tensor(handle: Any, dtype: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A placeholder for a handle on the device of `handle`, and the tensor that it stands for."""
    holder = REGISTRY["Placeholder"](dtype=dtypes.string)
    return holder, GET_TENSOR(holder, dtype=dtype, name=name)


DELETE = Op("DeleteSessionTensor", "handle: string ->", stateful=True).no_gradient()


@DELETE.host
def _(handle: np.ndarray, *, context: RunContext) -> None:
    del _store(context)[_key(handle, context)]


def delete_session_tensor(handle: Any, name: str | None = None) -> tuple[Tensor, Operation]:
    """A placeholder for a handle on the device of `handle`, and an op that frees its tensor."""
    holder = REGISTRY["Placeholder"](dtype=dtypes.string)
    return holder, DELETE(holder, name=name)
