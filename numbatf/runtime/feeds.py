"""Checks and converts what `Session.run` is fed."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from numbatf.graph import literals, sizes
from numbatf.graph.concrete import Concrete
from numbatf.graph.graph import Graph
from numbatf.graph.tensor import Tensor, TensorLike


def is_nested(key: Any) -> bool:
    return isinstance(key, tuple | list) or hasattr(key, "_components")


def flatten(feeds: Mapping[Any, Any]) -> dict[Any, Any]:
    """Splits each key that is a tuple of tensors, or a composite, along with its value."""

    def pairs(key: Any, value: Any) -> Iterator[tuple[Any, Any]]:
        if not is_nested(key):
            yield key, value
            return
        parts = key._components() if hasattr(key, "_components") else key
        values = key._fed(value) if hasattr(key, "_fed") else value
        if not hasattr(values, "__len__") or len(values) != len(parts):
            raise ValueError(f"The feed for {key!r} must have {len(parts)} parts, as that has")
        for part, own in zip(parts, values, strict=True):
            yield from pairs(part, own)

    return dict(pair for key, value in feeds.items() for pair in pairs(key, value))


def resolve(graph: Graph, key: Any) -> Tensor:
    try:
        tensor: Tensor = graph.as_graph_element(key, allow_operation=False)
    except (KeyError, TypeError, ValueError) as error:
        raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
    if not graph.is_feedable(tensor):
        raise ValueError(f"Tensor {tensor} may not be fed.")
    return tensor


def as_array(tensor: Tensor, value: Any) -> np.ndarray:
    """A C-ordered array of the tensor's dtype: `value` itself, if it is one."""
    if isinstance(value, Tensor) and not value.graph.is_eager:
        raise TypeError(
            f"The value of a feed cannot be a tf.Tensor, as it is for {tensor.name}. Feed Python "
            "numbers, strings, lists or NumPy arrays."
        )
    storage = tensor.dtype.storage
    try:
        if isinstance(value, TensorLike) and not isinstance(value, Concrete):
            raise ValueError("a variable has no value outside a Session")
        if storage.hasobject:
            return literals.as_strings(value)
        if type(value) is int and storage.kind == "b" and value not in (0, 1):
            raise OverflowError("it is neither 0 nor 1")
        return np.asarray(value, storage, order="C")
    except (OverflowError, TypeError, ValueError, NotImplementedError) as error:
        kind = TypeError if isinstance(error, OverflowError | TypeError) else ValueError
        raise kind(
            f"Cannot feed {reprlib.repr(value)} for Tensor {tensor.name!r}, which has type "
            f"{tensor.dtype.base_dtype.name}: {error}\n{tensor.op.whereabouts()}"
        ) from None


def check_shape(tensor: Tensor, array: np.ndarray) -> None:
    if not sizes.compatible(tensor.sizes, array.shape):
        raise ValueError(
            f"Cannot feed value of shape {array.shape} for Tensor {tensor.name!r}, which has "
            f"shape {sizes.text(tensor.sizes)!r}\n{tensor.op.whereabouts()}"
        )
