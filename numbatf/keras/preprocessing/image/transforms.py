"""Changes to one image, as an array. The random ones draw from NumPy's global generator."""

import math
from typing import Any

import numpy as np
from PIL import ImageEnhance

from numbatf.keras.utils.images import array_to_img, img_to_array
from numbatf_kernels.cpu.affine import warp

__all__ = [
    "apply_affine_transform",
    "apply_brightness_shift",
    "apply_channel_shift",
    "random_brightness",
    "random_channel_shift",
    "random_rotation",
    "random_shear",
    "random_shift",
    "random_zoom",
]


def apply_affine_transform(
    x: np.ndarray,
    theta: float = 0,
    tx: float = 0,
    ty: float = 0,
    shear: float = 0,
    zx: float = 1,
    zy: float = 1,
    row_axis: int = 1,
    col_axis: int = 2,
    channel_axis: int = 0,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    order: int = 1,
) -> np.ndarray:
    """The image, turned, shifted, sheared and zoomed about its middle. Angles are in degrees."""
    if x.ndim != 3 or {row_axis, col_axis, channel_axis} != {0, 1, 2} or channel_axis == 1:
        raise ValueError(
            f"An image has three axes, with the channels first or last: not the shape {x.shape} "
            f"with row_axis={row_axis}, col_axis={col_axis} and channel_axis={channel_axis}"
        )
    if not (theta or tx or ty or shear) and zx == zy == 1:
        return x
    theta, shear = math.radians(theta), math.radians(shear)
    turn = np.array([[math.cos(theta), -math.sin(theta)], [math.sin(theta), math.cos(theta)]])
    matrix = turn @ [[zx, -math.sin(shear) * zy], [0, math.cos(shear) * zy]]
    middle = np.array([x.shape[row_axis], x.shape[col_axis]]) / 2 - 0.5
    offset = middle + turn @ [tx, ty] - matrix @ middle
    if col_axis > row_axis:
        matrix, offset = matrix[::-1, ::-1], offset[::-1]
    if order == 1 and fill_mode in ("nearest", "constant") and x.dtype == np.float32:
        fill = cval if fill_mode == "constant" else None
        return np.moveaxis(
            warp(np.moveaxis(x, channel_axis, 2), matrix, offset, fill), 2, channel_axis
        )
    from scipy import ndimage

    planes = [
        ndimage.affine_transform(plane, matrix, offset, order=order, mode=fill_mode, cval=cval)
        for plane in np.moveaxis(x, channel_axis, 0)
    ]
    return np.stack(planes, channel_axis)


def apply_channel_shift(x: np.ndarray, intensity: float, channel_axis: int = 0) -> np.ndarray:
    """The image plus `intensity`, kept within the range that it had."""
    return np.clip(x + intensity, x.min(), x.max())


def apply_brightness_shift(x: np.ndarray, brightness: float, scale: bool = True) -> np.ndarray:
    """The image times `brightness`, as Pillow works it out. `scale` stretches it to 0..255."""
    low, high = x.min(), x.max()
    is_wide = bool(low < 0 or high > 255)
    image = ImageEnhance.Brightness(array_to_img(x, scale=is_wide or scale))
    result = img_to_array(image.enhance(brightness))
    return result / 255 * (high - low) + low if is_wide and not scale else result


def random_channel_shift(
    x: np.ndarray, intensity_range: float, channel_axis: int = 0
) -> np.ndarray:
    """`apply_channel_shift`, by up to `intensity_range` either way."""
    return apply_channel_shift(x, either_way(intensity_range), channel_axis)


def random_brightness(x: np.ndarray, brightness_range: Any, scale: bool = True) -> np.ndarray:
    """`apply_brightness_shift`, by a factor between two limits."""
    return apply_brightness_shift(
        x, np.random.uniform(*limits(brightness_range, "brightness_range")), scale
    )


def either_way(most: float) -> float:
    """A random number from -most to most."""
    return np.random.uniform(-most, most)


def limits(pair: Any, name: str) -> tuple[float, float]:
    """The argument `name`, which must be two numbers."""
    if np.shape(pair) != (2,):
        raise ValueError(f"{name} must be two numbers, not {pair!r}")
    return pair[0], pair[1]


def zooms(zoom_range: Any) -> tuple[float, float]:
    """A random factor for each axis, between two limits."""
    low, high = limits(zoom_range, "zoom_range")
    return (1, 1) if low == high == 1 else tuple(np.random.uniform(low, high, 2))


def _warped(
    x: np.ndarray,
    changes: dict[str, float],
    row_axis: int = 1,
    col_axis: int = 2,
    channel_axis: int = 0,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    interpolation_order: int = 1,
) -> np.ndarray:
    axes = {"row_axis": row_axis, "col_axis": col_axis, "channel_axis": channel_axis}
    settings: Any = changes | axes | {"fill_mode": fill_mode, "cval": cval}
    return apply_affine_transform(x, **settings, order=interpolation_order)


def random_rotation(x: np.ndarray, rg: float, *args: Any, **kwargs: Any) -> np.ndarray:
    """Turned by up to `rg` degrees. The other arguments are row_axis, col_axis, channel_axis,
    fill_mode, cval and interpolation_order."""
    return _warped(x, {"theta": either_way(rg)}, *args, **kwargs)


def random_shear(x: np.ndarray, intensity: float, *args: Any, **kwargs: Any) -> np.ndarray:
    """Sheared by up to `intensity` degrees. The other arguments are `random_rotation`'s."""
    return _warped(x, {"shear": either_way(intensity)}, *args, **kwargs)


def random_shift(
    x: np.ndarray,
    wrg: float,
    hrg: float,
    row_axis: int = 1,
    col_axis: int = 2,
    *args: Any,
    **kwargs: Any,
) -> np.ndarray:
    """Shifted by up to these shares of its size. The other arguments are `random_rotation`'s."""
    shifts = {"tx": either_way(hrg) * x.shape[row_axis], "ty": either_way(wrg) * x.shape[col_axis]}
    return _warped(x, shifts, row_axis, col_axis, *args, **kwargs)


def random_zoom(x: np.ndarray, zoom_range: Any, *args: Any, **kwargs: Any) -> np.ndarray:
    """Zoomed by factors between two limits. The other arguments are `random_rotation`'s."""
    zx, zy = zooms(zoom_range)
    return _warped(x, {"zx": zx, "zy": zy}, *args, **kwargs)
