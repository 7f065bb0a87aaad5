"""tf.keras.callbacks"""

from numbatf.keras.callbacks.base import *
from numbatf.keras.callbacks.recording import *
from numbatf.keras.callbacks.steering import *
from numbatf.keras.callbacks.storing import *
