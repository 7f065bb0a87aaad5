# Written by `python -m tools.stubs`.
"""tf.keras.layers.experimental"""
from numbatf.keras.layers import preprocessing as preprocessing
from numbatf.keras.layers.core import EinsumDense as EinsumDense
from numbatf.keras.layers.normalization import SyncBatchNormalization as SyncBatchNormalization
