"""tf.keras.applications: well-known image classifiers, with ImageNet's weights if wanted."""

from numbatf.keras.applications.densenet import DenseNet121, DenseNet169, DenseNet201
from numbatf.keras.applications.efficientnet import (
    EfficientNetB0,
    EfficientNetB1,
    EfficientNetB2,
    EfficientNetB3,
    EfficientNetB4,
    EfficientNetB5,
    EfficientNetB6,
    EfficientNetB7,
)
from numbatf.keras.applications.inception_v3 import InceptionV3
from numbatf.keras.applications.mobilenet import MobileNet
from numbatf.keras.applications.mobilenet_v2 import MobileNetV2
from numbatf.keras.applications.resnet import ResNet50, ResNet101, ResNet152
from numbatf.keras.applications.resnet_v2 import ResNet50V2, ResNet101V2, ResNet152V2
from numbatf.keras.applications.vgg import VGG16, VGG19
from numbatf.keras.applications.xception import Xception
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(
    __name__, resnet50=f"{__name__}.resnet", vgg16=f"{__name__}.vgg", vgg19=f"{__name__}.vgg"
)
