"""tf.contrib.image's warps.

A transform is the first eight entries of the 3 x 3 matrix that takes an output's (x, y, 1) to
the input's.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.pictures.regions import pixels_at, rounded
from numbatf.ops.pictures.resize_ops import resized_shape
from numbatf.ops.randoms import Known
from numbatf.ops.text.elements import choice

__all__ = [
    "angles_to_projective_transforms",
    "compose_transforms",
    "dense_image_warp",
    "flat_transforms_to_matrices",
    "matrices_to_flat_transforms",
    "rotate",
    "transform",
    "translate",
    "translations_to_projective_transforms",
]

PROJECT = Op(
    "ImageProjectiveTransformV2",
    "images: dtype, transforms: float32, output_shape: int32 -> dtype",
    attrs={"interpolation": ...},
    static=["output_shape"],
    dtype=REALS,
)
PROJECT_FILLED = Op(
    "ImageProjectiveTransformV3",
    "images: dtype, transforms: float32, output_shape: int32, fill_value: float32 -> dtype",
    attrs={"interpolation": ..., "fill_mode": "CONSTANT"},
    static=["output_shape"],
    dtype=REALS,
)


@PROJECT.shape
def _(images: Shape, transforms: Shape, size: Static) -> Shape:
    return resized_shape(images, size)


@PROJECT_FILLED.shape
def _(images: Shape, transforms: Shape, size: Static, fill: Shape) -> Shape:
    return resized_shape(images, size)


def _brought_inside(at: ir.Value, size: int, fill_mode: str) -> ir.Value:
    """Where a place along an axis of so many pixels is read from."""
    if choice(fill_mode, "fill_mode", "CONSTANT", "NEAREST", "REFLECT", "WRAP") == "CONSTANT":
        return at
    if fill_mode == "REFLECT":
        at = ir.select(at < 0, -1 - at, at)
        at = at - 2 * size * ir.apply("floor", at / (2 * size))
        at = ir.select(at >= size, 2 * size - 1 - at, at)
    elif fill_mode == "WRAP" and size > 1:
        at = ir.select(at.eq(size - 1), at, at - size * ir.apply("floor", at / (size - 1)))
    return ir.minimum(ir.maximum(at, 0), size - 1)


@PROJECT.lowering
def _(images: ir.Value, transforms: ir.Value, _: Any, *, out: Known, interpolation: str) -> Any:
    return _projected(images, transforms, out, interpolation, "CONSTANT", 0)


@PROJECT_FILLED.lowering
def _(
    images: ir.Value,
    transforms: ir.Value,
    _: Any,
    fill: ir.Value,
    *,
    out: Known,
    interpolation: str,
    fill_mode: str,
) -> Any:
    fill = ir.cast(fill, images.dtype)
    return _projected(images, transforms, out, interpolation, fill_mode, fill)


def _projected(
    images: ir.Value, transforms: ir.Value, out: Known, interpolation: str, mode: str, fill: Any
) -> ir.Value:
    if transforms.shape not in ((1, 8), (out[0], 8)):
        raise ValueError(
            f"transforms must be [1, 8] or [{out[0]}, 8], not {list(transforms.shape)}"
        )
    if 0 in out[1:3]:
        raise ValueError(f"output_shape must be positive, but is {list(out[1:3])}")
    count = transforms.shape[0]
    t = [ir.reshape(ir.index(transforms, slice(None), at), (count, 1, 1, 1)) for at in range(8)]
    row, column = (ir.cast(ir.iota((1, *out[1:3], 1), axis), np.float32) for axis in (1, 2))
    depth = t[6] * column + t[7] * row + 1
    x, y = ((t[at] * column + t[at + 1] * row + t[at + 2]) / depth for at in (0, 3))
    y, x = _brought_inside(y, images.shape[1], mode), _brought_inside(x, images.shape[2], mode)
    # All that is well outside, or NaN, moves to one place just outside.
    y, x = (ir.select((at > -2) & (at < max(images.shape[1:3])), at, -2) for at in (y, x))

    def pixels(y: ir.Value, x: ir.Value) -> ir.Value:
        is_inside = (y >= 0) & (y < images.shape[1]) & (x >= 0) & (x < images.shape[2])
        return ir.select(is_inside, pixels_at(images, ir.iota((out[0], 1, 1, 1), 0), y, x), fill)

    if choice(interpolation, "interpolation", "NEAREST", "BILINEAR") == "NEAREST":
        return pixels(rounded(y), rounded(x))
    top, left = ir.apply("floor", y), ir.apply("floor", x)

    def line(y: ir.Value) -> ir.Value:
        first, second = (ir.cast(pixels(y, at), np.float32) for at in (left, left + 1))
        return (left + 1 - x) * first + (x - left) * second

    return ir.cast((top + 1 - y) * line(top) + (y - top) * line(top + 1), images.dtype)


def _warped_back(op: Operation, dy: Tensor) -> list[Tensor | None]:
    """TensorFlow's estimate: the gradient, warped back."""
    images, transforms, _, *fill = op.inputs
    back = matrices_to_flat_transforms(ops.matrix_inverse(flat_transforms_to_matrices(transforms)))
    size = ops.shape(images)[1:3]
    options = {key: op.attrs[key] for key in op.attrs.keys() & {"interpolation", "fill_mode"}}
    dx = (
        PROJECT_FILLED(dy, back, size, 0.0, **options)
        if fill
        else PROJECT(dy, back, size, **options)
    )
    return [dx] + [None] * (len(op.inputs) - 1)


