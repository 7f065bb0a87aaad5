"""tf.compat.v2.random"""

from numbatf.random import categorical, gamma, normal, shuffle, truncated_normal, uniform
