"""Where along an axis each resized pixel is sampled, and with what weights.

Positions are worked out in float32, as TensorFlow's are: which pixel is nearest depends on it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numbatf import ir

_HALF = np.float32(0.5)


class Axis(NamedTuple):
    old: int
    new: int
    align_corners: bool = False
    half_pixel_centers: bool = False

    @property
    def step(self) -> np.float32:
        ends = self.align_corners and self.new > 1
        return np.float32(self.old - ends) / np.float32(self.new - ends)

    def positions(self) -> np.ndarray:
        numbers = np.arange(self.new, dtype=np.float32)
        if self.half_pixel_centers:
            return (numbers + _HALF) * self.step - _HALF
        return numbers * self.step


class Taps(NamedTuple):
    """The inputs of each output, and their weights: both are [outputs, taps]."""

    places: np.ndarray
    weights: np.ndarray

    def matrix(self, old: int, transposed: bool, dtype: np.dtype) -> list[ir.Value]:
        """In CSR form. A place outside the `old` inputs stands for the one at the edge."""
        outputs, taps = np.nonzero(self.weights)
        inputs, weights = self.places[outputs, taps].clip(0, old - 1), self.weights[outputs, taps]
        if transposed:
            order = np.argsort(inputs, kind="stable")
            outputs, inputs, weights = inputs[order], outputs[order], weights[order]
        starts = np.searchsorted(outputs, np.arange((old if transposed else len(self.places)) + 1))
        return list(map(ir.constant, (starts, inputs, weights), (np.int64, np.int64, dtype)))


def _from(first: np.ndarray, count: int) -> np.ndarray:
    return first.astype(np.int64)[:, None] + np.arange(count)


def _inside(places: np.ndarray, weights: np.ndarray, size: int) -> Taps:
    """Drops the taps that are outside the image, and makes the others add up to 1."""
    weights = np.where((places >= 0) & (places < size), weights, 0)
    totals = weights.sum(axis=1, keepdims=True)
    return Taps(places, weights / np.where(abs(totals) > 1e-35, totals, 1))


def nearest(axis: Axis) -> Taps:
    numbers = np.arange(axis.new, dtype=np.float32) + _HALF * axis.half_pixel_centers
    positions = (numbers * axis.step).astype(np.float64) + 0.5 * axis.align_corners
    return Taps(_from(positions, 1).clip(0, axis.old - 1), np.ones((axis.new, 1)))


def bilinear(axis: Axis) -> Taps:
    positions = axis.positions().clip(0, axis.old - 1)
    fractions = positions % 1
    return Taps(_from(positions, 2), np.stack([1 - fractions, fractions], axis=1))


def _cubic(x: np.ndarray, a: float = -0.5) -> np.ndarray:
    """Keys's kernel."""
    outer = np.where(x < 2, ((x - 5) * x + 8) * x * a - 4 * a, 0)
    return np.where(x < 1, ((a + 2) * x - (a + 3)) * x * x + 1, outer)


def bicubic(axis: Axis) -> Taps:
    positions = axis.positions()
    floors = np.floor(positions)
    # TensorFlow looks the weights up in a table of 1024 fractions.
    distances = abs(np.rint((positions - floors) * 1024)[:, None] / 1024 - np.arange(-1, 3))
    if axis.half_pixel_centers:
        return _inside(_from(floors - 1, 4), _cubic(distances), axis.old)
    return Taps(_from(floors - 1, 4), _cubic(distances, -0.75))


def area(axis: Axis) -> Taps:
    step = axis.step or np.float32(1)
    edges = np.arange(axis.new + 1, dtype=np.float32)[:, None] * step
    places = _from(edges[:-1, 0], int(step) + 2)
    covered = np.minimum(places + 1, edges[1:]) - np.maximum(places, edges[:-1])
    is_within = (places < edges[:-1]) & (places + 1 > edges[1:])
    return Taps(places, np.where(is_within, 1, covered.clip(0) / step))


def _mitchell(x: np.ndarray) -> np.ndarray:
    outer = np.where(x < 2, ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9, 0)
    return np.where(x < 1, (7 / 6 * x - 2) * x * x + 8 / 9, outer)


def _lanczos(radius: int) -> tuple[float, Callable[[np.ndarray], np.ndarray]]:
    return radius, lambda x: np.sinc(x) * np.sinc(x / radius) * (x < radius)


KERNELS: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x) * (x < 1.5)),
    "box": (1, lambda x: np.heaviside(0.5 - x, 0.5)),
    "triangle": (1, lambda x: (1 - x).clip(0)),
    "keyscubic": (2, _cubic),
    "mitchellcubic": (2, _mitchell),
}
"""Each one's radius, and its weight at a distance."""


def filtered(axis: Axis, scale: np.float32, shift: np.float32, kernel: str, widen: bool) -> Taps:
    """Samples at (output - shift) / scale. To `widen` the kernel when shrinking stops aliasing."""
    (radius, weight), step = KERNELS[kernel], 1 / scale
    stretch = max(float(step), 1) if widen else 1
    centres = (np.arange(axis.new, dtype=np.float32) + _HALF) * step - step * shift
    first = np.ceil(centres - radius * stretch - 0.5).clip(0, axis.old - 1)
    places = _from(first, int(min(2 * radius * stretch + 2, axis.old)))
    weights = weight(abs(places.astype(np.float32) + _HALF - centres[:, None]) * (1 / stretch))
    return _inside(places, weights * ((centres >= 0) & (centres <= axis.old))[:, None], axis.old)
