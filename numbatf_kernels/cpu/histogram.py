"""Counting numbers into buckets that grow by a tenth, away from zero on both sides."""

import functools

import numpy as np

from numbatf_kernels.codegen import jit
from numbatf_kernels.cpu import direct

_LEADING_BITS = 16


@functools.cache
def limits() -> np.ndarray:
    """Bucket i holds the numbers from limits[i - 1] up to, but not including, limits[i]."""
    rising = np.cumprod([1e-12] + [1.1] * 800)
    rising = np.append(rising[rising < 1e20], np.finfo(np.float64).max)
    return np.concatenate([-rising[::-1], [0], rising])


@functools.cache
def _first_buckets(dtype: np.dtype) -> np.ndarray:
    """For each value of a float's leading bits, the lowest bucket that it can be in.

    Those bits fix it to within a sixteenth, so it is in that bucket or the next.
    """
    rest = 8 * dtype.itemsize - _LEADING_BITS
    bits = np.arange(1 << _LEADING_BITS, dtype=f"u{dtype.itemsize}") << rest
    bits[bits.size // 2 :] |= (1 << rest) - 1
    with np.errstate(invalid="ignore"):
        found = np.searchsorted(limits(), bits.view(dtype).astype(np.float64), "right")
    return np.minimum(found, limits().size - 1).astype(np.uint16)


@jit.kernel()
def _count(
    values: np.ndarray,
    leading: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`leading` is `values` as rows of 16-bit words. `counts` starts as zeros."""
    least, most, total, squares = ends[-1], ends[0], 0.0, 0.0
    word = np.uint64(leading.shape[1] - 1)
    for at in range(values.size):
        x, first = np.float64(values[at]), np.uint64(firsts[leading[at, word]])
        counts[first + np.uint64(x >= ends[first])] += 1
        least, most, total, squares = min(least, x), max(most, x), total + x, squares + x * x
    totals[0], totals[1], totals[2], totals[3] = least, most, total, squares


def histogram(values: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """The count of each bucket; and the least value, the greatest, their sum and their squares'."""
    dtype = np.dtype(np.float32 if values.dtype == np.float32 else np.float64)
    values = np.ascontiguousarray(values, dtype).reshape(-1)
    leading = values.view(np.uint16).reshape(values.size, dtype.itemsize // 2)
    counts, totals = np.zeros(limits().size + 1, np.int64), np.empty(4)
    direct.call(_count, values, leading, _first_buckets(dtype), limits(), counts, totals)
    counts[-2] += counts[-1]  # the largest float, for which there is no higher limit
    return counts[:-1], totals.tolist()
