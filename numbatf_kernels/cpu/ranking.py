"""The largest elements of each row, in order. Of equal elements, the earlier comes first.

Elements are compared by integer keys, among which NaN is the largest and the two zeros are equal.
A cheap bound on the k-th largest key leaves few more than k candidates, and only they are sorted.
"""

from typing import Any

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, simd, target
from numbatf_kernels.codegen.builder import Variable, either, loop, repeat
from numbatf_kernels.codegen.intrinsics import (
    bits_of,
    integer_valued,
    lanes_of,
    procedure,
    share,
    trailing_zeros,
)
from numbatf_kernels.codegen.simd import INT32, INT64, Pointer, Vec
from numbatf_kernels.memory import Span, ceil_div, round_up
from numbatf_kernels.tape import Tape

_UNROLL = 4  # vectors that are scanned as one
_FEW = 160  # up to this many keys, comparing all pairs is quicker than a radix sort
_DIGITS = 256


def _key_dtype(dtype: np.dtype) -> np.dtype:
    return INT64 if dtype.itemsize == 8 else INT32


def _key(x: Vec) -> Vec:
    dtype = _key_dtype(x.dtype)
    limits = np.iinfo(dtype)
    if x.is_float:
        bits = x.view(dtype)
        size = bits & limits.max
        return x.is_nan().select(limits.max, (bits < 0).select(-size, size))
    if x.is_signed or x.dtype.itemsize < dtype.itemsize:
        return x.to(dtype)
    return x.view(dtype) ^ limits.min


def _stride(x: Pointer) -> int:
    return _UNROLL * target.lanes(_key_dtype(x.dtype).itemsize)


@integer_valued
def _key_at(x: Pointer, at: Vec) -> Vec:
    return _key(x[at]).to(INT64)


@procedure
def _group_maxima(x: Pointer, start: Vec, stop: Vec, keys: Pointer, groups: Vec) -> None:
    """The largest key of each of `groups` interleaved groups. A short tail is in none of them."""
    lanes = _stride(x) // _UNROLL
    with loop(0, groups, lanes) as group:
        (keys + group).store(simd.constant(x.builder, np.iinfo(keys.dtype).min, keys.dtype, lanes))
    span = groups * _UNROLL
    with loop(start, stop - span + 1, span) as first, loop(0, groups, lanes) as group:
        best = _key((x + (first + group * _UNROLL)).load(_stride(x)))
        while best.lanes > lanes:
            best = Vec.max(*best.halves())
        (keys + group).store(best.max((keys + group).load(lanes)))


@integer_valued
def _reaching(x: Pointer, at: Vec, stop: Vec, least: Vec) -> Vec:
    """A bit for each of the next elements before `stop` whose key is `least` or more."""
    first = at.min(stop - _stride(x))  # the last load overlaps the one before
    keys = _key((x + first).load(_stride(x)))
    return (bits_of(keys >= least.to(keys.dtype)).view(simd.UINT64) >> at - first).view(INT64)


@procedure
def _ranks(keys: Pointer, count: Vec, ranks: Pointer) -> None:
    """How many keys go before each one. Both arrays have room for a vector beyond `count`."""
    lanes = target.lanes(keys.dtype.itemsize)
    with loop(0, count, lanes) as first:
        own, stop = (keys + first).load(lanes), count.min(first + lanes)
        places = simd.lane_numbers(keys.builder, lanes, keys.dtype) + first.to(keys.dtype)
        rank = Variable(own.like(0))
        with loop(0, first) as other:
            rank.set(rank.get() + (own <= keys[other]).to(keys.dtype))
        with loop(first, stop) as other:
            wins_tie = own.eq(keys[other]) & (places > other.to(keys.dtype))
            rank.set(rank.get() + ((own < keys[other]) | wins_tie).to(keys.dtype))
        with loop(stop, count) as other:
            rank.set(rank.get() + (own < keys[other]).to(keys.dtype))
        (ranks + first).store(rank.get().to(ranks.dtype))


