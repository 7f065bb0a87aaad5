"""MobileNet (Howard and others, 2017)."""

from typing import Any

from numbatf.graph.shapes import TensorShape
from numbatf.keras import layers
from numbatf.keras.applications.assembly import Design, assembled, image_size, normalized
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor

__all__ = ["MobileNet", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("tf")


_WIDTHS = {0.25: "2_5", 0.5: "5_0", 0.75: "7_5", 1.0: "1_0"}


def trained_size(given: dict[str, Any], sizes: tuple[int, ...]) -> tuple[int, Any]:
    """The one of the `sizes` that the input has, or else 224, and the size in the model's name."""
    shape = given["input_shape"] or getattr(given["input_tensor"], "shape", None)
    height, width = (None, None) if shape is None else image_size(TensorShape(shape).as_list())
    size = height if height == width and height in sizes else 224
    if given["weights"] == "imagenet" or (given["include_top"] and not given["input_shape"]):
        return size, size
    return size, height if given["input_shape"] else None


def _activated(x: Any, name: str) -> Any:
    return layers.ReLU(6.0, name=f"{name}_relu")(normalized(x, f"{name}_bn"))


def MobileNet(
    input_shape: Any = None,
    alpha: float = 1.0,
    depth_multiplier: int = 1,
    dropout: float = 0.001,
    include_top: bool = True,
    weights: Any = "imagenet",
    input_tensor: Any = None,
    pooling: str | None = None,
    classes: int = 1000,
    classifier_activation: Any = "softmax",
) -> Any:
    """The model, whose layers are `alpha` times as wide as usual."""
    given = locals()
    if weights == "imagenet" and (alpha not in _WIDTHS or depth_multiplier != 1):
        raise ValueError(f"ImageNet's weights need depth_multiplier 1 and alpha in {[*_WIDTHS]}")

    def conv(x: Any, filters: int, size: int, stride: int, name: str) -> Any:
        x = layers.Conv2D(int(filters * alpha), size, stride, "same", use_bias=False, name=name)(x)
        return _activated(x, name)

    def body(x: Any) -> Any:
        x = conv(x, 32, 3, 2, "conv1")
        for at, filters in enumerate((64, 128, 128, 256, 256, *[512] * 6, 1024, 1024), 1):
            layout, name = (1, "same"), f"conv_dw_{at}"
            if at in (2, 4, 6, 12):
                x = layers.ZeroPadding2D(((0, 1), (0, 1)), name=f"conv_pad_{at}")(x)
                layout = 2, "valid"
            x = layers.DepthwiseConv2D(3, *layout, depth_multiplier, use_bias=False, name=name)(x)
            x = conv(_activated(x, name), filters, 1, 1, f"conv_pw_{at}")
        return x

    def top(x: Any, classes: int, activation: Any) -> Any:
        x = layers.Dropout(dropout, name="dropout")(layers.GlobalAveragePooling2D(keepdims=True)(x))
        x = layers.Conv2D(classes, 1, padding="same", name="conv_preds")(x)
        x = layers.Reshape((classes,), name="reshape_2")(x)
        return layers.Activation(activation, name="predictions")(x)

    size, shown = trained_size(given, (128, 160, 192, 224))
    stem = f"mobilenet/mobilenet_{_WIDTHS.get(alpha)}_{size}_tf"
    files: Any = [(f"{stem}_no_top.h5", None), (f"{stem}.h5", None)]
    return assembled(Design(f"mobilenet_{alpha:.2f}_{shown}", body, files, size, top=top), given)
