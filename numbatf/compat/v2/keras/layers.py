"""tf.compat.v2.keras.layers: TensorFlow 2's gated layers, whichever behaviour is in force."""

import functools as _functools
import sys as _sys

from numbatf.keras import layers as _layers
from numbatf.keras.layers import __dir__
from numbatf.keras.layers.cells import GRUCell, LSTMCell
from numbatf.keras.layers.recurrent import GRU, LSTM
from numbatf.lazy import Alias as _Alias

__getattr__ = _functools.partial(getattr, _layers)
__path__: list[str] = []
_sys.meta_path.insert(0, _Alias(f"{__name__}.experimental", f"{_layers.__name__}.experimental"))
