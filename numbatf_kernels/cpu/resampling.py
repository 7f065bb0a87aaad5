"""Resizing [batch, height, width, channels] images, one axis after the other.

The vectors run along a row when rows are mixed, and along the channels when columns are.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numbatf_kernels.codegen import native, simd, target
from numbatf_kernels.codegen.builder import Function, Variable, Words, either, loop, share, when
from numbatf_kernels.codegen.simd import FLOAT32, INT32, INT64, Pointer, Vec
from numbatf_kernels.cpu import direct
from numbatf_kernels.cpu.loops import whole, zero
from numbatf_kernels.memory import Span, address, round_up
from numbatf_kernels.tape import Tape, Word

_LANES = target.lanes(4)


class _Run(NamedTuple):
    """One vector's worth of a row."""

    start: Vec | int
    lanes: int
    mask: Vec | None = None

    def load(self, row: Pointer, dtype: np.dtype = FLOAT32) -> Vec:
        return (row + self.start).load(self.lanes, self.mask).to(dtype)

    def store(self, row: Pointer, value: Vec) -> None:
        (row + self.start).store(value, self.mask)


def _runs(length: Vec, narrow: int = 0) -> Iterator[_Run]:
    """Writes its body for each run of a row. `narrow` is the length, if that is compiled in."""
    if narrow:
        yield _Run(0, narrow)
        return
    rest = length & -_LANES
    with loop(0, rest, _LANES) as start:
        yield _Run(start, _LANES)
    with when(rest < length):
        yield _Run(rest, _LANES, simd.first_lanes(length - rest, _LANES))


def _narrow(images: Span | np.ndarray) -> int:
    return images.shape[3] if images.shape[3] <= 4 else 0


def _lines(tape: Tape, parts: int, length: int, dtype: np.dtype) -> list[Word]:
    """Room for each part to keep `length` elements, on cache lines of its own."""
    pitch = round_up(length, target.CACHE_LINE)
    return [tape.scratch((parts, pitch), dtype).at(), pitch]


class _Neighbours:
    """Reads an axis's table: for each box and output position, two inputs and a fraction."""

    def __init__(self, words: Words) -> None:
        self.pairs, self.fractions = words.pointer(INT32), words.pointer(FLOAT32)
        self.length, self.pitch = words.integers(2)

    def at(self, box: Vec, position: Vec) -> tuple[Vec, Vec, Vec]:
        at = box * self.pitch + position
        return self.pairs[2 * at].to(INT64), self.pairs[2 * at + 1].to(INT64), self.fractions[at]


def _tables(*spans: Span) -> list[Word]:
    words: list[Word] = []
    for pairs, fractions in spans[:2], spans[2:]:
        count, length = fractions.shape
        words += [pairs.at(), fractions.at(), length, length * (count > 1)]
    return words


def interpolate(tape: Tape, images: Span, sources: Span, *rest: Span) -> None:
    """Bilinear crops: (images, sources, row pairs, row fractions, the same for columns, out).

    Box b is from images[sources[b]]. An axis's pairs are int32 [boxes or 1, length, 2], and must be
    inside the image, or negative for an output of zero. The fractions, and out, are float32.
    """
    *tables, out = rest
    boxes, height, width, channels = out.shape
    parts = tape.parts_for(out.size / channels * (6 + channels / 4), boxes * height)
    words = [images.at(), sources.at(), out.at(), boxes, *images.shape[1:], *_tables(*tables)]
    words += _lines(tape, parts, 2 * (width * channels + 1), FLOAT32)
    tape.run(_interpolate(images.dtype, _narrow(out)), words, f"bilinear {out.shape}", parts)


def interpolate_now(
    images: np.ndarray, tables: Sequence[np.ndarray], out: np.ndarray, factor: np.ndarray | None
) -> None:
    """`interpolate` of whole images, with no tape. An axis has one table for all the images.

    Each pixel is first multiplied by the float32 `factor`, if there is one.
    """
    batch, height, width, channels = out.shape
    sources, lines = np.arange(batch, dtype=INT32), np.empty(2 * (width * channels + 1), FLOAT32)
    *arrays, row_pairs, downs, column_pairs, acrosses, room = map(
        address, (images, sources, out, *tables, lines)
    )
    axes = row_pairs, downs, height, 0, column_pairs, acrosses, width, 0
    words = [*arrays, *images.shape, *axes, room, 0, 0 if factor is None else address(factor)]
    direct.run(_interpolate(images.dtype, _narrow(out), factor is not None), words)


