"""Bounding boxes, each [top, left, bottom, right]: non-max suppression, and random crops."""

import operator
from typing import Any

import numpy as np
from numba import prange, types

from numbatf_kernels.codegen import jit, simd, target, vmath
from numbatf_kernels.codegen.builder import Variable, repeat
from numbatf_kernels.codegen.intrinsics import builtin, share
from numbatf_kernels.codegen.simd import FLOAT32, INT64, Pointer, Vec
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape

Array = Any
_LANES = target.lanes(4)
_LAST_INDEX = 0xFFFFFFFF


@builtin(lambda *arguments: types.float32)
def _penalty(
    kept: Pointer, pitch: Vec, start: Vec, stop: Vec, box: Pointer, limits: Pointer
) -> Vec:
    """The factor for a box's score from the kept boxes `start` to `stop`. NaN suppresses it.

    `kept` has a row for each side, and empty boxes from `stop` on.
    """
    own = [box[k].min(box[k + 2]) for k in range(2)] + [box[k].max(box[k + 2]) for k in range(2)]
    squares = Variable(simd.constant(kept.builder, 0, FLOAT32, _LANES))
    position = Variable(start)
    with repeat(kept.builder) as go_on:
        at = position.get()
        go_on((at < stop) & ~squares.get().is_nan().any())
        sides = [(kept + (row * pitch + at)).load(_LANES) for row in range(4)]
        tall, wide = (sides[k + 2].min(own[k + 2]) - sides[k].max(own[k]) for k in range(2))
        first, second = ((x[2] - x[0]) * (x[3] - x[1]) for x in (sides, own))
        common = tall.max(0) * wide.max(0)
        overlap = (common > 0).select(common / (first + second - common), 0).call("maxnum", 0)
        squares.set((overlap > limits[0]).select(np.nan, overlap.fma(overlap, squares.get())))
        position.set(at + _LANES)
    total = squares.get()
    while total.lanes > 1:
        total = operator.add(*total.halves())
    return total.is_nan().select(total, vmath.exp(total * limits[2]))


@jit.helper
def _key(score: Any, index: int) -> int:
    """An integer that is larger for a better score, and among equals for the earlier box."""
    bits = np.int64(np.float32(score + np.float32(0)).view(np.int32))
    return int((bits ^ (bits >> 32 & 0x7FFFFFFF)) << 32 | _LAST_INDEX - index)


@jit.helper
def _sink(heap: Array, count: int, at: int, key: int) -> None:
    """Puts a key at that place of a heap, or as far below as it belongs."""
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += heap[min(child + 1, count - 1)] > heap[child]
        if heap[child] < key:
            break
        heap[at], at = heap[child], child
    heap[at] = key


