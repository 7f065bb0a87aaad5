"""tf.keras.backend"""

from numbatf.keras.activations import (
    elu,
    hard_sigmoid,
    relu,
    sigmoid,
    softmax,
    softplus,
    softsign,
    tanh,
)
from numbatf.keras.backend.arrays import *
from numbatf.keras.backend.maths import *
from numbatf.keras.backend.nets import *
from numbatf.keras.backend.sequences import *
from numbatf.keras.backend.values import *
from numbatf.keras.defaults import (
    epsilon,
    floatx,
    image_data_format,
    set_epsilon,
    set_floatx,
    set_image_data_format,
)
from numbatf.keras.engine.state import *
from numbatf.keras.losses.crossentropy import (
    binary_crossentropy,
    binary_focal_crossentropy,
    categorical_crossentropy,
    categorical_focal_crossentropy,
    sparse_categorical_crossentropy,
)
