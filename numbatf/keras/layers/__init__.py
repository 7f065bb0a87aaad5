"""tf.keras.layers"""

from numbatf.keras.engine.families import LAYERS as _LAYERS
from numbatf.keras.engine.inputs import *
from numbatf.keras.engine.layer import InputSpec, Layer
from numbatf.keras.layers.activation import *
from numbatf.keras.layers.attention import *
from numbatf.keras.layers.bidirectional import *
from numbatf.keras.layers.cells import *
from numbatf.keras.layers.conv_lstm import *
from numbatf.keras.layers.convolutional import *
from numbatf.keras.layers.core import *
from numbatf.keras.layers.lambdas import *
from numbatf.keras.layers.merging import *
from numbatf.keras.layers.noise import *
from numbatf.keras.layers.normalization import *
from numbatf.keras.layers.pooling import *
from numbatf.keras.layers.recurrent import *
from numbatf.keras.layers.reshaping import *
from numbatf.keras.layers.rnn import *
from numbatf.keras.layers.versions import versioned as _versioned
from numbatf.keras.layers.wrappers import *
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _versioned(*_attach(__name__))
serialize, deserialize = _LAYERS.serialize, _LAYERS.deserialize
