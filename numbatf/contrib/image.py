"""tf.contrib.image"""

from numbatf.ops.pictures.warps import *