def _between(low: Vec, high: Vec, fraction: Vec) -> Vec:
    """Rounded as in TensorFlow. A flat area stays exactly flat, so 255 never becomes 254.99."""
    return low + (high - low) * fraction


@native.generated
def _interpolate(dtype: np.dtype, narrow: int, scales: bool = False) -> Function:
    function = Function("interpolate", 3)
    table, part, parts = function.arguments
    words = Words(table)
    images, sources, out = words.pointer(dtype), words.pointer(INT32), words.pointer(FLOAT32)
    boxes, height, width, channels = words.integers(4)
    rows, columns = _Neighbours(words), _Neighbours(words)
    lines = words.pointer(FLOAT32) + words.integer() * part
    factor = words.pointer(FLOAT32).load() if scales else None
    channels = function.constant(narrow) if narrow else channels
    length = columns.length * channels
    # An even and an odd input row are kept at their new width, for the output rows between them.
    held = [Variable(function.constant(-1)) for _ in range(2)]

    def widen(box: Vec, source: Pointer, line: Pointer, lanes: int) -> None:
        with loop(0, columns.length) as x:
            left, right, fraction = columns.at(box, x)
            for inside in either(left >= 0):
                for run in _runs(channels, lanes):
                    value = function.constant(0, FLOAT32, run.lanes)
                    if inside:
                        ends = [run.load(source + end * channels) for end in (left, right)]
                        low, high = ends if factor is None else (end * factor for end in ends)
                        value = _between(low, high, fraction)
                    run.store(line + x * channels, value)

    def widened(box: Vec, row: Vec) -> Pointer:
        key, is_odd = box * height + row, (row & 1).ne(0)
        line = lines + (row & 1) * (length + 1)
        with when(is_odd.select(held[1].get(), held[0].get()).ne(key)):
            held[0].set(is_odd.select(held[0].get(), key))
            held[1].set(is_odd.select(key, held[1].get()))
            source = images + (sources[box].to(INT64) * height + row) * width * channels
            # Three channels are quicker as four. The fourth is the next pixel's, if there is one.
            for has_next in either(row < height - 1) if narrow == 3 else [False]:
                widen(box, source, line, narrow + has_next)
        return line

    with loop(*share(boxes * rows.length, part, parts)) as number:
        box, into = number / rows.length, out + number * length
        top, bottom, fraction = rows.at(box, number % rows.length)
        for inside in either(top >= 0):
            if inside:
                above, below = widened(box, top), widened(box, bottom)
            for run in _runs(length):
                value = function.constant(0, FLOAT32, run.lanes)
                if inside:
                    value = _between(run.load(above), run.load(below), fraction)
                run.store(into, value)
    return function


def spread(tape: Tape, crops: Span, sources: Span, *rest: Span) -> None:
    """The transpose of `interpolate`. Boxes overlap, so each part owns some of the images' rows.

    Along an axis, a box's pairs must rise or fall.
    """
    *tables, out = rest
    zero(tape, whole(out))
    parts = tape.parts_for(crops.size / 2, out.shape[0] * out.shape[1])
    words = [crops.at(), sources.at(), out.at(), crops.shape[0], *out.shape, *_tables(*tables)]
    words += _lines(tape, parts, crops.shape[1], FLOAT32)
    tape.run(_spread(_narrow(out)), words, f"bilinear gradient {out.shape}", parts)