@integer_valued
def _radix_sort(keys: Pointer, order: Pointer, room: Vec, count: Vec, tally: Pointer) -> Vec:
    """A stable sort by each byte in turn, to and fro between the halves of `keys` and `order`."""
    passes, source = keys.dtype.itemsize, Variable(count.like(0))

    def bin_of(key: Vec, byte: Vec | int) -> Pointer:
        # All bits but the sign are flipped, so that large keys come first.
        digit = (key ^ np.iinfo(keys.dtype).max).to(INT64) >> byte * 8 & _DIGITS - 1
        return tally + (digit + byte * _DIGITS)

    with loop(0, count.like(passes * _DIGITS), 8) as at:
        (tally + at).store(simd.constant(keys.builder, 0, tally.dtype, 8))
    with loop(0, count) as at:
        key = keys[at]
        for number in range(passes):
            counter = bin_of(key, number)
            counter.store(counter.load() + 1)
    with loop(0, count.like(passes)) as byte:
        start = source.get()
        for differs in either(bin_of(keys[start], byte).load().to(INT64) < count):
            if not differs:
                continue
            total = Variable(simd.constant(keys.builder, 0, tally.dtype))
            with loop(byte * _DIGITS, (byte + 1) * _DIGITS) as at:
                before = total.get()
                total.set(before + tally[at])
                (tally + at).store(before)
            with loop(start, start + count) as at:
                key = keys[at]
                counter = bin_of(key, byte)
                place = counter.load()
                counter.store(place + 1)
                (keys + (room - start + place.to(INT64))).store(key)
                (order + (room - start + place.to(INT64))).store(order[at])
            source.set(room - start)
    return source.get()


@jit.helper
def _sort(keys: np.ndarray, order: np.ndarray, count: int, tally: np.ndarray) -> int:
    """Sorts the first `count` keys, largest first, and `order` with them. Returns their start."""
    room = keys.shape[0] // 2
    if count > _FEW:
        return _radix_sort(keys, order, room, count, tally)
    _ranks(keys, count, tally)
    for at in range(count):
        place = np.uint64(room + tally[at])
        keys[place], order[place] = keys[at], order[at]
    return room


@jit.helper
def _candidates(
    x: np.ndarray, start: int, stop: int, k: int, keys: np.ndarray, order: np.ndarray, bound: Any
) -> int:
    """Lists the elements above `bound`, and the first k that equal it. Returns how many."""
    count, ties, least = 0, 0, bound
    for first in range(start, stop, _UNROLL * lanes_of(keys)):
        bits = _reaching(x, first, stop, least)
        while bits:
            at = first + trailing_zeros(bits)
            bits &= bits - 1
            key = _key_at(x, at)
            keys[count], order[count] = key, at - start
            count += 1
            ties += key == bound
        if ties >= k and least == bound:
            if bound == np.iinfo(keys.dtype).max:
                break
            least += 1
    return count


@jit.helper
def _top_of_pieces(
    x: np.ndarray,
    values: np.ndarray,
    indices: np.ndarray,
    keys: np.ndarray,
    order: np.ndarray,
    tally: np.ndarray,
    length: int,
    pieces: int,
    groups: int,
    tasks: tuple[int, int],
) -> None:
    k = values.shape[1]
    for task in range(*tasks):
        left, right = share(length, task % pieces, pieces)
        start, count = task // pieces * length + left, right - left
        if count >= _UNROLL * groups:
            # k groups reach the k-th largest maximum, so at least k elements do.
            _group_maxima(x, start, start + count, keys, groups)
            bound = np.int64(keys[_sort(keys, order, groups, tally) + k - 1])
            count = _candidates(x, start, start + count, k, keys, order, bound)
        else:
            for at in range(count):
                keys[at], order[at] = _key_at(x, start + at), at
        first = _sort(keys, order, count, tally)
        for at in range(k):
            index = order[np.uint64(first + at)]
            values[task, at], indices[task, at] = x[np.uint64(start + index)], left + index


@jit.kernel(parallel=True)
def _top_k(
    x: np.ndarray,
    values: np.ndarray,
    indices: np.ndarray,
    keys: np.ndarray,
    order: np.ndarray,
    tally: np.ndarray,
    length: int,
    pieces: int,
    groups: int,
    parts: int,
) -> None:
    """x is flat. Each row is cut in `pieces`, and one thread owns each piece's row of results."""
    for part in prange(parts):
        tasks = share(values.shape[0], part, parts)
        _top_of_pieces(
            x, values, indices, keys[part], order[part], tally[part], length, pieces, groups, tasks
        )


