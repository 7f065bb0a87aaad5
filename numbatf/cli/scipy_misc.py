"""scipy.misc as it was in SciPy 1.1, which `numbatf run` puts in the place of today's."""

import importlib
from typing import Any

import numpy as np
from PIL import Image

__all__ = ["bytescale", "fromimage", "imread", "imresize", "imrotate", "imsave", "toimage"]

_FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}
_CHANNELS = {"RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}


def __getattr__(name: str) -> Any:
    if name in ("comb", "factorial", "factorial2", "factorialk", "logsumexp"):
        return getattr(importlib.import_module("scipy.special"), name)
    raise AttributeError(f"module 'scipy.misc' has no attribute {name!r}")


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """Bytes, with `cmin` to `cmax` (by default the data's range) stretched over `low` to `high`."""
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"low and high must be in order within 0 to 255, not {low} and {high}")
    start = float(data.min() if cmin is None else cmin)
    span = float(data.max() if cmax is None else cmax) - start
    if span < 0:
        raise ValueError("cmax must not be less than cmin")
    stretched = (data - start) * ((high - low) / (span or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    """A Pillow image's pixels, in `mode` if that is given. `flatten` makes them grey floats."""
    if not isinstance(im, Image.Image):
        raise TypeError(f"fromimage takes a Pillow image, not a {type(im).__name__}")
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    im = im.convert(mode) if mode else im
    return np.array(im.convert("F") if flatten else im.convert("L") if im.mode == "1" else im)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    """A Pillow image of an array. Unless it holds bytes it is stretched, as by `bytescale`."""
    data = np.asarray(arr)
    if np.iscomplexobj(data):
        raise ValueError("An image cannot be complex")
    if data.ndim == 2:
        return _one_channel(data, high, low, cmin, cmax, pal, mode)
    sizes = data.shape if data.ndim == 3 else ()
    if channel_axis is None:
        channel_axis = next((sizes.index(count) for count in (3, 4) if count in sizes), None)
    if channel_axis is None or not sizes or sizes[channel_axis] not in (3, 4):
        raise ValueError(f"An image is a matrix, or has 3 or 4 channels. This is {data.shape}")
    pixels = np.moveaxis(bytescale(data, cmin, cmax, high, low), channel_axis, -1)
    rows, columns, channels = pixels.shape
    mode = mode or "RGBA"[:channels]
    if _CHANNELS.get(mode) != channels:
        raise ValueError(f"The mode {mode!r} does not fit an array of {channels} channels")
    return Image.frombytes(mode, (columns, rows), pixels.tobytes())


def _one_channel(
    data: np.ndarray, high: int, low: int, cmin: Any, cmax: Any, pal: Any, mode: str | None
) -> Image.Image:
    if mode == "F":
        return Image.fromarray(data.astype(np.float32))
    if mode == "1":
        return Image.fromarray(data > high)
    if mode == "I":
        start, end = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
        stretched = (data * 1.0 - start) * (high - low) / (end - start) + low
        return Image.fromarray(stretched.astype(np.int32))
    if mode not in (None, "L", "P"):
        raise ValueError(f"The mode {mode!r} does not fit an array of one channel")
    image = Image.fromarray(bytescale(data, cmin, cmax, high, low))
    if pal is None and mode == "P":
        pal = np.arange(256).repeat(3)
    if pal is not None:
        image.putpalette(np.asarray(pal, np.uint8).tobytes())
    return image


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    """The pixels of an image file."""
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    """Writes an image file, with the values stretched as by `bytescale`."""
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """Resizes to (rows, columns), by a float factor, or by an integer percentage."""
    image = toimage(arr, mode=mode)
    if np.ndim(size) == 0:
        factor = size / 100 if isinstance(size, int | np.integer) else size
        size = image.height * factor, image.width * factor
    return fromimage(image.resize((int(size[1]), int(size[0])), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    """Turns an image anticlockwise by `angle` degrees."""
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
