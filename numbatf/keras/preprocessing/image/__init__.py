"""tf.keras.preprocessing.image"""

from numbatf.keras.preprocessing.image.flows import *
from numbatf.keras.preprocessing.image.generator import *
from numbatf.keras.preprocessing.image.transforms import *
from numbatf.keras.utils.images import *
from numbatf.keras.utils.sources import smart_resize
