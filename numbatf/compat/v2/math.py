"""tf.compat.v2.math"""

from numbatf.ops import add, divide, multiply, subtract
from numbatf.ops.version2 import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
