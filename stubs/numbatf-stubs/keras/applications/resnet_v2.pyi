# Written by `python -m tools.stubs`.
"""Residual nets that activate before they convolve (He and others, 2016)."""
from numbatf._made import keras_applications as _in_keras_applications
from numbatf._made import keras_applications_resnet_v2 as _in_keras_applications_resnet_v2
from numbatf.keras.applications.imagenet_utils import decode_predictions as decode_predictions
from numbatf.keras.applications.imagenet_utils import preprocessor as preprocessor
from numbatf.keras.applications.resnet import activated as activated
from numbatf.keras.applications.resnet import residual_net as residual_net
from typing import Any as Any
ResNet101V2 = _in_keras_applications.ResNet101V2
ResNet152V2 = _in_keras_applications.ResNet152V2
ResNet50V2 = _in_keras_applications.ResNet50V2
preprocess_input = _in_keras_applications_resnet_v2.preprocess_input
