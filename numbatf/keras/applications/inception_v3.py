"""Inception v3 (Szegedy and others, 2015)."""

from typing import Any

from numbatf.keras import layers
from numbatf.keras.applications.assembly import (
    Design,
    application,
    channel_axis,
    normalized,
    rectified,
    weight_files,
)
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor

__all__ = ["InceptionV3", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("tf")


_ROW, _COLUMN = (1, 7), (7, 1)


def _chain(x: Any, *steps: tuple[Any, ...]) -> Any:
    """Convolutions, each as (filters, size). A third entry is the stride of one with no padding."""
    for filters, size, *stride in steps:
        step, padding = (stride[0], "valid") if stride else (1, "same")
        x = layers.Conv2D(filters, size, step, padding, use_bias=False)(x)
        x = rectified(normalized(x, None, scale=False), None)
    return x


def _pooled(x: Any, filters: int) -> Any:
    return _chain(layers.AveragePooling2D(3, 1, "same")(x), (filters, 1))


def _joined(name: str | None, *branches: Any) -> Any:
    return layers.concatenate(list(branches), channel_axis(), name=name)


def _forked(x: Any, name: str | None) -> Any:
    return _joined(name, _chain(x, (384, (1, 3))), _chain(x, (384, (3, 1))))


def _body(x: Any) -> Any:
    def halved(x: Any) -> Any:
        return layers.MaxPooling2D(3, 2)(x)

    x = halved(_chain(x, (32, 3, 2), (32, 3, 1), (64, 3)))
    x = halved(_chain(x, (80, 1, 1), (192, 3, 1)))
    for at, n in enumerate((32, 64, 64)):
        near, far = _chain(x, (64, 1)), _chain(x, (48, 1), (64, 5))
        x = _joined(f"mixed{at}", near, far, _chain(x, (64, 1), (96, 3), (96, 3)), _pooled(x, n))
    near, far = _chain(x, (384, 3, 2)), _chain(x, (64, 1), (96, 3), (96, 3, 2))
    x = _joined("mixed3", near, far, halved(x))
    for at, n in enumerate((128, 160, 160, 192), 4):
        near, far = _chain(x, (192, 1)), _chain(x, (n, 1), (n, _ROW), (192, _COLUMN))
        farther = _chain(x, (n, 1), (n, _COLUMN), (n, _ROW), (n, _COLUMN), (192, _ROW))
        x = _joined(f"mixed{at}", near, far, farther, _pooled(x, 192))
    near = _chain(x, (192, 1), (320, 3, 2))
    far = _chain(x, (192, 1), (192, _ROW), (192, _COLUMN), (192, 3, 2))
    x = _joined("mixed8", near, far, halved(x))
    for at in range(2):
        near, far = _chain(x, (320, 1)), _forked(_chain(x, (384, 1)), f"mixed9_{at}")
        farther = _forked(_chain(x, (448, 1), (384, 3)), None)
        x = _joined(f"mixed{9 + at}", near, far, farther, _pooled(x, 192))
    return x


_FILES = weight_files(
    "inception_v3",
    "inception_v3",
    "bcbd6486424b2319ff4ef7d526e38f63",
    "9a0d58056eeedaa3f26cb7ebd46da564",
)
InceptionV3 = application("InceptionV3", Design("inception_v3", _body, _FILES, 299, 75))
