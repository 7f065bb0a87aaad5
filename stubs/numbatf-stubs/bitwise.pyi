# Written by `python -m tools.stubs`.
"""tf.bitwise"""
from numbatf.ops.maths.bits import bitwise_and as bitwise_and
from numbatf.ops.maths.bits import bitwise_or as bitwise_or
from numbatf.ops.maths.bits import bitwise_xor as bitwise_xor
from numbatf.ops.maths.bits import invert as invert
from numbatf.ops.maths.bits import left_shift as left_shift
from numbatf.ops.maths.bits import right_shift as right_shift
