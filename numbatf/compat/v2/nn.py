"""tf.compat.v2.nn"""

from numbatf.ops import relu, softmax
