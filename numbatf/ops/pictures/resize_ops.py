"""The ops that resize a batch of images. Each is linear, so its gradient is its transpose."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.pictures import taps
from numbatf.ops.pictures.taps import Axis, Taps
from numbatf.ops.randoms import Known
from numbatf.runtime import shortcuts
from numbatf_kernels.arrays import running
from numbatf_kernels.cpu import resampling

__all__ = ["resize_area", "resize_bicubic", "resize_bilinear", "resize_nearest_neighbor"]

LONGEST_SIDE = 2**24  # past this, float32 cannot tell a pixel from the next
_SAMPLING = {"align_corners": False, "half_pixel_centers": False}
_RESIZES = "images: T, size: int32 -> float32"


def new_size(size: Static, what: str = "size") -> Sizes:
    """The height and width that a tensor gives."""
    sizes.merge(size.shape, (2,), f"{what} must be a height and a width, but the shapes")
    entries = size.entries or (None, None)
    if any(side is not None and side < -1 for side in entries):
        raise ValueError(f"{what} must be positive, but is {list(entries)}")
    return tuple(None if side == -1 else side for side in entries)


def resized_shape(images: Shape, size: Static, *others: Any) -> Shape:
    batch, _, _, channels = sizes.with_rank(images, 4, "images")
    return batch, *new_size(size), channels


def _original_shape(grads: Shape, original: Shape, *others: Any) -> Shape:
    batch, _, _, channels = sizes.with_rank(grads, 4, "grads")
    return sizes.merge(original, (batch, None, None, channels))


def _axes(old: Known, new: Known, attrs: dict[str, Any]) -> list[Axis]:
    flags = [attrs.get(name, False) for name in _SAMPLING]
    if all(flags):
        raise ValueError("align_corners and half_pixel_centers cannot both be True")
    if min(*old[1:], *new[1:3]) < 1 or max(*old[1:3], *new[1:3]) > LONGEST_SIDE:
        raise ValueError(
            f"Cannot resize images of shape {list(old)} to {list(new[1:3])}: "
            f"each size must be from 1 to {LONGEST_SIDE}"
        )
    return [Axis(old[at], new[at], *flags) for at in (1, 2)]


def _weighed(
    x: ir.Value, axes: Sequence[Axis], weights: Sequence[Taps], back: bool, dtype: Any = np.float32
) -> ir.Value:
    """The resized images or, going `back`, the gradient."""
    pairs = zip(axes, weights, strict=True)
    tables = [table for axis, own in pairs for table in own.matrix(axis.old, back, dtype)]
    shape = x.shape[0], *(axis.old if back else axis.new for axis in axes), x.shape[3]
    return ir.call(resampling.weigh, [x, *tables], [(shape, dtype)])[0]


def _method(name: str, weights: Callable[[Axis], Taps], attrs: dict[str, bool]) -> Op:
    op = Op(name, _RESIZES, attrs=attrs, static=["size"], T=REALS)
    op.shape(resized_shape)

    @op.lowering
    def _(images: ir.Value, size: ir.Value, *, out: Known, attrs: dict[str, Any]) -> ir.Value:
        axes = _axes(images.shape, out, attrs)
        if out == images.shape:
            return ir.cast(images, np.float32)
        if weights is taps.bilinear:
            return _interpolated(images, axes, out)
        return _weighed(images, axes, list(map(weights, axes)), False)

    return op


@functools.lru_cache(maxsize=1024)
def _bilinear_table(axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    positions = axis.positions().clip(0, axis.old - 1)[None]
    pairs = np.empty((1, axis.new, 2), np.int32)
    pairs[..., 0], pairs[..., 1] = (floors := np.floor(positions)), np.ceil(positions)
    return pairs, positions - floors


def _interpolated(images: ir.Value, axes: Sequence[Axis], out: Known) -> ir.Value:
    tables = np.arange(out[0], dtype=np.int32), *_bilinear_table(axes[0]), *_bilinear_table(axes[1])
    inputs = [images, *map(ir.constant, tables)]
    return ir.call(resampling.interpolate, inputs, [(out, np.dtype(np.float32))])[0]


def _bilinear_now(
    op: Operation, images: Any, size: np.ndarray, out: np.ndarray | None = None
) -> np.ndarray:
    (batch, _, _, channels), (height, width) = images.shape, size.tolist()
    shape = batch, height, width, channels
    rows, columns = _axes(images.shape, shape, op.attrs)
    out = np.empty(shape, np.float32) if out is None else out
    if out.shape != shape:
        raise ValueError("the pictures differ in shape")
    if shape == images.shape:
        out[...] = images
    else:
        tables = *_bilinear_table(rows), *_bilinear_table(columns)
        is_lazy = type(images) is shortcuts.Floats
        images, factor = (images.pixels, images.factor) if is_lazy else (images, None)
        resampling.interpolate_now(running.plain(images, images.dtype), tables, out, factor)
    return out


def _with_gradient(name: str, weights: Callable[[Axis], Taps]) -> Op:
    op = _method(name, weights, _SAMPLING)
    back = Op(f"{name}Grad", "grads: float32, original_image: T -> T", attrs=_SAMPLING, T=FLOATS)
    back.shape(_original_shape)

    @back.lowering
    def _(grads: ir.Value, original: ir.Value, *, attrs: dict[str, Any]) -> ir.Value:
        axes = _axes(original.shape, grads.shape, attrs)
        return ir.cast(_weighed(grads, axes, list(map(weights, axes)), True), original.dtype)

    @op.gradient
    def _(own: Operation, dy: Tensor) -> list[Tensor | None]:
        images = own.inputs[0]
        return [back(dy, images, **_sampling(own)) if images.dtype.is_floating else None, None]

    back.gradient(lambda own, dz: [op(dz, _size_of(own.inputs[0]), **_sampling(own)), None])
    return op


def _sampling(op: Operation) -> dict[str, bool]:
    return {name: op.attrs[name] for name in _SAMPLING}


def _size_of(images: Tensor) -> Tensor:
    return ops.shape(images)[1:3]


BILINEAR = _with_gradient("ResizeBilinear", taps.bilinear)
shortcuts.RESIZES["ResizeBilinear"] = _bilinear_now
BICUBIC = _with_gradient("ResizeBicubic", taps.bicubic)
AREA = _method("ResizeArea", taps.area, {"align_corners": False})

NEAREST, NEAREST_GRAD = (
    Op(name, f"{x}: T, size: int32 -> T", attrs=_SAMPLING, static=["size"], T=REALS)
    for name, x in (("ResizeNearestNeighbor", "images"), ("ResizeNearestNeighborGrad", "grads"))
)
NEAREST.shape(resized_shape)
NEAREST_GRAD.shape(resized_shape)
NEAREST.gradient(lambda op, dy: [NEAREST_GRAD(dy, _size_of(op.inputs[0]), **_sampling(op)), None])
NEAREST_GRAD.gradient(lambda op, dz: [NEAREST(dz, _size_of(op.inputs[0]), **_sampling(op)), None])


def _repeats(axis: Axis, places: np.ndarray) -> bool:
    """Whether each pixel only appears the same number of times."""
    return np.array_equal(places, np.arange(axis.old).repeat(axis.new // axis.old))


@NEAREST.lowering
def _(images: ir.Value, size: ir.Value, *, out: Known, attrs: dict[str, Any]) -> ir.Value:
    axes = _axes(images.shape, out, attrs)
    rows, columns = (taps.nearest(axis).places[:, 0] for axis in axes)
    if all(map(_repeats, axes, (rows, columns))):
        batch, height, width, channels = images.shape
        blocks = batch, height, out[1] // height, width, out[2] // width, channels
        spaced = ir.reshape(images, (batch, height, 1, width, 1, channels))
        return ir.reshape(ir.broadcast(spaced, blocks), out)
    # Whole rows are the cheaper to move, so the columns are picked while there are fewest rows.
    steps = [(rows, 1), (columns, 2)]
    for places, axis in steps if out[1] < images.shape[1] else reversed(steps):
        images = ir.gather(images, ir.constant(places), axis)
    return images


@NEAREST_GRAD.lowering
def _(grads: ir.Value, size: ir.Value, *, out: Known, attrs: dict[str, Any]) -> ir.Value:
    axes, dtype = _axes(out, grads.shape, attrs), np.result_type(grads.dtype, np.float32)
    return ir.cast(_weighed(grads, axes, list(map(taps.nearest, axes)), True, dtype), grads.dtype)


def _plain(op: Op, how: str) -> Callable[..., Tensor]:
    def resize(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        flags = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        return op(images, size, name=name, **flags)

    resize.__doc__ = f"""A batch of images at `size`, a height and a width, {how}.

    `align_corners` keeps the corner pixels' values, and `half_pixel_centers` the outer edges.
    """
    return resize


resize_bilinear = _plain(BILINEAR, "as float32, by linear interpolation")
resize_bicubic = _plain(BICUBIC, "as float32, by cubic interpolation")
resize_nearest_neighbor = _plain(NEAREST, "with each pixel copied from the nearest")


def resize_area(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """A batch of images at `size`, as float32. Each pixel is the mean of the area it covers."""
    return AREA(images, size, align_corners=align_corners, name=name)


_FILTERING: dict[str, Any] = {"attrs": {"kernel_type": "lanczos3", "antialias": True}, "T": REALS}
_MOVE = "scale: float32, translation: float32"
SCALE = Op(
    "ScaleAndTranslate",
    f"images: T, size: int32, {_MOVE} -> float32",
    static=["size", "scale", "translation"],
    **_FILTERING,
)
SCALE_GRAD = Op(
    "ScaleAndTranslateGrad",
    f"grads: T, original_image: T, {_MOVE} -> T",
    static=["scale", "translation"],
    **_FILTERING,
)
SCALE.shape(resized_shape)
SCALE_GRAD.shape(_original_shape)


def _filtered(
    x: ir.Value, axes: list[Axis], move: Sequence[ir.Value], attrs: dict[str, Any], back: bool
) -> ir.Value:
    scale, shift = map(ir.known, move)
    if not (scale.shape == shift.shape == (2,) and np.isfinite([scale, shift]).all()):
        raise ValueError(f"scale and translation must be two numbers each, not {scale} and {shift}")
    if scale.min() < 1 / LONGEST_SIDE:
        raise ValueError(f"scale must be positive, but is {scale}")
    kernel, widen = attrs["kernel_type"].lower(), attrs["antialias"]
    if kernel not in taps.KERNELS:
        raise ValueError(f"kernel_type must be one of {', '.join(taps.KERNELS)}, not {kernel!r}")
    weights = [taps.filtered(axes[at], scale[at], shift[at], kernel, widen) for at in range(2)]
    return _weighed(x, axes, weights, back)


@SCALE.lowering
def _(images: ir.Value, size: ir.Value, *move: ir.Value, out: Known, attrs: Any) -> ir.Value:
    return _filtered(images, _axes(images.shape, out, {}), move, attrs, False)


@SCALE_GRAD.lowering
def _(grads: ir.Value, original: ir.Value, *move: ir.Value, attrs: Any) -> ir.Value:
    axes = _axes(original.shape, grads.shape, {})
    return ir.cast(_filtered(grads, axes, move, attrs, True), grads.dtype)


@SCALE.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    images, _, *move = op.inputs
    options = {name: op.attrs[name] for name in SCALE.attrs}
    dx = SCALE_GRAD(dy, ops.cast(images, dtypes.float32), *move, **options)
    return [ops.cast(dx, images.dtype) if images.dtype.is_floating else None, None, None, None]
