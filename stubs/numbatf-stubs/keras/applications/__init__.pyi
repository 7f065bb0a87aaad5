# Written by `python -m tools.stubs`.
"""tf.keras.applications: well-known image classifiers, with ImageNet's weights if wanted."""
from numbatf._made import keras_applications as _in_keras_applications
from numbatf.keras.applications import densenet as densenet
from numbatf.keras.applications import efficientnet as efficientnet
from numbatf.keras.applications import imagenet_utils as imagenet_utils
from numbatf.keras.applications import inception_v3 as inception_v3
from numbatf.keras.applications import mobilenet as mobilenet
from numbatf.keras.applications import mobilenet_v2 as mobilenet_v2
from numbatf.keras.applications import resnet as _resnet50
from numbatf.keras.applications import resnet as resnet
from numbatf.keras.applications import resnet_v2 as resnet_v2
from numbatf.keras.applications import vgg as _vgg16
from numbatf.keras.applications import vgg as _vgg19
from numbatf.keras.applications import xception as xception
from numbatf.keras.applications.mobilenet import MobileNet as MobileNet
from numbatf.keras.applications.mobilenet_v2 import MobileNetV2 as MobileNetV2
DenseNet121 = _in_keras_applications.DenseNet121
DenseNet169 = _in_keras_applications.DenseNet169
DenseNet201 = _in_keras_applications.DenseNet201
EfficientNetB0 = _in_keras_applications.EfficientNetB0
EfficientNetB1 = _in_keras_applications.EfficientNetB1
EfficientNetB2 = _in_keras_applications.EfficientNetB2
EfficientNetB3 = _in_keras_applications.EfficientNetB3
EfficientNetB4 = _in_keras_applications.EfficientNetB4
EfficientNetB5 = _in_keras_applications.EfficientNetB5
EfficientNetB6 = _in_keras_applications.EfficientNetB6
EfficientNetB7 = _in_keras_applications.EfficientNetB7
InceptionV3 = _in_keras_applications.InceptionV3
ResNet101 = _in_keras_applications.ResNet101
ResNet101V2 = _in_keras_applications.ResNet101V2
ResNet152 = _in_keras_applications.ResNet152
ResNet152V2 = _in_keras_applications.ResNet152V2
ResNet50 = _in_keras_applications.ResNet50
ResNet50V2 = _in_keras_applications.ResNet50V2
VGG16 = _in_keras_applications.VGG16
VGG19 = _in_keras_applications.VGG19
Xception = _in_keras_applications.Xception
resnet50 = _resnet50
vgg16 = _vgg16
vgg19 = _vgg19
