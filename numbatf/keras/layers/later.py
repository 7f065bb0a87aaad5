"""The layers that load on first use."""

from numbatf.keras.layers.cudnn import *
from numbatf.keras.layers.features import *
from numbatf.keras.layers.preprocessing import *
