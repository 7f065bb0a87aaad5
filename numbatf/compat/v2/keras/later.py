"""The names at the top of tf.compat.v2.keras."""

from numbatf.keras.later import *
