"""Residual nets that activate before they convolve (He and others, 2016)."""

from typing import Any

from numbatf.keras import layers
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor
from numbatf.keras.applications.resnet import activated, residual_net

__all__ = ["ResNet50V2", "ResNet101V2", "ResNet152V2", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("tf")


def _block(x: Any, name: str, filters: int, stage: int, at: int, count: int) -> Any:
    stride, y = 2 if at == count and stage < 5 else 1, activated(x, f"{name}_preact")
    if at == 1:
        x = layers.Conv2D(4 * filters, 1, name=f"{name}_0_conv")(y)
    elif stride > 1:
        x = layers.MaxPooling2D(1, stride)(x)
    y = activated(layers.Conv2D(filters, 1, use_bias=False, name=f"{name}_1_conv")(y), f"{name}_1")
    y = layers.ZeroPadding2D(name=f"{name}_2_pad")(y)
    y = layers.Conv2D(filters, 3, stride, use_bias=False, name=f"{name}_2_conv")(y)
    y = layers.Conv2D(4 * filters, 1, name=f"{name}_3_conv")(activated(y, f"{name}_2"))
    return layers.add([x, y], name=f"{name}_out")


ResNet50V2 = residual_net(
    "ResNet50V2", _block, "fac2f116257151a9d068a22e544a4917", "3ef43a0b657b3be2300d5770ece849e0"
)
ResNet101V2 = residual_net(
    "ResNet101V2", _block, "c0ed64b8031c3730f411d2eb4eea35b5", "6343647c601c52e1368623803854d971"
)
ResNet152V2 = residual_net(
    "ResNet152V2", _block, "ed17cf2e0169df9d443503ef94b23b33", "a49b44d1979771252814e80f8ec446f9"
)
