"""tf.compat"""

from numbatf.compat import v1
