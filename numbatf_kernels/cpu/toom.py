"""Winograd's transforms: their matrices, and code that applies them to the tiles of images.

A tile of `outputs` results of a filter of `taps` takes `outputs + taps - 1` products and no more.
Both are seen as polynomials, evaluated at that many points, multiplied there and interpolated.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from numbatf_kernels.codegen import native, target
from numbatf_kernels.codegen.builder import Function, Words, loop
from numbatf_kernels.codegen.simd import Pointer, Vec

# With their negatives, 0 and infinity. Points near 1 on both sides lose the fewest digits, and
# these keep the matrices that the tiles meet exact in float32.
POINTS = {4: (1.0,), 6: (0.6875, 1.4375), 8: (0.5, 1.0, 2.0)}


class Rule(NamedTuple):
    """The algorithm along one axis."""

    outputs: int
    taps: int

    @property
    def size(self) -> int:
        return self.outputs + self.taps - 1


@functools.cache
def matrices(rule: Rule) -> dict[str, np.ndarray]:
    """What takes a tile of the "input", the "filter" or the "output" to the points."""
    if rule.size == 1:
        return dict.fromkeys(("input", "filter", "output"), np.ones((1, 1)))
    points = [0.0, *(sign * point for point in POINTS[rule.size] for sign in (1, -1))]
    bases = [polynomial.polyfromroots([b for b in points if b != a]) for a in points]
    norms = [*(polynomial.polyval(a, basis) for a, basis in zip(points, bases, strict=True)), 1]

    def powers(count: int) -> np.ndarray:
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    rows = [*(np.append(basis, 0) for basis in bases), polynomial.polyfromroots(points)]
    weights = powers(rule.taps) / np.array(norms)[:, None]
    return {"input": np.array(rows), "filter": weights, "output": powers(rule.outputs)}


@functools.cache
def error_growth(rule: Rule) -> float:
    """How much larger the terms of an output are than those of the direct sum, and so its error."""
    found = matrices(rule)
    products = np.linalg.norm(found["input"], axis=1) * np.linalg.norm(found["filter"], axis=1)
    return float(np.linalg.norm(found["output"] * products[:, None], axis=0).max() / rule.taps**0.5)


class Image(NamedTuple):
    """The words that describe [batch, depth, height, width, channels], after its address.

    Tiles are counted through the batch, the `slices` of the output, and then down and across.
    A tile takes its channels from `taps` slices, one after another.
    """

    depth: int
    height: int
    width: int
    channels: int
    front: int  # the padding before each axis
    top: int
    left: int
    taps: int
    slices: int
    down: int
    across: int


@native.generated
def tile_code(dtype: np.dtype, rules: tuple[Rule, Rule], side: str, collects: bool) -> Function:
    """Takes tiles of an image to one plane for each pair of points, or if it `collects` back.

    Tile t's `count` channels from `channel` on, at least a vector of them, are at
    `planes + plane * plane_step + t * pitch`. What lies off the image is read from or written to
    `outside`. All is in bytes.
    """
    function = Function("tiles", 9)
    table, first, tiles, planes, plane_step, pitch, channel, count, outside = function.arguments
    words, item, lanes = Words(table), dtype.itemsize, target.lanes(dtype.itemsize)
    base, image = words.integer(), Image(*words.integers(len(Image._fields)))  # type: ignore[arg-type]
    down, across = (matrices(rule)[side] for rule in rules)
    pixel = function.constant(item) * image.channels
    with loop(0, tiles) as tile:
        number = first + tile
        left = number % image.across * rules[1].outputs - image.left
        top = number / image.across % image.down * rules[0].outputs - image.top
        number = number / image.across / image.down
        with loop(0, image.taps) as tap:  # type: ignore[arg-type]
            depth = number % image.slices + tap - image.front
            corner = (
                (number / image.slices * image.depth + depth) * image.height + top
            ) * image.width
            corner = base + (corner + left) * pixel + channel * item
            is_there = (depth >= 0) & (depth < image.depth)
            rows = [is_there & _within(top + i, image.height) for i in range(down.shape[1])]
            columns = [_within(left + j, image.width) for j in range(across.shape[1])]
            places = [
                [
                    (row & column).select(corner + (pixel * image.width) * i + pixel * j, outside)
                    for j, column in enumerate(columns)
                ]
                for i, row in enumerate(rows)
            ]
            own = planes + tile * pitch + tap * count * item
            with loop(0, count, lanes) as at:
                # The last vector overlaps the one before, which needs no mask.
                offset = at.min(count - lanes) * item
                pixels = [[Pointer.at(place + offset, dtype) for place in row] for row in places]
                points = [
                    [
                        Pointer.at(own + offset + plane_step * (i * len(across) + j), dtype)
                        for j in range(len(across))
                    ]
                    for i in range(len(down))
                ]
                if collects:
                    _transform(down.T, across.T, points, pixels, lanes)
                else:
                    _transform(down, across, pixels, points, lanes)
    return function


def _within(index: Vec, size: int) -> Vec:
    return (index >= 0) & (index < size)


def _transform(
    down: np.ndarray,
    across: np.ndarray,
    sources: Sequence[Sequence[Pointer]],
    results: Sequence[Sequence[Pointer]],
    lanes: int,
) -> None:
    half = [_times(across, [pointer.load(lanes) for pointer in row]) for row in sources]
    for j, column in enumerate(zip(*half, strict=True)):
        for row, value in zip(results, _times(down, column), strict=True):
            row[j].store(value)


def _times(matrix: np.ndarray, vectors: Sequence[Vec]) -> list[Vec]:
    """A point and its negative share their even and their odd terms, which halves the work."""
    pairs = range(1, max(matrix.shape) - 1, 2)
    signs = (-1.0) ** np.arange(min(matrix.shape))
    if len(matrix) < len(vectors):
        matrix, vectors = matrix.copy(), list(vectors)
        for at in pairs:
            a, b = vectors[at : at + 2]
            vectors[at : at + 2] = a + b, a - b
            matrix[:, at : at + 2] = matrix[:, at, None] * np.stack([signs > 0, signs < 0], 1)
        return [_dot(row, vectors) for row in matrix]
    results = [_dot(matrix[0], vectors)]
    for at in pairs:
        even, odd = (_dot(matrix[at] * (signs == sign), vectors) for sign in (1, -1))
        is_mirror = np.array_equal(matrix[at + 1], matrix[at] * signs)
        results += [even + odd, even - odd if is_mirror else odd - even]
    return results + [_dot(row, vectors) for row in matrix[len(results) :]]


def _dot(factors: np.ndarray, vectors: Sequence[Vec]) -> Vec:
    terms = [(float(factor), x) for factor, x in zip(factors, vectors, strict=True) if factor]
    (factor, x), *others = sorted(terms, key=lambda term: term[0] != 1)
    total = x if factor == 1 else x * factor
    for factor, x in others:
        total = total + x if factor == 1 else total - x if factor == -1 else x.fma(factor, total)
    return total
