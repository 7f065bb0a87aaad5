"""tf.bitwise"""

from numbatf.ops.maths.bits import (
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    invert,
    left_shift,
    right_shift,
)
