"""tf.keras.layers.experimental.preprocessing: the layers that prepare raw data."""

from numbatf.keras.layers.preprocessing.adapting import *
from numbatf.keras.layers.preprocessing.augmenting import *
from numbatf.keras.layers.preprocessing.categories import *
from numbatf.keras.layers.preprocessing.images import *
from numbatf.keras.layers.preprocessing.lookups import *
from numbatf.keras.layers.preprocessing.text import *
