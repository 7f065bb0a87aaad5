"""The image classifiers: every layer's name, settings, shape and place, and their preprocessing."""

import json
import zlib

import numpy as np

from tests.oracle.harness import eager, raised
from tests.oracle.layer_checks import plain


def outline(name, **options):
    def observed(tf):
        tf.keras.backend.reset_uids()
        model = getattr(tf.keras.applications, name)(weights=None, **options)
        sums = []
        for layer in model.get_config()["layers"][1:]:
            config = plain(layer["config"])
            config.pop("axis", None)
            sources = [source[0] for source in layer["inbound_nodes"][0]]
            sums.append(zlib.crc32(json.dumps([config, sources], sort_keys=True).encode()) % 997)
        return model.name, model.output_shape, model.count_params(), sums

    eager(name, observed)


outline("VGG16", include_top=False, pooling="max")
outline("ResNet50", input_shape=(32, 32, 1), classes=3)
outline("ResNet50V2", include_top=False)
outline("DenseNet121", include_top=False, pooling="avg")
outline("Xception", include_top=False)
outline("InceptionV3", include_top=False)
outline("EfficientNetB1", input_shape=(33, 32, 3), classes=2, drop_connect_rate=0.4)
outline("MobileNet", alpha=0.25, classes=2)
outline("MobileNetV2", input_shape=(36, 33, 3), alpha=0.35, classes=2)


@eager
def preprocessing(tf):
    nets, pixels = tf.keras.applications, np.arange(0, 216, 12).reshape(1, 3, 2, 3)
    found = [net.preprocess_input(pixels) for net in (nets.vgg19, nets.densenet, nets.xception)]
    turned = nets.resnet50.preprocess_input(pixels[0], "channels_first")
    return found, turned, nets.vgg16.preprocess_input(tf.constant(pixels, "float32"))


@eager
def refusals(tf):
    nets = tf.keras.applications
    return [
        raised(lambda: nets.VGG16(weights="no such file")),
        raised(lambda: nets.VGG16(classes=10)),
        raised(lambda: nets.ResNet50(input_shape=(64, 64, 3))),
        raised(lambda: nets.ResNet50(False, input_shape=(64, 64, 1))),
        raised(lambda: nets.Xception(False, None, input_shape=(64, 64, 3))),
        raised(lambda: nets.MobileNetV2(alpha=0.3)),
        raised(lambda: nets.vgg16.decode_predictions(np.ones((1, 10)))),
    ]
