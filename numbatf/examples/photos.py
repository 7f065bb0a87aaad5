"""Opening the pictures named on a command line, the way that a viewer shows them."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

# Pillow would hand PostScript to another program.
_FORMATS = "JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"


def read(path: Path) -> Image.Image:
    """The picture in a file, upright and as RGBA."""
    Image.init()
    with Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN]) as file:
        picture = ImageOps.exif_transpose(file)
    if picture.mode.startswith(("I", "F")):  # deep greys, which `convert` would clip
        levels = np.asarray(picture, np.float32)
        picture = Image.fromarray(np.uint8(levels.clip(0) * (255 / (levels.max() or 1))))
    return picture.convert("RGBA")


def describe_each(paths: Iterable[Path], describe: Callable[[Image.Image], str]) -> None:
    """Prints what `describe` says of each. One that fails sets the exit status, but stops none."""
    has_failed = False
    for path in paths:
        try:
            text = describe(read(path))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            print(f"error: {path}: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
            has_failed = True
        else:
            print(f"{path}:{text}", flush=True)
    if has_failed:
        sys.exit(1)
