"""tf.keras.mixed_precision."""

from numbatf.keras.engine.policies import *
