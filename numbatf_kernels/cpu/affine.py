"""An affine map of one image, which samples as `scipy.ndimage.affine_transform` does at order 1."""

import numpy as np

from numbatf_kernels.codegen import jit
from numbatf_kernels.cpu import direct


@jit.kernel()
def _warp(image: np.ndarray, numbers: np.ndarray, out: np.ndarray) -> None:
    """`numbers` is the matrix, the offset, whether to fill, and with what."""
    last_row, last_column = image.shape[0] - 1, image.shape[1] - 1
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            y = numbers[4] + numbers[0] * row + numbers[1] * column
            x = numbers[5] + numbers[2] * row + numbers[3] * column
            is_filled = numbers[6] != 0 and not (0 <= y <= last_row and 0 <= x <= last_column)
            # Written so that NaN also ends inside the image.
            y, x = min(y, last_row) if y > 0 else 0.0, min(x, last_column) if x > 0 else 0.0
            top, left = int(y), int(x)
            bottom, right = min(top + 1, last_row), min(left + 1, last_column)
            down, across = y - top, x - left
            for at in range(out.shape[2]):
                upper = image[top, left, at] * (1 - across) + image[top, right, at] * across
                lower = image[bottom, left, at] * (1 - across) + image[bottom, right, at] * across
                out[row, column, at] = numbers[7] if is_filled else upper + (lower - upper) * down


def warp(
    image: np.ndarray, matrix: np.ndarray, offset: np.ndarray, fill: float | None
) -> np.ndarray:
    """out[p] = image[matrix @ p + offset], for a float32 image with its channels last.

    Outside the image is `fill`, or with None, the nearest pixel.
    """
    numbers = np.array([*matrix.flat, *offset, fill is not None, fill or 0], np.float64)
    out = np.empty(image.shape, np.float32)
    direct.call(_warp, np.ascontiguousarray(image), numbers, out)
    return out
