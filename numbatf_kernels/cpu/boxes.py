"""Bounding boxes, each [top, left, bottom, right]: non-max suppression, and random crops."""

from typing import Any

import numpy as np
from numba import prange

from numbatf_kernels.codegen import jit, simd, target, vmath
from numbatf_kernels.codegen.builder import Variable, loop, when
from numbatf_kernels.codegen.intrinsics import integer_valued, share
from numbatf_kernels.codegen.simd import FLOAT32, INT32, INT64, Pointer, Vec
from numbatf_kernels.memory import Span, round_up
from numbatf_kernels.tape import Tape

Array = Any
_LANES = target.lanes(4)
_AREA, _SCORE = 4, 5  # the rows of a pool of candidates, after the four sides


@integer_valued
def _next_best(pool: Pointer, pitch: Vec, count: Vec, last: Vec, limits: Pointer) -> Vec:
    """Lowers the scores of the boxes that overlap box `last`. Gives the first best left, or -1."""
    most, least, decay = (limits[at] for at in range(3))
    own = [pool[row * pitch + last] for row in range(_SCORE)]
    best = Variable(simd.constant(pool.builder, -np.inf, FLOAT32, _LANES))
    places = Variable(simd.constant(pool.builder, -1, INT32, _LANES))
    with loop(0, count, _LANES) as at:
        *sides, area, score = ((pool + (row * pitch + at)).load(_LANES) for row in range(6))
        tall, wide = (sides[k + 2].min(own[k + 2]) - sides[k].max(own[k]) for k in range(2))
        common = tall.max(0) * wide.max(0)
        overlap = (common > 0).select(common / (area + own[_AREA] - common), 0)
        lowered = Variable(score)
        with when(decay.ne(0)):
            lowered.set(score * vmath.exp(overlap * decay * overlap))
        score = ((lowered.get() > least) & ~(overlap > most)).select(lowered.get(), -np.inf)
        (pool + (_SCORE * pitch + at)).store(score)
        numbers = simd.lane_numbers(pool.builder, _LANES, INT32) + at.to(INT32)
        places.set((score > best.get()).select(numbers, places.get()))
        best.set(best.get().max(score))
    scores, numbers = best.get(), places.get()
    while scores.lanes > 1:
        (a, b), (p, q) = scores.halves(), numbers.halves()
        wins = (a > b) | (a.eq(b) & (p < q))
        scores, numbers = wins.select(a, b), wins.select(p, q)
    return numbers.to(INT64)


@jit.helper
def _choose(
    boxes: Array, scores: Array, limits: Array, pool: Array, names: Array, out: Array, final: Array
) -> None:
    count = 0
    for at in range(len(scores)):
        if scores[at] > limits[1]:
            for k in range(2):
                pool[k, count] = min(boxes[at, k], boxes[at, k + 2])
                pool[k + 2, count] = max(boxes[at, k], boxes[at, k + 2])
            area = (pool[2, count] - pool[0, count]) * (pool[3, count] - pool[1, count])
            pool[_AREA, count], pool[_SCORE, count], names[count] = area, scores[at], at
            count += 1
    # Empty boxes fill up the last vector. One of them stands for the choice before the first.
    for at in range(count, count + _LANES):
        for row in range(_SCORE + 1):
            pool[row, at] = -np.inf if row == _SCORE else 0
    last = count
    for place in range(len(out)):
        if last >= 0:
            last = _next_best(pool, pool.shape[1], count, last, limits)
        out[place], final[place] = -1, -np.inf
        if last >= 0:
            out[place], final[place] = names[last], pool[_SCORE, last]
            pool[_SCORE, last] = -np.inf


@jit.kernel(parallel=True)
def _suppress(
    boxes: Array,
    scores: Array,
    limits: Array,
    out: Array,
    final: Array,
    pools: Array,
    names: Array,
    parts: int,
) -> None:
    for part in prange(parts):
        first, stop = share(len(scores), part, parts)
        for group in range(first, stop):
            own = boxes[group * len(boxes) // len(scores)]
            _choose(own, scores[group], limits, pools[part], names[part], out[group], final[group])


def suppress(tape: Tape, boxes: Span, scores: Span, limits: Span, out: Span, final: Span) -> None:
    """Chooses boxes greedily, for each row of scores [groups, count], into int32 [groups, most].

    Neighbouring groups share a row of boxes [rows, count, 4]. `limits` holds the most overlap, the
    score to exceed, and the factor of the squared overlap in a score's exponential decay. Where the
    boxes run out, out is -1 and the `final` scores are -inf.
    """
    groups, count = scores.shape
    parts = tape.parts_for(out.size * count // 2, groups)
    pools = tape.scratch((parts, _SCORE + 1, round_up(count, _LANES) + _LANES), FLOAT32)
    names = tape.scratch((parts, count + 1), INT32)
    tape.call(_suppress, boxes, scores, limits, out, final, pools, names, parts)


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
