"""MobileNetV2 (Sandler and others, 2018)."""

from typing import Any

from numbatf.keras import layers
from numbatf.keras.applications.assembly import (
    Design,
    assembled,
    channel_axis,
    in_eights,
    normalized,
    padded_to_halve,
)
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor
from numbatf.keras.applications.mobilenet import trained_size

__all__ = ["MobileNetV2", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("tf")


_WIDTHS = (0.35, 0.5, 0.75, 1.0, 1.3, 1.4)
# Each stage's filters, blocks and first stride.
_STAGES = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)


def _activated(x: Any, first: str, second: str) -> Any:
    return layers.ReLU(6.0, name=second)(normalized(x, first, momentum=0.999))


def _block(x: Any, number: int, filters: int, stride: int) -> Any:
    name, depth = (
        f"block_{number}" if number else "expanded_conv",
        x.shape.as_list()[channel_axis()],
    )
    y = x
    if number:
        y = layers.Conv2D(6 * depth, 1, 1, "same", use_bias=False, name=f"{name}_expand")(y)
        y = _activated(y, f"{name}_expand_BN", f"{name}_expand_relu")
    if stride == 2:
        y = padded_to_halve(y, 3, f"{name}_pad")
    padding = "valid" if stride == 2 else "same"
    y = layers.DepthwiseConv2D(3, stride, padding, use_bias=False, name=f"{name}_depthwise")(y)
    y = _activated(y, f"{name}_depthwise_BN", f"{name}_depthwise_relu")
    y = layers.Conv2D(filters, 1, 1, "same", use_bias=False, name=f"{name}_project")(y)
    y = normalized(y, f"{name}_project_BN", momentum=0.999)
    return layers.add([x, y], name=f"{name}_add") if (depth, stride) == (filters, 1) else y


def MobileNetV2(
    input_shape: Any = None,
    alpha: float = 1.0,
    include_top: bool = True,
    weights: Any = "imagenet",
    input_tensor: Any = None,
    pooling: str | None = None,
    classes: int = 1000,
    classifier_activation: Any = "softmax",
) -> Any:
    """The model, whose layers are `alpha` times as wide as usual."""
    given = locals()
    if weights == "imagenet" and alpha not in _WIDTHS:
        raise ValueError(f"ImageNet's weights need an alpha in {_WIDTHS}, not {alpha}")

    def body(x: Any) -> Any:
        x = layers.Conv2D(in_eights(32 * alpha), 3, 2, "same", use_bias=False, name="Conv1")(x)
        x = _activated(x, "bn_Conv1", "Conv1_relu")
        blocks = [(n, 1 if at else stride) for n, count, stride in _STAGES for at in range(count)]
        for number, (filters, stride) in enumerate(blocks):
            x = _block(x, number, in_eights(int(filters * alpha)), stride)
        x = layers.Conv2D(in_eights(1280 * max(alpha, 1)), 1, use_bias=False, name="Conv_1")(x)
        return _activated(x, "Conv_1_bn", "out_relu")

    size, shown = trained_size(given, (96, 128, 160, 192, 224))
    stem = f"mobilenet_v2/mobilenet_v2_weights_tf_dim_ordering_tf_kernels_{float(alpha)}_{size}"
    files: Any = [(f"{stem}_no_top.h5", None), (f"{stem}.h5", None)]
    name = f"mobilenetv2_{alpha:.2f}_{shown}"
    return assembled(Design(name, body, files, size, pool_names=(None,) * 3), given)
