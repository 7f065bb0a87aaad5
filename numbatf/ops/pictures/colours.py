"""Colour spaces, and changes of brightness, contrast and colour. Channels are the last axis."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor, TensorLike
from numbatf.ops.pictures.codecs import ENCODE_AT_QUALITY, decode_jpeg
from numbatf.ops.pictures.depths import as_floats, convert_image_dtype
from numbatf.ops.pictures.framing import as_image, checked
from numbatf_kernels.cpu import colours

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_jpeg_quality",
    "adjust_saturation",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "per_image_standardization",
    "random_brightness",
    "random_contrast",
    "random_hue",
    "random_jpeg_quality",
    "random_saturation",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rgb_to_yiq",
    "rgb_to_yuv",
    "yiq_to_rgb",
    "yuv_to_rgb",
]

# A row for each channel that goes in, and a column for each that comes out.
_TO_GREY = [[0.2989], [0.5870], [0.1140]]
_TO_YIQ = [
    [0.299, 0.59590059, 0.2115],
    [0.587, -0.27455667, -0.52273617],
    [0.114, -0.32134392, 0.31119955],
]
_FROM_YIQ = [
    [1, 1, 1],
    [0.95598634, -0.27201283, -1.10674021],
    [0.6208248, -0.64720424, 1.70423049],
]
_TO_YUV = [
    [0.299, -0.14714119, 0.61497538],
    [0.587, -0.28886916, -0.51496512],
    [0.114, 0.43601035, -0.10001026],
]
_FROM_YUV = [[1, 1, 1], [0, -0.394642334, 2.03206185], [1.13988303, -0.58062185, 0]]


def _mixed(images: Any, matrix: Any) -> Tensor:
    images = ops.convert_to_tensor(images, name="images")
    return ops.tensordot(images, ops.constant(matrix, images.dtype, name="kernel"), [[-1], [0]])


def rgb_to_yiq(images: Any) -> Tensor:
    """RGB from 0 to 1, as NTSC's luma and chroma."""
    return _mixed(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """Undoes `rgb_to_yiq`."""
    return _mixed(images, _FROM_YIQ)


def rgb_to_yuv(images: Any) -> Tensor:
    """RGB from 0 to 1, as PAL's luma and chroma."""
    return _mixed(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """Undoes `rgb_to_yuv`."""
    return _mixed(images, _FROM_YUV)


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """The luma, as one channel of the same dtype."""
    with ops.name_scope(name, "rgb_to_grayscale", [images]) as scope:
        images = ops.convert_to_tensor(images, name="images")
        grey = _mixed(convert_image_dtype(images, dtypes.float32), _TO_GREY)
        return convert_image_dtype(grey, images.dtype, name=scope)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The one channel, three times."""
    with ops.name_scope(name, "grayscale_to_rgb", [images]) as scope:
        images = ops.convert_to_tensor(images, name="images")
        if images.sizes is not None:
            images.set_shape([*images.sizes[:-1], 1])
        return ops.concat([images] * 3, -1, scope)


def _triples_shape(images: Shape) -> Shape:
    if (images := sizes.with_rank_at_least(images, 1, "images")) is None:
        return None
    return *images[:-1], sizes.merge_size(images[-1], 3, "The numbers of channels")


def _converted(images: ir.Value, amount: ir.Value, how: str) -> ir.Value:
    sizes.with_rank(amount.shape, 0, f"the change of {how}")
    if images.shape[-1] != 3:
        raise ValueError(f"images must have 3 channels, but have shape {list(images.shape)}")
    inputs = [images, ir.cast(amount, images.dtype)]
    return ir.call(colours.convert, inputs, [(images.shape, images.dtype)], how)[0]


RGB_TO_HSV = Op("RGBToHSV", "images: T -> T", T=FLOATS)
RGB_TO_HSV.shape(_triples_shape)
RGB_TO_HSV.lowering(lambda images: _converted(images, ir.constant(0), "to hsv"))
HSV_TO_RGB = Op("HSVToRGB", "images: T -> T", T=FLOATS).no_gradient()
HSV_TO_RGB.shape(_triples_shape)
HSV_TO_RGB.lowering(lambda images: _converted(images, ir.constant(0), "to rgb"))


@RGB_TO_HSV.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor]:
    """Of channels that tie, the first counts as the largest or the smallest."""
    x = op.inputs[0]
    d_hue, d_saturation, d_value = ops.split(dy, 3, -1)
    value, least = ops.reduce_max(x, -1, True), ops.reduce_min(x, -1, True)
    top, bottom = (ops.one_hot(pick(x, -1), 3, dtype=x.dtype) for pick in (ops.argmax, ops.argmin))
    # The hue leans by the next channel less the one before, over the chroma.
    signs = ops.roll(top, 1, -1) - ops.roll(top, -1, -1)
    lean = ops.div_no_nan(ops.reduce_sum(signs * x, -1, True), value - least)
    by_hue = ops.div_no_nan(signs - lean * (top - bottom), 6 * (value - least))
    by_saturation = ops.div_no_nan(top * least - bottom * value, value * value)
    return [d_hue * by_hue + d_saturation * by_saturation + d_value * top]


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Float RGB as hue, saturation and value, each from 0 to 1."""
    return RGB_TO_HSV(images, name=name)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Undoes `rgb_to_hsv`."""
    return HSV_TO_RGB(images, name=name)


def _adjustment(name: str, amount: str) -> Op:
    op = Op(name, f"images: T, {amount}: float32 -> T", T={dtypes.float16, dtypes.float32})
    op.shape(lambda images, amount: sizes.with_rank_at_least(images, 3, "images"))
    return op


HUE = _adjustment("AdjustHue", "delta")
HUE.lowering(lambda images, delta: _converted(images, delta, "hue"))
SATURATION = _adjustment("AdjustSaturation", "scale")
SATURATION.lowering(lambda images, scale: _converted(images, scale, "saturation"))
CONTRAST = _adjustment("AdjustContrastv2", "contrast_factor")


@CONTRAST.shape
def _(images: Shape, factor: Shape) -> Shape:
    sizes.with_rank(factor, 0, "contrast_factor")
    return sizes.with_rank_at_least(images, 3, "images")


@CONTRAST.lowering
def _(images: ir.Value, factor: ir.Value) -> ir.Value:
    # Both steps run along whole rows, since three channels would not fill a vector.
    columns = ir.reduce("add", images, [-3], True)
    mean = ir.reduce("add", columns, [-2], True) / (images.shape[-3] * images.shape[-2])
    row = ir.contiguous(ir.broadcast(mean, columns.shape))
    return (images - row) * factor + row


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Adds `delta`, on a scale where an integer image runs from 0 to 1."""
    with ops.name_scope(None, "adjust_brightness", [image, delta]) as scope:
        return as_floats(image, lambda x: ops.add(x, ops.cast(delta, x.dtype), scope), True)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Multiplies each value's distance from its channel's mean."""
    with ops.name_scope(None, "adjust_contrast", [images, contrast_factor]) as scope:
        return as_floats(images, lambda x: CONTRAST(x, contrast_factor, name=scope), True)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """gain * image ** gamma, on a scale where an integer image runs from 0 to 1."""
    with ops.name_scope(None, "adjust_gamma", [image, gamma, gain]):
        image = ops.convert_to_tensor(image, name="image")
        image = checked(image, (gamma >= 0, "gamma must not be negative"))
        return as_floats(image, lambda x: gain * x**gamma, True)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Turns an RGB image's hue by `delta`, where 1 is the whole circle."""
    with ops.name_scope(name, "adjust_hue", [image]):
        return as_floats(image, lambda x: HUE(x, delta))


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiplies an RGB image's saturation."""
    with ops.name_scope(name, "adjust_saturation", [image]):
        return as_floats(image, lambda x: SATURATION(x, saturation_factor))


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, name: str | None = None) -> Tensor:
    """The image after being saved as a JPEG, at a quality from 0 to 100."""
    with ops.name_scope(name, "adjust_jpeg_quality", [image]):
        image = ops.convert_to_tensor(image, name="image")
        file = ENCODE_AT_QUALITY(convert_image_dtype(image, dtypes.uint8, True), jpeg_quality)
        pixels = decode_jpeg(file)
        pixels.set_shape(image.shape)
        return convert_image_dtype(pixels, image.dtype)


def _between(low: Any, high: Any, seed: int | None) -> Tensor:
    if not any(isinstance(x, Tensor | TensorLike) for x in (low, high)) and not 0 <= low < high:
        raise ValueError(f"lower and upper must be a range from 0 or more, not {low} to {high}")
    return ops.random_uniform([], low, high, seed=seed)


def _either_way(most: Any, limit: float, seed: int | None) -> Tensor:
    if not isinstance(most, Tensor | TensorLike) and not 0 <= most <= limit:
        raise ValueError(f"max_delta must be from 0 to {limit}, but is {most}")
    return ops.random_uniform([], -most, most, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness`, by up to `max_delta` either way."""
    return adjust_brightness(image, _either_way(max_delta, float("inf"), seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue`, by up to `max_delta` either way."""
    return adjust_hue(image, _either_way(max_delta, 0.5, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_contrast`, by a factor from `lower` up to `upper`."""
    return adjust_contrast(image, _between(lower, upper, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_saturation`, by a factor from `lower` up to `upper`."""
    return adjust_saturation(image, _between(lower, upper, seed))


def quality_range(low: int, high: int) -> tuple[int, int]:
    if not 0 <= low < high <= 100:
        raise ValueError(f"the qualities must be a range within 0 to 100, not {low} to {high}")
    return low, high


def random_jpeg_quality(
    image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality`, at a quality from the least up to the most."""
    low, high = quality_range(min_jpeg_quality, max_jpeg_quality)
    return adjust_jpeg_quality(image, ops.random_uniform([], low, high, dtypes.int32, seed))


def per_image_standardization(image: Any) -> Tensor:
    """Each image with a mean of 0 and a variance of 1, as floats. A flat one becomes zeros."""
    with ops.name_scope(None, "per_image_standardization", [image]) as scope:
        image, axes = as_image(image, None), [-3, -2, -1]
        dtype = image.dtype.base_dtype if image.dtype.is_floating else dtypes.float32
        image = ops.cast(image, dtypes.float32)
        count = ops.cast(ops.reduce_prod(ops.shape(image)[-3:]), dtypes.float32)
        centred = image - ops.reduce_mean(image, axes, True)
        variance = ops.maximum(ops.reduce_mean(ops.square(centred), axes, True), 1 / count)
        return ops.identity(ops.cast(centred * ops.rsqrt(variance), dtype), scope)
