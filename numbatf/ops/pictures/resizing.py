"""Resizing an image, or a batch, by any method. TensorFlow 2 samples at the pixels' centres."""

import functools
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.static import static_of
from numbatf.graph.tensor import Tensor
from numbatf.ops.pictures.framing import as_image, checked, pad_to_bounding_box, sides
from numbatf.ops.pictures.resize_ops import AREA, BICUBIC, BILINEAR, NEAREST, SCALE

__all__ = ["ResizeMethod", "resize", "resize_image_with_pad", "resize_images"]

Resizer = Callable[[Tensor, Any], Tensor]


class ResizeMethod:
    """The methods of `resize_images`."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


class ResizeMethodV2:
    """The methods of TensorFlow 2's `resize`."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = "bilinear", "nearest", "bicubic", "area"
    LANCZOS3, LANCZOS5 = "lanczos3", "lanczos5"
    GAUSSIAN, MITCHELLCUBIC = "gaussian", "mitchellcubic"


_OPS = {"bilinear": BILINEAR, "nearest": NEAREST, "bicubic": BICUBIC, "area": AREA}
_KERNELS = {"bilinear": "triangle", "bicubic": "keyscubic"}
_KERNELS |= {name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")}


def _resizer(method: Any, align_corners: bool) -> Resizer:
    op = (_OPS | dict(enumerate(_OPS.values()))).get(method)
    if op is None:
        raise ValueError(f"method must be one of tf.image.ResizeMethod's, not {method!r}")
    return functools.partial(op, align_corners=align_corners)


def _resizer_v2(method: Any, antialias: bool) -> Resizer:
    def filtered(images: Tensor, size: Any) -> Tensor:
        scale = _floats(size) / _floats(sides(images))
        options = {"kernel_type": _KERNELS[method], "antialias": antialias}
        return SCALE(images, size, scale, [0.0, 0.0], **options)

    if method in _KERNELS and (antialias or method not in _OPS):
        return filtered
    if method not in _OPS:
        raise ValueError(f"method must be one of {', '.join(_OPS | _KERNELS)}, not {method!r}")
    return AREA if method == "area" else functools.partial(_OPS[method], half_pixel_centers=True)


def _floats(size: Any) -> Tensor:
    return ops.cast(ops.convert_to_tensor(size), dtypes.float32)


def _resized(
    images: Any,
    size: Any,
    resizer: Resizer,
    keeps_ratio: bool = False,
    skips: bool = False,
    name: str | None = None,
) -> Tensor:
    """If it `skips`, images that are known to have the size already keep their dtype."""
    with ops.name_scope(name, "resize", [images, size]):
        images = ops.convert_to_tensor(images, name="images")
        if images.sizes is None or len(images.sizes) not in (3, 4):
            raise ValueError(
                f"images must have rank 3 or 4, but have shape {sizes.text(images.sizes)}. After "
                "decode_image, call set_shape or pass it expand_animations=False"
            )
        try:
            size = ops.convert_to_tensor(size, dtypes.int32, "size")
            sizes.merge(size.sizes, (2,))
        except (TypeError, ValueError):
            raise ValueError(f"size must be a height and a width in int32, not {size!r}") from None
        is_one, old = len(images.sizes) == 3, images.sizes[-3:-1]
        images = ops.expand_dims(images, 0) if is_one else images
        if keeps_ratio:
            own = _floats(sides(images))
            size = ops.cast(ops.round(ops.reduce_min(_floats(size) / own) * own), dtypes.int32)
        if keeps_ratio or not (skips and sizes.is_known(old) and static_of(size).entries == old):
            images = resizer(images, size)
        return ops.squeeze(images, [0]) if is_one else images


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """The images at `size`, or as large as fits in it. All methods but the nearest give float32."""
    resizer = _resizer(method, align_corners)
    return _resized(images, size, resizer, preserve_aspect_ratio, True, name)


resize = resize_images


def resize_v2(
    images: Any,
    size: Any,
    method: str = ResizeMethodV2.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """The images at `size`, or as large as fits in it. `antialias` blurs them as they shrink."""
    return _resized(images, size, _resizer_v2(method, antialias), preserve_aspect_ratio, name=name)


def _letterboxed(image: Any, height: Any, width: Any, resizer: Resizer) -> Tensor:
    with ops.name_scope(None, "resize_image_with_pad", [image]):
        image = as_image(image)
        if image.sizes is None:
            image = ops.ensure_shape(image, [None] * 3)
        image = checked(image, *((x > 0, "The target must be positive") for x in (height, width)))
        old, target = _floats(sides(image)), _floats([height, width])
        exact = old / ops.reduce_max(old / target)
        corner = ops.maximum(ops.cast((target - exact) / 2, dtypes.int32), 0)
        image = _resized(image, ops.cast(exact, dtypes.int32), resizer)
        return pad_to_bounding_box(image, corner[0], corner[1], height, width)


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """The image as large as fits the target without distortion, in the middle of zeros."""
    return _letterboxed(image, target_height, target_width, _resizer(method, align_corners))


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethodV2.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """`resize_image_with_pad`, with TensorFlow 2's methods."""
    return _letterboxed(image, target_height, target_width, _resizer_v2(method, antialias))
