# Written by `python -m tools.stubs`.
"""VGG (Simonyan and Zisserman, 2014)."""
from numbatf._made import keras_applications as _in_keras_applications
from numbatf._made import keras_applications_vgg as _in_keras_applications_vgg
from numbatf.keras.applications.assembly import Design as Design
from numbatf.keras.applications.assembly import application as application
from numbatf.keras.applications.assembly import weight_files as weight_files
from numbatf.keras.applications.imagenet_utils import decode_predictions as decode_predictions
from numbatf.keras.applications.imagenet_utils import preprocessor as preprocessor
from typing import Any as Any
VGG16 = _in_keras_applications.VGG16
VGG19 = _in_keras_applications.VGG19
preprocess_input = _in_keras_applications_vgg.preprocess_input
