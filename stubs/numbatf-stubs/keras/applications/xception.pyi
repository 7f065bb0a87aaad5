# Written by `python -m tools.stubs`.
"""Xception (Chollet, 2016)."""
from numbatf._made import keras_applications as _in_keras_applications
from numbatf._made import keras_applications_xception as _in_keras_applications_xception
from numbatf.keras.applications.assembly import Design as Design
from numbatf.keras.applications.assembly import application as application
from numbatf.keras.applications.assembly import normalized as normalized
from numbatf.keras.applications.assembly import rectified as rectified
from numbatf.keras.applications.assembly import weight_files as weight_files
from numbatf.keras.applications.imagenet_utils import decode_predictions as decode_predictions
from numbatf.keras.applications.imagenet_utils import preprocessor as preprocessor
from typing import Any as Any
Xception = _in_keras_applications.Xception
preprocess_input = _in_keras_applications_xception.preprocess_input