@jit.helper
def _choose(
    boxes: Array, scores: Array, limits: Array, work: Array, floats: Array, out: Array, final: Array
) -> None:
    """A box is compared with those kept only when it is the best left, so most never are."""
    heap, compared = work[0], work[1]
    pitch = len(out) + _LANES
    current, kept = floats[4 * pitch :], floats[: 4 * pitch]
    count = found = 0
    for at in range(len(scores)):
        heap[count], compared[at], current[at] = _key(scores[at], at), 0, scores[at]
        count += scores[at] > limits[1]
    for at in range(count // 2 - 1, -1, -1):
        _sink(heap, count, at, heap[at])
    kept[:], out[:], final[:] = 0, -1, -np.inf
    while count and found < len(out):
        at = _LAST_INDEX - (heap[0] & _LAST_INDEX)
        score = current[at] * _penalty(kept, pitch, compared[at], found, boxes[at], limits)
        if score == current[at]:
            for k in range(2):
                kept[k * pitch + found] = min(boxes[at, k], boxes[at, k + 2])
                kept[(k + 2) * pitch + found] = max(boxes[at, k], boxes[at, k + 2])
            out[found], final[found], found = at, score, found + 1
        elif score > limits[1]:
            current[at], compared[at] = score, found
            _sink(heap, count, 0, _key(score, at))
            continue
        count -= 1
        _sink(heap, count, 0, heap[count])


@jit.kernel(parallel=True)
def _suppress(
    boxes: Array,
    scores: Array,
    limits: Array,
    out: Array,
    final: Array,
    work: Array,
    floats: Array,
    parts: int,
) -> None:
    for part in prange(parts):
        first, stop = share(len(scores), part, parts)
        for group in range(first, stop):
            own = boxes[group * len(boxes) // len(scores)]
            _choose(own, scores[group], limits, work[part], floats[part], out[group], final[group])


def suppress(tape: Tape, boxes: Span, scores: Span, limits: Span, out: Span, final: Span) -> None:
    """Chooses boxes greedily, for each row of scores [groups, count], into int32 [groups, most].

    Neighbouring groups share a row of boxes [rows, count, 4]. `limits` holds the most overlap, the
    score to exceed, and the factor of the squared overlap in a score's exponential decay. Where the
    boxes run out, out is -1 and the `final` scores are -inf.
    """
    groups, count = scores.shape
    parts = tape.parts_for(10 * scores.size + 200 * out.size, groups)
    work = tape.scratch((parts, 2, count), INT64)
    floats = tape.scratch((parts, 4 * (out.shape[1] + _LANES) + count), FLOAT32)
    tape.call(_suppress, boxes, scores, limits, out, final, work, floats, parts)


@jit.helper
def _nearest(value: Any) -> int:
    return int(min(np.rint(np.float32(value)), 2.0**31))


@jit.helper
def _covers(boxes: Array, least: Any, top: int, left: int, bottom: int, right: int) -> bool:
    """Whether a crop holds at least that share of some box."""
    for at in range(len(boxes)):
        area = np.float32((boxes[at, 2] - boxes[at, 0]) * (boxes[at, 3] - boxes[at, 1]))
        tall = max(min(bottom, boxes[at, 2]) - max(top, boxes[at, 0]), 0)
        wide = max(min(right, boxes[at, 3]) - max(left, boxes[at, 1]), 0)
        if area >= 1 and np.float32(tall * wide) / area >= least:
            return True
    return False


@jit.kernel()
def random_crop(bits: Array, size: Array, boxes: Array, limits: Array, out: Array) -> None:
    """A crop's top, left, height and width, in as many attempts as there are fours of `bits`.

    The boxes are in pixels. `limits` holds the least and most aspect ratio and area, and the share
    of a box to cover. The bits are used in TensorFlow's order, so that a seed gives its crops.
    """
    height, width, used = size[0], size[1], 0
    least = limits[2] * np.float32(width) * np.float32(height)
    most = limits[3] * np.float32(width) * np.float32(height)
    out[0], out[1], out[2], out[3] = 0, 0, height, width
    for _ in range(len(bits) // 4):
        ratio = np.float32((bits[used] & 0x7FFFFF) / 2**23) * (limits[1] - limits[0]) + limits[0]
        used += 1
        tallest = min(_nearest(np.sqrt(most / ratio)), height)
        if _nearest(np.float32(tallest) * ratio) > width:
            tallest = int((width + 0.4999999) / ratio)
        tall = min(_nearest(np.sqrt(least / ratio)), tallest)
        if tall < tallest:
            tall, used = tall + bits[used] % (tallest - tall + 1), used + 1
        # Rounding the width may have taken the area just out of its range.
        tall += tall * _nearest(np.float32(tall) * ratio) < least
        tall -= tall * _nearest(np.float32(tall) * ratio) > most
        wide = _nearest(np.float32(tall) * ratio)
        if not (least <= tall * wide <= most and 0 < tall <= height and 0 < wide <= width):
            continue
        top = left = 0
        if tall < height:
            top, used = bits[used] % (height - tall), used + 1
        if wide < width:
            left, used = bits[used] % (width - wide), used + 1
        if _covers(boxes, limits[4], top, left, top + tall, left + wide):
            out[0], out[1], out[2], out[3] = top, left, tall, wide
            return
