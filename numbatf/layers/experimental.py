"""tf.layers.experimental"""

from numbatf.layers.base import keras_style_scope, set_keras_style

__all__ = ["keras_style_scope", "set_keras_style"]
