"""Turning what a program passes into tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.graph import dtypes, literals
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.dtypes import DType
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor, TensorLike

__all__ = ["convert_to_tensor", "is_tensor", "register_tensor_conversion_function"]

REGISTRY: dict[str, Any] = {}
"""Every op record, by TensorFlow's name for the op."""

_conversions: list[tuple[int, Any, Callable[..., Any]]] = []


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    """`value` as a Tensor: itself, a variable's value, a constant, or a stack of such things.

    `dtype` is required of the result. A hint is followed only if the value can take it.
    """
    if isinstance(value, Tensor) and (dtype is None or dtype is value.dtype):
        return value
    dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype
    hint = preferred_dtype if dtype_hint is None else dtype_hint
    if dtype is None and hint is not None and not isinstance(value, TensorLike):
        try:
            return _convert(value, dtypes.as_dtype(hint).base_dtype, name)
        except (TypeError, ValueError):
            pass
    tensor = _convert(value, dtype, name)
    if dtype is not None and tensor.dtype.base_dtype is not dtype:
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype "
            f"{tensor.dtype.name}: {tensor!r}. Use tf.cast to change it."
        )
    return tensor


def is_tensor(x: Any) -> bool:
    """Whether `x` is a Tensor or stands for one, as a variable does."""
    return isinstance(x, TensorLike)


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Converts instances of `base_type` with `conversion_func(value, dtype, name, as_ref)`."""
    if not all(isinstance(kind, type) for kind in np.ravel(np.array(base_type, object))):
        raise TypeError("base_type must be a type or a tuple of types.")
    if not callable(conversion_func):
        raise TypeError("conversion_func must be callable.")
    _conversions.append((priority, base_type, conversion_func))
    _conversions.sort(key=lambda entry: entry[0])


def dtype_within(value: Any) -> DType | None:
    """The dtype of `value`, if it is a tensor, or of the first tensor in nested lists."""
    if isinstance(value, TensorLike):
        return value.dtype.base_dtype  # type: ignore[attr-defined]
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float}:
        return next(filter(None, map(dtype_within, value)), None)
    return None


def make_constant(array: np.ndarray, dtype: DType, name: str | None) -> Tensor:
    """A Const op, or an eager tensor, which keeps `array`."""
    graph = get_default_graph()
    if graph.is_eager:
        return EagerTensor(np.asarray(array, order="C"), dtype)
    array.flags.writeable = False
    attrs, name = {"value": array, "dtype": dtype}, graph.scope_for(name or "Const")
    return graph.add_op(REGISTRY["Const"], name, (), attrs, [(dtype, array.shape)]).outputs[0]


def _convert(value: Any, dtype: DType | None, name: str | None) -> Tensor:
    if isinstance(value, TensorLike):
        return value._as_tensor()
    for _, kind, function in _conversions:
        if isinstance(value, kind):
            result = function(value, dtype=dtype, name=name, as_ref=False)
            if result is not NotImplemented:
                return result
    inner = dtype_within(value)
    if inner is None:
        return make_constant(*literals.as_array(value, dtype), name)
    with get_default_graph().name_scope(name or "packed") as scope:
        items = []
        for at, item in enumerate(value):
            own = dtype_within(item)
            if dtype is None and own not in (None, inner):
                raise TypeError(f"Cannot convert a list of {inner.name} and {own.name} tensors")
            tensor = _convert(item, dtype or inner, str(at))
            if tensor.dtype.base_dtype is not (dtype or inner):
                tensor = REGISTRY["Cast"](tensor, DstT=dtype)
            items.append(tensor)
        return REGISTRY["Pack"](items, name=scope)
