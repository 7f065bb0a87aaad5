"""tf.losses"""

from numbatf.ops.neural.objectives import *
