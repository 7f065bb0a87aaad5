"""Ragged tensors from nested lists and from feeds, and functions of their values."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, literals
from numbatf.graph.shapes import TensorShape
from numbatf.ops.uneven import rows
from numbatf.ops.uneven.tensors import RaggedTensor, RaggedTensorValue, as_ragged_or_dense


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim > 0)


def _cut(
    pylist: Any, ragged_rank: int | None, inner_shape: Any, splits_dtype: Any
) -> tuple[Any, list[np.ndarray]]:
    """The innermost lists joined, and each ragged axis's splits."""
    if isinstance(pylist, RaggedTensor | RaggedTensorValue):
        raise TypeError("pylist must be nested lists, and not already ragged")
    levels = [pylist]
    while _is_row(pylist) and any(kinds := [_is_row(item) for item in levels[-1]]):
        if not all(kinds):
            raise ValueError("All scalar values must have the same nesting depth")
        levels.append(list(itertools.chain.from_iterable(levels[-1])))
    if ragged_rank is None:
        ragged_rank = max(len(levels) - 1 - len(inner_shape or ()), 0)
    if ragged_rank < 0 or (ragged_rank >= len(levels) and len(levels[-1])):
        raise ValueError(f"ragged_rank cannot be {ragged_rank} for lists {len(levels)} deep")
    levels += [[]] * ragged_rank
    kind = dtypes.as_dtype(splits_dtype).storage
    splits = [np.cumsum([0, *map(len, level)], dtype=kind) for level in levels[:ragged_rank]]
    return levels[ragged_rank], splits


def _shaped(values: np.ndarray, inner_shape: Any) -> np.ndarray:
    if inner_shape is None or values.shape[1:] == tuple(inner_shape):
        return values
    if len(values):
        raise ValueError(f"The inner values have shape {values.shape[1:]}, not {inner_shape}")
    return values.reshape(0, *inner_shape)


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A RaggedTensor of nested lists. By default every axis but the first is ragged."""
    with ops.name_scope(name, "RaggedConstant"):
        flat, splits = _cut(pylist, ragged_rank, inner_shape, row_splits_dtype)
        values, dtype = literals.as_array(flat, dtype and dtypes.as_dtype(dtype))
        tensor = ops.constant(_shaped(values, inner_shape), dtype, name="values")
        return RaggedTensor._of(tensor, [ops.constant(own) for own in splits])


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    """As `constant`, but a RaggedTensorValue."""
    flat, splits = _cut(pylist, ragged_rank, inner_shape, row_splits_dtype)
    values = np.array(flat, getattr(dtype, "as_numpy_dtype", dtype))
    return RaggedTensorValue._of(_shaped(values, inner_shape), splits)


def ranges(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """Row i is `tf.range(starts[i], limits[i], deltas[i])`. A scalar serves every row."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [ops.convert_to_tensor(bound, dtype) for bound in given]
    widest = max(
        (bound.dtype.base_dtype for bound in bounds), key=lambda d: (d.is_floating, d.size)
    )
    bounds = [ops.cast(bound, widest) for bound in bounds]
    splits, values = rows.RANGES(*bounds, Tsplits=row_splits_dtype, name=name)
    return RaggedTensor(values, splits)


def placeholder(
    dtype: Any, ragged_rank: int, value_shape: Any = None, name: str | None = None
) -> Any:
    """A ragged tensor that is fed a RaggedTensorValue."""
    if not ragged_rank:
        return ops.placeholder(dtype, value_shape, name)
    with ops.name_scope(name, "RaggedPlaceholder"):
        shape = TensorShape([None]).concatenate(value_shape)
        values = ops.placeholder(dtype, shape, "flat_values")
        names = [f"row_splits_{at}" for at in range(ragged_rank)]
        return RaggedTensor._of(values, [ops.placeholder(dtypes.int64, [None], n) for n in names])


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` of the flat values of its ragged arguments, which must be cut at the same places."""
    ragged: list[RaggedTensor] = []

    def flat(item: Any) -> Any:
        if type(item) in (list, tuple):
            return type(item)(map(flat, item))
        if not isinstance(item, RaggedTensor | RaggedTensorValue):
            return item
        ragged.append(as_ragged_or_dense(item))
        return ragged[-1].flat_values

    arguments, named = flat(args), {key: flat(item) for key, item in kwargs.items()}
    if not ragged:
        return op(*args, **kwargs)
    if any(other.ragged_rank != ragged[0].ragged_rank for other in ragged):
        raise ValueError("Inputs must have identical ragged splits")
    checks = [
        ops.assert_equal(first, second, message="Inputs must have identical ragged splits")
        for other in ragged[1:]
        for first, second in zip(ragged[0].nested_row_splits, other.nested_row_splits, strict=True)
        if first is not second
    ]
    with ops.control_dependencies(checks):
        return ragged[0].with_flat_values(op(*arguments, **named))
