"""The names of tf.keras.preprocessing that load on first use."""

from numbatf.keras.utils.sources import *
