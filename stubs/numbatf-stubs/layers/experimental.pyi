# Written by `python -m tools.stubs`.
"""tf.layers.experimental"""
from numbatf.layers.base import keras_style_scope as keras_style_scope
from numbatf.layers.base import set_keras_style as set_keras_style