@jit.kernel()
def _trace_back(origins: np.ndarray, indices: np.ndarray) -> None:
    for row in range(indices.shape[0]):
        for at in range(indices.shape[1]):
            indices[row, at] = origins[row, indices[row, at]]


def top_k(tape: Tape, x: Span, values: Span, indices: Span) -> None:
    """The k largest of each row of the matrix x, and their int32 columns. k is values' width."""
    (rows, length), k = x.shape, values.shape[1]
    parts = tape.parts_for(_cycles(x, k), tape.threads)
    pieces = min(parts, length // (64 * k)) if rows < 4 * parts and rows % parts else 1
    if pieces <= 1:
        _select(tape, x, values, indices, 1)
        return
    # Too few rows to share out: each piece of a row sends its best to a final round.
    best, origins = (tape.scratch((rows, pieces * k), out.dtype) for out in (values, indices))
    shape = rows * pieces, k
    _select(tape, x, best.reshape(shape), origins.reshape(shape), pieces)
    _select(tape, best, values, indices, 1)
    tape.call(_trace_back, origins, indices)


def _select(tape: Tape, x: Span, values: Span, indices: Span, pieces: int) -> None:
    length, (tasks, k), dtype = x.shape[1], values.shape, _key_dtype(x.dtype)
    parts = tape.parts_for(_cycles(x, k), tasks)
    room = round_up(ceil_div(length, pieces), target.CACHE_LINE)
    keys, order = tape.scratch((parts, 2 * room), dtype), tape.scratch((parts, 2 * room), INT32)
    tally = tape.scratch((parts, dtype.itemsize * _DIGITS), INT32)
    options = length, pieces, round_up(2 * k, target.lanes(dtype.itemsize)), parts
    flat, title = x.reshape((x.size,)), f"top {k} of {x.shape}"
    tape.call(_top_k, flat, values, indices, keys, order, tally, *options, title=title)


def _cycles(x: Span, k: int) -> float:
    return x.shape[0] * (100 + x.shape[1] / 2 + 20 * min(4 * k, x.shape[1]))


@integer_valued
def _is_within(x: Pointer, start: Vec, stop: Vec, own: Vec, k: Vec) -> Vec:
    """1 if a row is finite and fewer than k of it exceed `own`. It stops once the answer is 0."""
    lanes, at, rivals = 2 * target.lanes(x.dtype.itemsize), Variable(start), Variable(k.like(0))
    with repeat(x.builder) as go_on:
        go_on((at.get() < stop) & (rivals.get() < k))
        for whole in either(at.get() + lanes <= stop):
            mask = None if whole else simd.first_lanes(stop - at.get(), lanes)
            others = (x + at.get()).load(lanes, mask)
            larger = others > own if mask is None else (others > own) & mask
            count = rivals.get() + bits_of(larger).call("ctpop")
            rivals.set((~(abs(others) < np.inf)).any().select(k, count))
        at.set(at.get() + lanes)
    return (rivals.get() < k).to(INT64)


@jit.kernel(parallel=True)
def _in_top_k(
    x: np.ndarray, targets: np.ndarray, k: np.ndarray, out: np.ndarray, parts: int
) -> None:
    """One thread owns each element of out."""
    rows, length = x.shape
    for part in prange(parts):
        first, stop = share(rows, part, parts)
        for row in range(first, stop):
            column, start = targets[row], row * length
            out[row] = False
            if 0 <= column < length:
                out[row] = _is_within(x, start, start + length, x[row, column], np.int64(k[0])) > 0


def in_top_k(tape: Tape, x: Span, targets: Span, k: Span, out: Span) -> None:
    """Whether each row is finite, has its target column, and has fewer than k elements above it."""
    parts = tape.parts_for(x.shape[0] * (20 + x.shape[1] / 8), x.shape[0])
    tape.call(_in_top_k, x, targets, k.reshape((1,)), out, parts, title=f"in top k {x.shape}")
