"""Symbolic tensors: what layers are called on while a functional model is being made."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import nest
from numbatf.graph.shapes import Dimension, TensorShape
from numbatf.keras.engine import state


def scope_name(name: str) -> str:
    """A layer's name, which may be any text, as a name scope's."""
    return re.sub(r"^[_\-/]|[^A-Za-z0-9_.\-/]|/$", ".", name)


def map_shapes(function: Callable[[TensorShape], Any], shapes: Any) -> Any:
    """`function` of each shape in a nest, where a list or tuple of sizes is one shape."""
    if isinstance(shapes, dict):
        return {key: map_shapes(function, item) for key, item in shapes.items()}
    if isinstance(shapes, list | tuple) and not all(
        isinstance(size, int | np.integer | Dimension | None) for size in shapes
    ):
        return nest.rebuilt(shapes, [map_shapes(function, item) for item in shapes])
    return function(TensorShape(shapes))


def for_shapes(shapes: Any, dtype: Any, name: str) -> Any:
    """Symbolic tensors of a nest of shapes."""
    return map_shapes(lambda shape: ops.placeholder(dtype, shape), shapes)


def distinct(outputs: Any) -> Any:
    """A layer's outputs, with a copy for each that is already another call's."""

    def own(x: Any) -> Any:
        if not (hasattr(x, "_keras_history") or isinstance(x, ops.Variable) or id(x) in seen):
            seen.add(id(x))
            return x
        copy = ops.identity(x)
        copy._keras_mask = getattr(x, "_keras_mask", None)
        return copy

    seen: set[int] = set()
    return nest.map_structure(lambda x: own(x) if ops.is_tensor(x) else x, outputs)


def infer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Symbolic tensors like those that `function(*arguments)` gives."""
    with state.setting(layers=[], stepping=True):
        return function(*arguments)


def traceable(call: Callable[..., Any]) -> Callable[..., Any]:
    """A program's method, with its `if` and loops on tensors made into ops where that is done."""
    return call


@contextmanager
def building(scope: str) -> Iterator[None]:
    """Where a layer's `build` runs."""
    yield
