"""Drawing bounding boxes, and cropping around them. A box's sides run from 0 to 1."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf import ir, ops
from numbatf.compiler.lower import LoweringContext
from numbatf.graph import dtypes, sizes
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.randoms import SEEDS, reserve, seeds, values_from
from numbatf.ops.sampling.stateless import generator_of
from numbatf_kernels.cpu import sampling
from numbatf_kernels.cpu.boxes import random_crop

__all__ = ["draw_bounding_boxes", "sample_distorted_bounding_box"]

_COLOURS = [(2, 2, 0), (0, 0, 2), (2, 0, 0), (0, 2, 0), (1, 0, 1)]
_COLOURS += [(1, 1, 0), (1, 0, 0), (0, 0, 1), (0, 2, 2), (2, 0, 2)]
_DRAWN = frozenset({dtypes.float16, dtypes.float32})
DRAW = Op("DrawBoundingBoxes", "images: T, boxes: float32 -> T", T=_DRAWN).no_gradient()
DRAW_IN = Op("DrawBoundingBoxesV2", "images: T, boxes: float32, colors: float32 -> T", T=_DRAWN)


@DRAW.shape
@DRAW_IN.no_gradient().shape
def _(images: Shape, boxes: Shape, colors: Shape = None) -> Shape:
    images = sizes.with_rank(images, 4, "images")
    sizes.merge(boxes, (images[0], None, 4), "The boxes' shapes")
    if images[3] not in (None, 1, 3, 4):
        raise ValueError(f"images must have 1, 3 or 4 channels, not {images[3]}")
    return images


@DRAW.host
@DRAW_IN.host
def _(images: np.ndarray, boxes: np.ndarray, colors: Any = None) -> np.ndarray:
    size, channels = np.array(images.shape[1:3]), images.shape[3]
    if colors is None or not colors.size:
        colors = np.array([(*rgb, 2) for rgb in _COLOURS]) / 2 if channels > 1 else np.ones((1, 1))
    if colors.ndim != 2 or colors.shape[1] < channels:
        raise ValueError(f"colors must be rows of {channels} or more, not of shape {colors.shape}")
    scaled = np.nan_to_num(boxes * np.tile(size - 1, 2).astype(np.float32)).clip(-1, size.max())
    result = images.copy()
    for image, own in zip(result, scaled.astype(int).tolist(), strict=True):
        for (top, left, bottom, right), colour in zip(own, itertools.cycle(colors[:, :channels])):
            if max(top, 0) <= bottom and max(left, 0) <= right:
                rows, columns = slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)
                image[[y for y in (top, bottom) if 0 <= y < size[0]], columns] = colour
                image[rows, [x for x in (left, right) if 0 <= x < size[1]]] = colour
    return result


def draw_bounding_boxes(
    images: Any, boxes: Any, name: str | None = None, colors: Any = None
) -> Tensor:
    """A batch of float images with outlines of their boxes, in each of the `colors` by turns."""
    if colors is None:
        return DRAW(images, boxes, name=name)
    return DRAW_IN(images, boxes, colors, name=name)


_RANGES = {"aspect_ratio_range": (0.75, 1.33), "area_range": (0.05, 1.0)}
_ATTEMPTS = {**SEEDS, **_RANGES, "max_attempts": 100, "use_image_if_no_bounding_boxes": False}
SAMPLE_V1, SAMPLE = (
    Op(
        f"SampleDistortedBoundingBox{suffix}",
        f"image_size: T, bounding_boxes: float32, {covered} -> T, T, float32",
        attrs=_ATTEMPTS | more,
        stateful=True,
        T={dtypes.uint8, dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64},
    ).no_gradient()
    for suffix, covered, more in [
        ("", "", {"min_object_covered": 0.1}),
        ("V2", "min_object_covered: float32", {}),
    ]
)


SAMPLE_STATELESS = Op(
    "StatelessSampleDistortedBoundingBox",
    "image_size: T, bounding_boxes: float32, min_object_covered: float32, seed: Tseed "
    "-> T, T, float32",
    attrs={name: value for name, value in _ATTEMPTS.items() if name not in SEEDS},
    **SAMPLE.types,  # type: ignore[arg-type]
).no_gradient()


@SAMPLE_STATELESS.shape
@SAMPLE.shape
@SAMPLE_V1.shape
def _(size: Shape, boxes: Shape, covered: Shape = (), seed: Shape = None) -> list[Shape]:
    sizes.merge(seed, (2,), "The shapes of the seed")
    sizes.merge(size, (3,), "The shapes of image_size")
    sizes.merge(boxes, (None, None, 4), "The shapes of bounding_boxes")
    sizes.with_rank(covered, 0, "min_object_covered")
    return [(3,), (3,), (1, 1, 4)]


def _ranges(attrs: dict[str, Any]) -> list[float]:
    for name, most in zip(_RANGES, (np.inf, 1), strict=True):
        if len(attrs[name]) != 2 or not all(0 < end <= most for end in attrs[name]):
            raise ValueError(f"{name} must be two numbers in (0, {most}], not {list(attrs[name])}")
    if attrs["max_attempts"] <= 0:
        raise ValueError(f"max_attempts must be positive, but is {attrs['max_attempts']}")
    return [end for name in _RANGES for end in attrs[name]]


@SAMPLE_STATELESS.lowering
@SAMPLE.lowering
@SAMPLE_V1.lowering
def _(size: ir.Value, boxes: ir.Value, *rest: Any, attrs: Any, context: LoweringContext) -> Any:
    covered = rest[0] if rest else ir.constant(attrs["min_object_covered"], np.float32)
    is_stateless = context.op.definition is SAMPLE_STATELESS
    limits = ir.concatenate([ir.constant(_ranges(attrs), np.float32), ir.reshape(covered, [1])], 0)
    context.require(covered >= 0, "min_object_covered must not be negative: {}".format, covered)
    if not boxes.size:
        if not attrs["use_image_if_no_bounding_boxes"]:
            raise ValueError("There are no bounding boxes: pass use_image_if_no_bounding_boxes")
        boxes = ir.constant([0, 0, 1, 1], np.float32)
    is_valid = (boxes >= 0) & (boxes <= 1)
    context.require(is_valid, "Bounding boxes must be within [0, 1], but are {}".format, boxes)
    sides = ir.cast(ir.index(size, slice(2)), np.int64)
    context.require(sides > 0, "The image's size must be positive, but is {}".format, size)
    scale = ir.cast(sides, np.float32)
    pixels = ir.cast(ir.reshape(boxes, (boxes.size // 4, 2, 2)) * scale, np.int64)
    attempts = attrs["max_attempts"]
    state = generator_of(rest[1]) if is_stateless else reserve(context, attempts)
    bits = values_from(state, "bits", (4 * attempts,), np.uint32)
    inputs = [bits, sides, ir.reshape(pixels, (boxes.size // 4, 4)), limits]
    (crop,) = ir.call(sampling.routine, inputs, [((4,), sides.dtype)], random_crop, 0)
    corner, extent = ir.index(crop, slice(2)), ir.index(crop, slice(2, 4))
    box = ir.concatenate([ir.cast(x, np.float32) / scale for x in (corner, corner + extent)], 0)
    begin, span = (
        ir.cast(ir.concatenate([pair, ir.constant([last], np.int64)], 0), size.dtype)
        for pair, last in ((corner, 0), (extent, -1))
    )
    return [begin, span, ir.reshape(box, (1, 1, 4))]


class DistortedBox(NamedTuple):
    begin: Tensor
    size: Tensor
    bboxes: Tensor


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> DistortedBox:
    """A random crop that holds enough of some box: `tf.slice`'s arguments, and the crop as a box.

    If no attempt meets the limits, the crop is the whole image.
    """
    given = aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes
    options: dict[str, Any] = dict(zip(list(_ATTEMPTS)[2:], given, strict=True))
    options |= {name: tuple(map(float, options[name])) for name in _RANGES if options[name]}
    # With no seeds of its own it heeds the graph's, so that a seeded program repeats.
    options |= {"seed": seed, "seed2": seed2} if seed or seed2 else seeds(None)
    with ops.name_scope(name, "sample_distorted_bounding_box"):
        return DistortedBox(*SAMPLE(image_size, bounding_boxes, min_object_covered, **options))
