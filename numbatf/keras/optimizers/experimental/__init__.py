"""tf.keras.optimizers.experimental: where today's optimizers were before Keras 2.11."""

from numbatf.keras.optimizers.adams import *
from numbatf.keras.optimizers.base import Optimizer
from numbatf.keras.optimizers.classic import *
