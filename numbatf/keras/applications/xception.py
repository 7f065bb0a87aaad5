"""Xception (Chollet, 2016)."""

from typing import Any

from numbatf.keras import layers
from numbatf.keras.applications.assembly import (
    Design,
    application,
    normalized,
    rectified,
    weight_files,
)
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor

__all__ = ["Xception", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("tf")


def _separable(x: Any, filters: int, name: str) -> Any:
    x = layers.SeparableConv2D(filters, 3, padding="same", use_bias=False, name=name)(x)
    return normalized(x, f"{name}_bn")


def _block(x: Any, number: int, widths: tuple[int, ...]) -> Any:
    """With two convolutions it halves the image, and with three it keeps the shape."""
    shortcut, shrinks = x, len(widths) == 2
    if shrinks:
        shortcut = normalized(layers.Conv2D(widths[1], 1, 2, "same", use_bias=False)(x), None)
    for at, filters in enumerate(widths, 1):
        name = f"block{number}_sepconv{at}"
        x = _separable(x if (number, at) == (2, 1) else rectified(x, f"{name}_act"), filters, name)
    if shrinks:
        x = layers.MaxPooling2D(3, 2, "same", name=f"block{number}_pool")(x)
    return layers.add([x, shortcut])


def _body(x: Any) -> Any:
    for name, filters, stride in ("block1_conv1", 32, 2), ("block1_conv2", 64, 1):
        x = layers.Conv2D(filters, 3, stride, use_bias=False, name=name)(x)
        x = rectified(normalized(x, f"{name}_bn"), f"{name}_act")
    blocks = [(128, 128), (256, 256), (728, 728), *[(728,) * 3] * 8, (728, 1024)]
    for number, widths in enumerate(blocks, 2):
        x = _block(x, number, widths)
    for name, filters in ("block14_sepconv1", 1536), ("block14_sepconv2", 2048):
        x = rectified(_separable(x, filters, name), f"{name}_act")
    return x


_FILES = weight_files(
    "xception", "xception", "b0042744bf5b25fce3cb969f33bebb97", "0a58e3b7378bc2990ea3b43d5981f1f6"
)
Xception = application("Xception", Design("xception", _body, _FILES, 299, 71))
