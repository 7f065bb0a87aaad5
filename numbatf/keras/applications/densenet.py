"""Densely connected nets (Huang and others, 2016)."""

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
from numbatf.keras.applications.resnet import EPSILON, activated

__all__ = ["DenseNet121", "DenseNet169", "DenseNet201", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("torch")


def _conv(x: Any, filters: int, size: int, name: str) -> Any:
    padding = "same" if size > 1 else "valid"
    return layers.Conv2D(filters, size, 1, padding, use_bias=False, name=f"{name}_conv")(x)


def _dense_net(title: str, counts: tuple[int, ...], *sums: str) -> Any:
    def body(x: Any) -> Any:
        x = layers.Conv2D(64, 7, 2, use_bias=False, name="conv1/conv")(layers.ZeroPadding2D(3)(x))
        x = rectified(normalized(x, "conv1/bn", epsilon=EPSILON), "conv1/relu")
        x = layers.MaxPooling2D(3, 2, name="pool1")(layers.ZeroPadding2D()(x))
        for stage, count in enumerate(counts, 2):
            for name in (f"conv{stage}_block{at + 1}" for at in range(count)):
                y = _conv(activated(x, f"{name}_0"), 128, 1, f"{name}_1")
                y = _conv(activated(y, f"{name}_1"), 32, 3, f"{name}_2")
                x = layers.concatenate([x, y], channel_axis(), name=f"{name}_concat")
            if stage < 5:
                name, depth = f"pool{stage}", x.shape.as_list()[channel_axis()]
                x = _conv(activated(x, name), depth // 2, 1, name)
                x = layers.AveragePooling2D(name=f"{name}_pool")(x)
        return rectified(normalized(x, "bn", epsilon=EPSILON), "relu")

    name, pools = title.lower(), ("avg_pool", "avg_pool", "max_pool")
    files = weight_files("densenet", name, *sums)
    return application(title, Design(name, body, files, pool_names=pools))


DenseNet121 = _dense_net(
    "DenseNet121",
    (6, 12, 24, 16),
    "30ee3e1110167f948a6b9946edeeb738",
    "9d60b8095a5708f2dcce2bca79d332c7",
)
DenseNet169 = _dense_net(
    "DenseNet169",
    (6, 12, 32, 32),
    "b8c4d4c20dd625c148057b9ff1c1176b",
    "d699b8f76981ab1b30698df4c175e90b",
)
DenseNet201 = _dense_net(
    "DenseNet201",
    (6, 12, 48, 32),
    "c13680b51ded0fb44dff2d8f86ac8bb1",
    "1ceb130c1ea1b78c3bf6114dbdfd8807",
)
