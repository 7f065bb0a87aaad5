"""What the image formats share: the limit on size, and changing the number of channels."""

import contextlib
import struct
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import Image

MOST_PIXELS = 2**28
_FEW_PIXELS = 2**22  # which any file may claim, as the start of one can be worth decoding
# libpng's weights for red, green and blue, in units of 2**-15.
_LUMA = np.array([9797, 19234, 3737], np.uint32)
_FAULTS = (OSError, SyntaxError, ValueError, LookupError, EOFError, struct.error, zlib.error)


@contextlib.contextmanager
def reading(kind: str, data: bytes) -> Iterator[None]:
    """Turns whatever a damaged file makes a decoder raise into one ValueError."""
    try:
        yield
    except (*_FAULTS, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot decode the {kind} data of {len(data)} bytes: {error}") from None


def check_size(width: int, height: int, room: int, frames: int = 1) -> None:
    """Refuses what a header claims, before any memory is taken for it.

    `room` is the most pixels that a file of this length could describe.
    """
    if width <= 0 or height <= 0:
        raise ValueError(f"its size is {width} x {height}")
    if frames * width * height > MOST_PIXELS:
        count = f"{frames} frames of " if frames > 1 else ""
        raise ValueError(f"{count}{width} x {height} pixels are over the limit of {MOST_PIXELS}")
    if width * height > max(room, _FEW_PIXELS):
        raise ValueError(f"it is cut short, or far too small for {width} x {height} pixels")


def as_array(image: Image.Image) -> np.ndarray:
    """[height, width, channels], in memory that may be written to."""
    return np.array(image).reshape(image.height, image.width, -1)


def as_picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _grey(colours: np.ndarray, gamma: float) -> np.ndarray:
    """As libpng makes it: where a file states a `gamma`, the channels are mixed as linear light."""
    if abs(gamma - 1) <= 0.05:
        return (colours @ _LUMA + 2**14 * (colours.itemsize == 2)) >> 15
    top = np.iinfo(colours.dtype).max
    levels = np.arange(top + 1) / top
    to_linear, back = (np.rint(top * levels**x).astype(colours.dtype) for x in (1 / gamma, gamma))
    is_grey = (colours == colours[..., :1]).all(axis=-1)
    return np.where(is_grey, colours[..., 0], back[(to_linear[colours] @ _LUMA + 2**14) >> 15])


def with_channels(pixels: np.ndarray, channels: int, gamma: float = 1) -> np.ndarray:
    """As grey (1), grey and alpha (2), RGB (3) or RGBA (4). 0 keeps what there is."""
    have = pixels.shape[-1]
    if channels in (0, have):
        return pixels
    colours = pixels[..., : 3 if have > 2 else 1]
    if have > 2 and channels <= 2:
        colours = _grey(colours, gamma)[..., None]
    result = np.empty((*pixels.shape[:-1], channels), pixels.dtype)
    result[..., : 3 if channels > 2 else 1] = colours
    if channels % 2 == 0:
        result[..., -1] = np.iinfo(pixels.dtype).max if have % 2 else pixels[..., -1]
    return result
