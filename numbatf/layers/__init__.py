"""tf.layers"""

from numbatf.layers import experimental
from numbatf.layers.base import *
from numbatf.layers.functions import *
from numbatf.layers.scoped import *
