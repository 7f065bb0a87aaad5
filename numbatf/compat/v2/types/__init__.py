"""tf.types"""

from numbatf.compat.v2.types import experimental
