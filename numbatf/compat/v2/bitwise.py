"""tf.bitwise, as TensorFlow 2 has it."""

from numbatf.version2.elementwise import (
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    invert,
    left_shift,
    right_shift,
)
