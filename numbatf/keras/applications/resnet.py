"""Residual nets (He and others, 2015)."""

from collections.abc import Callable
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

__all__ = ["ResNet50", "ResNet101", "ResNet152", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("caffe")


EPSILON = 1.001e-5
# Takes x, the name, the filters, the stage, and the block's place among so many.
Block = Callable[[Any, str, int, int, int, int], Any]


def activated(x: Any, name: str) -> Any:
    """x after batch normalization and a ReLU."""
    return rectified(normalized(x, f"{name}_bn", epsilon=EPSILON), f"{name}_relu")


def _block(x: Any, name: str, filters: int, stage: int, at: int, count: int) -> Any:
    stride, shortcut = 2 if at == 1 and stage > 2 else 1, x
    if at == 1:
        shortcut = layers.Conv2D(4 * filters, 1, stride, name=f"{name}_0_conv")(x)
        shortcut = normalized(shortcut, f"{name}_0_bn", epsilon=EPSILON)
    x = activated(layers.Conv2D(filters, 1, stride, name=f"{name}_1_conv")(x), f"{name}_1")
    x = activated(layers.Conv2D(filters, 3, 1, "same", name=f"{name}_2_conv")(x), f"{name}_2")
    x = layers.Conv2D(4 * filters, 1, name=f"{name}_3_conv")(x)
    x = normalized(x, f"{name}_3_bn", epsilon=EPSILON)
    return rectified(layers.add([shortcut, x], name=f"{name}_add"), f"{name}_out")


def residual_net(title: str, block: Block, *sums: str) -> Any:
    """The function that makes the net of this name, such as ResNet50V2."""
    is_second = title.endswith("V2")
    middle = {"50": (4, 6), "101": (4, 23), "152": (8, 36)}[title.removesuffix("V2")[6:]]

    def body(x: Any) -> Any:
        x = layers.Conv2D(64, 7, 2, name="conv1_conv")(layers.ZeroPadding2D(3, name="conv1_pad")(x))
        x = layers.ZeroPadding2D(name="pool1_pad")(x if is_second else activated(x, "conv1"))
        x = layers.MaxPooling2D(3, 2, name="pool1_pool")(x)
        for stage, count in enumerate((3, *middle, 3), 2):
            for at in range(1, count + 1):
                x = block(x, f"conv{stage}_block{at}", 16 << stage, stage, at, count)
        return activated(x, "post") if is_second else x

    name, pools = title.lower(), ("avg_pool", "avg_pool", "max_pool")
    files = weight_files("resnet", name, *sums)
    return application(title, Design(name, body, files, pool_names=pools))


ResNet50 = residual_net(
    "ResNet50", _block, "4d473c1dd8becc155b73f8504c6f6626", "2cb95161c43110f7111970584f804107"
)
ResNet101 = residual_net(
    "ResNet101", _block, "88cf7a10940856eca736dc7b7e228a21", "f1aeb4b969a6efcfb50fad2f0c20cfc5"
)
ResNet152 = residual_net(
    "ResNet152", _block, "ee4c566cf9a93f14d82f913c2dc6dd0c", "100835be76be38e30d865e96f2aaae62"
)
