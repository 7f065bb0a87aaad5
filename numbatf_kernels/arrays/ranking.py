"""Selecting and sorting. Equal elements keep their order, and NaN goes before any number."""

import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from numbatf_kernels.arrays.running import call, integers, numbers
from numbatf_kernels.codegen.simd import BOOL, INT32, INT64
from numbatf_kernels.cpu import ranking


def top_k(
    x: ArrayLike, k: int = 1, *, thread_limit: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The k largest elements along the last axis, largest first, and their int32 indices."""
    x, k = np.asarray(x), operator.index(k)
    if not x.ndim or not 0 <= k <= x.shape[-1] <= np.iinfo(INT32).max:
        raise ValueError(f"cannot take the top {k} along the last axis of shape {x.shape}")
    rows, shape = math.prod(x.shape[:-1]), (*x.shape[:-1], k)
    matrix = numbers(x, "iuf", "the input").reshape(rows, x.shape[-1])
    results = [((rows, k), matrix.dtype), ((rows, k), INT32)]
    values, indices = call(ranking.top_k, [matrix], results, thread_limit=thread_limit)
    return values.reshape(shape).astype(x.dtype, copy=False), indices.reshape(shape)


def in_top_k(predictions: ArrayLike, targets: ArrayLike, k: int) -> np.ndarray:
    """Whether fewer than k elements of each row exceed its target's.

    It is false for a row that is not all finite, and for a target that is out of range.
    """
    x, targets = numbers(np.asarray(predictions), "f", "predictions"), integers(targets, "targets")
    if x.ndim != 2 or targets.shape != x.shape[:1]:
        raise ValueError(f"targets of shape {targets.shape} do not suit predictions of {x.shape}")
    inputs = [x, targets, np.array(operator.index(k), INT64)]
    return call(ranking.in_top_k, inputs, [(targets.shape, BOOL)])[0]


def sort(x: ArrayLike, axis: int = -1, descending: bool = False) -> np.ndarray:
    """The elements in order along an axis."""
    values = _ordered(x, axis, descending)[0]
    return np.moveaxis(values if descending else _reversed(values), -1, axis)


def argsort(x: ArrayLike, axis: int = -1, descending: bool = False) -> np.ndarray:
    """The int32 indices that put the elements in order along an axis."""
    return np.moveaxis(_ordered(x, axis, descending)[1], -1, axis)


def _ordered(x: ArrayLike, axis: int, descending: bool) -> tuple[np.ndarray, np.ndarray]:
    rows = np.moveaxis(np.asarray(x), axis, -1)
    return top_k(rows if descending else _reversed(rows), rows.shape[-1])


def _reversed(x: np.ndarray) -> np.ndarray:
    """Numbers in the opposite order, with no overflow."""
    return ~x if x.dtype.kind in "iu" else -x