PROJECT.gradient(_warped_back)
PROJECT_FILLED.gradient(_warped_back)


def _rows(values: Any, rank: int, what: str) -> Tensor:
    """float32 of that rank. One that lacks the first axis stands for all the images."""
    values = ops.convert_to_tensor(values, dtypes.float32, what)
    if sizes.rank(values.sizes) not in (rank - 1, rank):
        shape = sizes.text(values.sizes)
        raise TypeError(f"{what} must have rank {rank - 1} or {rank}, but have shape {shape}")
    return values if sizes.rank(values.sizes) == rank else values[None]


def _as_batch(images: Any) -> tuple[Tensor, list[int]]:
    """A batch, from one or from an image with or without channels, and the axes that were added."""
    images = ops.convert_to_tensor(images, name="images")
    added = {2: [0, 3], 3: [0], 4: []}.get(sizes.rank(images.sizes) or 0)
    if added is None:
        raise TypeError(f"images must have rank 2 to 4, but have shape {sizes.text(images.sizes)}")
    return functools.reduce(ops.expand_dims, added, images), added


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """The images under one projective transform, or one each. Zeros fill what is uncovered."""
    with ops.name_scope(name, "transform"):
        batch, added = _as_batch(images)
        size = ops.shape(batch)[1:3] if output_shape is None else output_shape
        rows = _rows(transforms, 2, "transforms")
        result = PROJECT(batch, rows, size, interpolation=interpolation.upper())
        return ops.squeeze(result, added) if added else result


def affine(entries: Sequence[Any]) -> Tensor:
    """Transforms from their first six entries, of which the third is a vector."""
    zeros = ops.zeros_like(entries[2])
    return ops.stack([entry + zeros for entry in (*entries, 0, 0)], 1)


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Tensor:
    """The transforms that turn an image anticlockwise about its centre, by angles in radians."""
    with ops.name_scope(name, "angles_to_projective_transforms"):
        angles = _rows(angles, 1, "angles")
        cos, sin, y, x = ops.cos(angles), ops.sin(angles), image_height - 1, image_width - 1
        right, down = (x - (cos * x - sin * y)) / 2, (y - (sin * x + cos * y)) / 2
        return affine([cos, -sin, right, sin, cos, down])


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Tensor:
    """The transforms that move an image by [right, down]."""
    with ops.name_scope(name, "translations_to_projective_transforms"):
        moves = _rows(translations, 2, "translations")
        return affine([1, 0, -moves[:, 0], 0, 1, -moves[:, 1]])


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Tensor:
    """The images turned anticlockwise, by one angle in radians or one each."""
    with ops.name_scope(name, "rotate"):
        size = ops.cast(ops.shape(_as_batch(images)[0]), dtypes.float32)
        turns = angles_to_projective_transforms(angles, size[1], size[2])
        return transform(images, turns, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> Tensor:
    """The images moved by one [right, down], or one each."""
    with ops.name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def flat_transforms_to_matrices(transforms: Any) -> Tensor:
    """Transforms as [count, 3, 3]."""
    with ops.name_scope("flat_transforms_to_matrices"):
        rows = _rows(transforms, 2, "transforms")
        return ops.reshape(ops.pad(rows, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Tensor:
    """3 x 3 matrices as [count, 8], scaled so that the entry left out is 1."""
    with ops.name_scope("matrices_to_flat_transforms"):
        rows = ops.reshape(_rows(transform_matrices, 3, "transform_matrices"), [-1, 9])
        return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: Any) -> Tensor:
    """The one transform that does each of these in turn."""
    with ops.name_scope("compose_transforms"):
        matrices = map(flat_transforms_to_matrices, transforms)
        return matrices_to_flat_transforms(functools.reduce(ops.matmul, matrices))


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Tensor:
    """A batch sampled bilinearly at each pixel's (y, x) less its flow. Edges extend outwards."""
    with ops.name_scope(name):
        image, flow = ops.convert_to_tensor(image), ops.convert_to_tensor(flow)
        sizes.with_rank(image.sizes, 4, "image")
        shape = ops.shape(image)
        grid = ops.meshgrid(ops.range(shape[1]), ops.range(shape[2]), indexing="ij")
        at = ops.cast(ops.stack(grid, 2), flow.dtype) - flow
        corner = ops.clip_by_value(ops.floor(at), 0, ops.cast(shape[1:3] - 2, flow.dtype))
        fractions = ops.cast(
            ops.minimum(ops.maximum(ops.zeros_like(at), at - corner), 1), image.dtype
        )
        (down, across), (top, left) = ops.split(fractions, 2, 3), ops.unstack(corner, 2, 3)
        starts = ops.range(shape[0])[:, None, None] * shape[1] + ops.cast(top, dtypes.int32)
        starts = starts * shape[2] + ops.cast(left, dtypes.int32)
        pixels = ops.reshape(image, [-1, shape[3]])

        def line(starts: Tensor) -> Tensor:
            first = ops.gather(pixels, starts)
            return first + across * (ops.gather(pixels, starts + 1) - first)

        above = line(starts)
        return above + down * (line(starts + shape[2]) - above)
