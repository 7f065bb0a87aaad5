# Written by `python -m tools.stubs`.
"""tf.bitwise, as TensorFlow 2 has it."""
from numbatf._made import compat_v2_bitwise as _in_compat_v2_bitwise
bitwise_and = _in_compat_v2_bitwise.bitwise_and
bitwise_or = _in_compat_v2_bitwise.bitwise_or
bitwise_xor = _in_compat_v2_bitwise.bitwise_xor
invert = _in_compat_v2_bitwise.invert
left_shift = _in_compat_v2_bitwise.left_shift
right_shift = _in_compat_v2_bitwise.right_shift
