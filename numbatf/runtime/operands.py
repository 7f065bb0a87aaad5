"""Turns the arguments of an eager op into tensors, by shortcuts for the common kinds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.graph import dtypes, errors, literals
from numbatf.graph.concrete import EAGER, EagerTensor, Reading
from numbatf.graph.record import Op
from numbatf.graph.tensor import Tensor
from numbatf.runtime.recipes import MOST_BOUND

TENSORS, _LISTS = frozenset({EagerTensor, Reading}), (list, tuple)
_TAKE = dtypes.INDICES | dtypes.FLOATS, dtypes.FLOATS  # the dtypes that an int and a float can


def operands(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> list[Any] | None:
    """The arguments as tensors, but for variables that are written. None if one is symbolic."""
    inputs: list[Any] = []
    for argument, value in zip(definition.inputs, arguments, strict=True):
        kind = type(value)
        if argument.is_list:
            if kind not in _LISTS or not TENSORS.issuperset(map(type, value)):
                return _converted(definition, arguments, attrs)
            inputs += value
        elif hasattr(value, "_storage_in"):
            inputs.append(value if argument.is_ref else value._as_tensor())
        elif kind in TENSORS and not argument.is_ref:
            inputs.append(value)
        elif (tensor := _literal(definition, argument.kind, value, arguments)) is not None:
            inputs.append(tensor)
        else:
            return _converted(definition, arguments, attrs)
    return inputs


def _if_eager(inputs: list[Any]) -> list[Any] | None:
    for x in inputs:
        if x.graph is not EAGER:
            if x.graph.orders_effects:
                x.graph.release(x)
            return None
    return inputs


def _literal(definition: Op, kind: str, value: Any, arguments: Sequence[Any]) -> Tensor | None:
    """A number, an axis or a shape, for which the general rules are too slow. Else None."""
    items = value if type(value) in _LISTS else (value,)
    is_small = len(items) <= MOST_BOUND
    for item in items if is_small else ():
        is_small = is_small and type(item) is int and -(2**31) <= item < 2**31
    if not is_small and type(value) is not float:
        return None
    for argument, other in zip(definition.inputs, arguments, strict=True):
        if argument.kind == kind and other is not value:
            if type(other) not in TENSORS or other.dtype not in _TAKE[type(value) is float]:
                return None
            return EagerTensor(*literals.as_array(value, other.dtype))
    is_index = kind == "int32" or definition.types.get(kind) is dtypes.INDICES
    if is_small and is_index and kind not in definition.attrs:
        return EagerTensor(np.array(value, np.int32), dtypes.int32)
    return None


def _converted(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> list[Any] | None:
    inputs: list[Any] = []
    try:
        definition._convert(arguments, definition._complete(attrs), inputs)
    except (TypeError, ValueError) as error:
        explained = definition._explained(error, definition.name, inputs)
        # TensorFlow finds a tensor's wrong dtype only when the op runs.
        if re.search("does not match type|not among the types", str(error)):
            raise errors.InvalidArgumentError(None, None, str(explained)) from None
        raise explained from None
    return _if_eager(inputs)