@native.generated
def _spread(narrow: int) -> Function:
    function = Function("spread", 3)
    table, part, parts = function.arguments
    words = Words(table)
    crops, sources, out = words.pointer(FLOAT32), words.pointer(INT32), words.pointer(FLOAT32)
    boxes, batch, height, width, channels = words.integers(5)
    rows, columns = _Neighbours(words), _Neighbours(words)
    weights = words.pointer(FLOAT32) + words.integer() * part
    channels = function.constant(narrow) if narrow else channels
    length, nothing = columns.length * channels, function.constant(0, FLOAT32)
    own_start, own_stop = share(batch * height, part, parts)

    def span_of(box: Vec) -> tuple[Vec, Vec]:
        """The image's rows that the box reaches."""
        low, high = Variable(height), Variable(function.constant(-1))
        with loop(0, rows.length) as y:
            top, bottom, _ = rows.at(box, y)
            low.set((top >= 0).select(low.get().min(top), low.get()))
            high.set(high.get().max(bottom))
        return low.get(), high.get() + 1

    def taps_of(box: Vec, row: Vec) -> tuple[Vec, Vec]:
        """The crop's rows that reach a row of the image. Their weights are written down."""
        first, stop = Variable(rows.length), Variable(function.constant(0))
        with loop(0, rows.length) as y:
            top, bottom, down = rows.at(box, y)
            is_top, is_bottom = top.eq(row), bottom.eq(row)
            (weights + y).store(is_top.select(1 - down, nothing) + is_bottom.select(down, nothing))
            first.set((is_top | is_bottom).select(first.get().min(y), first.get()))
            stop.set((is_top | is_bottom).select(y + 1, stop.get()))
        return first.get(), stop.get()

    with loop(0, boxes) as box:
        base, (low, high) = sources[box].to(INT64) * height, span_of(box)
        with loop(low.max(own_start - base), high.min(own_stop - base)) as row:
            (first, stop), line = taps_of(box, row), out + (base + row) * width * channels
            with loop(0, (first < stop).select(columns.length, 0)) as x:
                left, right, across = columns.at(box, x)
                pixels = crops + (box * rows.length * length + x * channels)
                with when(left >= 0):
                    for run in _runs(channels, narrow):
                        total = Variable(function.constant(0, FLOAT32, run.lanes))
                        with loop(first, stop) as y:
                            total.set(run.load(pixels + y * length).fma(weights[y], total.get()))
                        for column, wide in (left, 1 - across), (right, across):
                            into = line + column * channels
                            run.store(into, total.get().fma(wide, run.load(into)))
    return function


def weigh(tape: Tape, images: Span, *rest: Span) -> None:
    """Multiplies by a sparse matrix on each axis: (images, the rows' three, the columns', out).

    A matrix is in CSR form: int64 starts, int64 positions inside the image, and weights, which have
    out's dtype.
    """
    *tables, out = rest
    batch, _, width, channels = images.shape
    work = tables[2].size * width * channels / 8 + out.shape[1] * tables[5].size * (
        2 + channels / 8
    )
    parts = tape.parts_for(batch * work, batch * out.shape[1])
    words: list[Word] = [images.at(), out.at(), *images.shape, *out.shape[1:3]]
    words += [span.at() for span in tables]
    words += _lines(tape, parts, width * channels, out.dtype)
    tape.run(_weigh(images.dtype, out.dtype, _narrow(out)), words, f"resample {out.shape}", parts)


@native.generated
def _weigh(given: np.dtype, dtype: np.dtype, narrow: int) -> Function:
    function = Function("weigh", 3)
    table, part, parts = function.arguments
    words = Words(table)
    images, out = words.pointer(given), words.pointer(dtype)
    batch, height, width, channels, new_height, new_width = words.integers(6)
    rows, columns = ([words.pointer(kind) for kind in (INT64, INT64, dtype)] for _ in range(2))
    line = words.pointer(dtype) + words.integer() * part
    channels = function.constant(narrow) if narrow else channels

    def mix(matrix: list[Pointer], at: Vec, source: Pointer, into: Pointer, length: Vec) -> None:
        starts, positions, weights = matrix
        start, stop = starts[at], starts[at + 1]
        for run in _runs(length, narrow * (matrix is columns)):
            total = Variable(function.constant(0, dtype, run.lanes))
            with loop(start, stop) as tap:
                value = run.load(source + positions[tap] * length, dtype)
                total.set(value.fma(weights[tap], total.get()))
            run.store(into, total.get())

    with loop(*share(batch * new_height, part, parts)) as number:
        image = images + number / new_height * height * width * channels
        mix(rows, number % new_height, image, line, width * channels)
        with loop(0, new_width) as x:
            mix(columns, x, line, out + (number * new_width + x) * channels, channels)
    return function
