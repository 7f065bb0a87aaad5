"""VGG (Simonyan and Zisserman, 2014)."""

from typing import Any

from numbatf.keras import layers
from numbatf.keras.applications.assembly import Design, application, weight_files
from numbatf.keras.applications.imagenet_utils import decode_predictions, preprocessor

__all__ = ["VGG16", "VGG19", "decode_predictions", "preprocess_input"]

preprocess_input = preprocessor("caffe")


def _top(x: Any, classes: int, activation: Any) -> Any:
    x = layers.Flatten(name="flatten")(x)
    for name in ("fc1", "fc2"):
        x = layers.Dense(4096, "relu", name=name)(x)
    return layers.Dense(classes, activation, name="predictions")(x)


def _vgg(title: str, deep: int, *sums: str) -> Any:
    def body(x: Any) -> Any:
        stages = (64, 2), (128, 2), (256, deep), (512, deep), (512, deep)
        for stage, (filters, count) in enumerate(stages, 1):
            for at in range(1, count + 1):
                name = f"block{stage}_conv{at}"
                x = layers.Conv2D(filters, 3, padding="same", activation="relu", name=name)(x)
            x = layers.MaxPooling2D(name=f"block{stage}_pool")(x)
        return x

    name = title.lower()
    return application(title, Design(name, body, weight_files(name, name, *sums), top=_top))


VGG16 = _vgg("VGG16", 3, "6d6bbae143d832006294945121d1f1fc", "64373286793e3c8b2b4e3219cbf3544b")
VGG19 = _vgg("VGG19", 4, "253f8cb515780f3b799900260a226db6", "cbe5617147190e668d6c5d5026f83318")
