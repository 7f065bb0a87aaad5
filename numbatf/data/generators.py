"""Turns what a Python generator yields into elements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.data import structure
from numbatf.data.running.items import Element
from numbatf.graph import literals, sizes


class Generator:
    """The attribute of a GeneratorDataset op."""

    def __init__(self, function: Callable[..., Any], spec: Any) -> None:
        self.function, self._types = function, structure.types_of(spec)
        self._wanted = [(x.dtype, x.dtype.storage, x.shape.sizes) for x in structure.leaves(spec)]
        is_flat = type(spec) is tuple and structure.leaves(spec) == list(spec)
        self._width = len(spec) if is_flat else None

    def element(self, value: Any) -> Element:
        """Copies, since the generator may go on to change its arrays."""
        is_flat = type(value) is tuple and len(value) == self._width
        parts, arrays = value if is_flat else structure.leaves_like(self._types, value), []
        for part, (dtype, storage, shape) in zip(parts, self._wanted, strict=True):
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
