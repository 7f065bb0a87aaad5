"""tf.keras.layers.experimental"""

from numbatf.keras.layers.core import EinsumDense
from numbatf.keras.layers.normalization import SyncBatchNormalization
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__, preprocessing="numbatf.keras.layers.preprocessing")
