# Written by `python -m tools.stubs`.
"""tf.flags"""
from absl.flags import *
from numbatf._made import flags as _in_flags
DEFINE_bool = _in_flags.DEFINE_bool
DEFINE_boolean = _in_flags.DEFINE_bool
DEFINE_float = _in_flags.DEFINE_float
DEFINE_integer = _in_flags.DEFINE_integer
DEFINE_string = _in_flags.DEFINE_string
FLAGS = _in_flags.FLAGS
