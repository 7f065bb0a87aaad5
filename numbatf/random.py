"""tf.random"""

from numbatf.ops.randoms import get_seed, set_random_seed, truncated_normal
from numbatf.ops.randoms import random_normal as normal
from numbatf.ops.randoms import random_uniform as uniform
