"""Turns what a Python generator yields into elements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.data import structure
from numbatf.data.composites import TypeSpec
from numbatf.data.running.items import Element
from numbatf.graph import literals, sizes
from numbatf.graph.concrete import EAGER


def _packed(value: Any, spec: Any) -> np.ndarray:
    """A sparse or a ragged tensor, as one component."""
    with EAGER.entered():
        tensor = structure.normalized(value)
        if not spec.is_compatible_with(tensor):
            raise TypeError(f"`generator` yielded {value!r:.200}, which does not fit {spec}")
        return spec._pack(tensor).array


class Generator:
    """The attribute of a GeneratorDataset op."""

    def __init__(self, function: Callable[..., Any], spec: Any) -> None:
        self.function, self._spec = function, spec
        self._wanted: list[tuple[Any, Any, Any]] = [
            (x, None, None)
            if isinstance(x, TypeSpec)
            else (x.dtype, x.dtype.storage, x.shape.sizes)
            for x in structure.leaves(spec)
        ]
        is_flat = type(spec) is tuple and structure.leaves(spec) == list(spec)
        self._width = len(spec) if is_flat else None

    def element(self, value: Any) -> Element:
        """Copies, since the generator may go on to change its arrays."""
        is_flat = type(value) is tuple and len(value) == self._width
        parts, arrays = value if is_flat else structure.leaves_like(self._spec, value), []
        for part, (dtype, storage, shape) in zip(parts, self._wanted, strict=True):
            if storage is None:
                arrays.append(_packed(part, dtype))
                continue
            try:
                if storage.hasobject:
                    array = literals.as_strings(part)
                else:
                    array = np.array(part, storage, order="C")
            except (TypeError, ValueError, OverflowError):
                message = f"`generator` yielded {part!r:.200}, which is not of type {dtype.name}"
                raise TypeError(message) from None
            if array.shape != shape and not sizes.compatible(array.shape, shape):
                raise ValueError(
                    f"`generator` yielded an element of shape {array.shape} where an element of "
                    f"shape {sizes.text(shape)} was expected"
                )
            arrays.append(array)
        return tuple(arrays)
