"""EfficientNet (Tan and Le, 2019). It takes pixels in [0, 255], and scales them itself."""

import functools
import math
from typing import Any

import numpy as np

from numbatf.keras import initializers, layers
from numbatf.keras.applications.assembly import (
    Design,
    application,
    channel_axis,
    in_eights,
    normalized,
    padded_to_halve,
)
from numbatf.keras.applications.imagenet_utils import decode_predictions as decode_predictions

# Each stage's window, blocks, filters and first stride.
_STAGES = (
    (3, 1, 16, 1),
    (3, 2, 24, 2),
    (5, 2, 40, 2),
    (3, 3, 80, 2),
    (5, 3, 112, 1),
    (5, 4, 192, 2),
    (3, 1, 320, 1),
)
# For B0 to B7: the factors for width and depth, the images' size, and the top's dropout.
_SCALES = (
    (1.0, 1.0, 224, 0.2),
    (1.0, 1.1, 240, 0.2),
    (1.1, 1.2, 260, 0.3),
    (1.2, 1.4, 300, 0.3),
    (1.4, 1.8, 380, 0.4),
    (1.6, 2.2, 456, 0.4),
    (1.8, 2.6, 528, 0.5),
    (2.0, 3.1, 600, 0.5),
)
_SUMS = (
    ("50bc09e76180e00e4465e1a485ddc09d", "902e53a9f72be733fc0bcb005b3ebbac"),
    ("74c4e6b3e1f6a1eea24c589628592432", "1d254153d4ab51201f1646940f018540"),
    ("111f8e2ac8aa800a7a99e3239f7bfb39", "b15cce36ff4dcbd00b6dd88e7857a6ad"),
    ("af6d107764bb5b1abb91932881670226", "ffd1fdc53d0ce67064dc6a9c7960ede0"),
    ("ebc24e6d6c33eaebbd558eafbeedf1ba", "18c95ad55216b8f92d7e70b3a046e2fc"),
    ("38879255a25d3c92d5e44e04ae6cec6f", "ace28f2a6363774853a83a0b21b9421a"),
    ("9ecce42647a20130c1f39a5d4cb75743", "165f6e37dce68623721b423839de8be5"),
    ("cbcfe4450ddf6f3ad90b1b398090fe4a", "8c03f828fec3ef71311cd463b6759d99"),
)


def preprocess_input(x: Any, data_format: str | None = None) -> Any:
    """x as it is, since the model does its own scaling."""
    return x


def _start() -> Any:
    return initializers.VarianceScaling(2.0, "fan_out")


def _conv(x: Any, filters: int, name: str, activation: str | None = None) -> Any:
    """Mixes the channels. It has a bias if it has an activation."""
    options: Any = {"use_bias": bool(activation), "kernel_initializer": _start(), "name": name}
    return layers.Conv2D(filters, 1, padding="same", activation=activation, **options)(x)


def _activated(x: Any, name: str) -> Any:
    return layers.Activation("swish", name=f"{name}_activation")(normalized(x, f"{name}_bn"))


def _per_channel(value: Any) -> tuple[Any, ...]:
    return (value, 1, 1) if channel_axis() == 1 else (1, 1, value)


def _block(x: Any, name: str, window: int, filters: int, stride: int, rate: float) -> Any:
    depth = wide = x.shape.as_list()[channel_axis()]
    y = x
    if not name.startswith("block1"):
        wide *= 6
        y = _activated(_conv(y, wide, f"{name}_expand_conv"), f"{name}_expand")
    if stride == 2:
        y = padded_to_halve(y, window, f"{name}_dwconv_pad")
    options: Any = {"use_bias": False, "depthwise_initializer": _start(), "name": f"{name}_dwconv"}
    y = layers.DepthwiseConv2D(window, stride, "valid" if stride == 2 else "same", **options)(y)
    y = _activated(y, name)
    gate = layers.GlobalAveragePooling2D(name=f"{name}_se_squeeze")(y)
    gate = layers.Reshape(_per_channel(wide), name=f"{name}_se_reshape")(gate)
    gate = _conv(gate, depth // 4, f"{name}_se_reduce", "swish")
    gate = _conv(gate, wide, f"{name}_se_expand", "sigmoid")
    y = layers.multiply([y, gate], name=f"{name}_se_excite")
    y = normalized(_conv(y, filters, f"{name}_project_conv"), f"{name}_project_bn")
    if (depth, stride) != (filters, 1):
        return y
    y = layers.Dropout(rate, (None, 1, 1, 1), name=f"{name}_drop")(y) if rate else y
    return layers.add([y, x], name=f"{name}_add")


def _design(number: int, weights: Any, drop_connect_rate: float = 0.2) -> Design:
    width, depth, size, dropout = _SCALES[number]

    def body(x: Any) -> Any:
        x = layers.Normalization(channel_axis())(layers.Rescaling(1 / 255)(x))
        if weights == "imagenet":  # the file has standard deviations in place of the variances
            x = x * (np.reshape([0.229, 0.224, 0.225], _per_channel(3)) ** -0.5).tolist()
        x = padded_to_halve(x, 3, "stem_conv_pad")
        options: Any = {"use_bias": False, "kernel_initializer": _start(), "name": "stem_conv"}
        x = _activated(layers.Conv2D(in_eights(32 * width), 3, 2, **options)(x), "stem")
        blocks = [
            (f"block{stage}{chr(ord('a') + at)}", window, in_eights(n * width), 1 if at else stride)
            for stage, (window, count, n, stride) in enumerate(_STAGES, 1)
            for at in range(math.ceil(count * depth))
        ]
        for at, block in enumerate(blocks):
            x = _block(x, *block, drop_connect_rate * at / len(blocks))
        return _activated(_conv(x, in_eights(1280 * width), "top_conv"), "top")

    def top(x: Any, classes: int, activation: Any) -> Any:
        x = layers.GlobalAveragePooling2D(name="avg_pool")(x)
        x = layers.Dropout(dropout, name="top_dropout")(x)
        start = initializers.VarianceScaling(1 / 3, "fan_out", "uniform")
        return layers.Dense(classes, activation, True, start, name="predictions")(x)

    name, (bare, whole) = f"efficientnetb{number}", _SUMS[number]
    files: Any = [(f"{name}_notop.h5", bare), (f"{name}.h5", whole)]
    source = "https://storage.googleapis.com/keras-applications"
    return Design(name, body, files, size, 32, top, ("avg_pool", "avg_pool", "max_pool"), source)


(
    EfficientNetB0,
    EfficientNetB1,
    EfficientNetB2,
    EfficientNetB3,
    EfficientNetB4,
    EfficientNetB5,
    EfficientNetB6,
    EfficientNetB7,
) = (application(f"EfficientNetB{at}", functools.partial(_design, at)) for at in range(8))
