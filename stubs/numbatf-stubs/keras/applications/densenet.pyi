# Written by `python -m tools.stubs`.
"""Densely connected nets (Huang and others, 2016)."""
from builtins import float as _type_float
from numbatf._made import keras_applications as _in_keras_applications
from numbatf._made import keras_applications_densenet as _in_keras_applications_densenet
from numbatf.keras.applications.assembly import Design as Design
from numbatf.keras.applications.assembly import application as application
from numbatf.keras.applications.assembly import channel_axis as channel_axis
from numbatf.keras.applications.assembly import normalized as normalized
from numbatf.keras.applications.assembly import rectified as rectified
from numbatf.keras.applications.assembly import weight_files as weight_files
from numbatf.keras.applications.imagenet_utils import decode_predictions as decode_predictions
from numbatf.keras.applications.imagenet_utils import preprocessor as preprocessor
from numbatf.keras.applications.resnet import activated as activated
from typing import Any as Any
DenseNet121 = _in_keras_applications.DenseNet121
DenseNet169 = _in_keras_applications.DenseNet169
DenseNet201 = _in_keras_applications.DenseNet201
EPSILON: _type_float
preprocess_input = _in_keras_applications_densenet.preprocess_input
