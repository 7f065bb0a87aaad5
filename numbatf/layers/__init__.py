"""tf.layers"""

from numbatf.layers.base import *
from numbatf.layers.scoped import *
