"""tf.flags"""

from absl.flags import *

from numbatf.support.command_line import (
    FLAGS,
    DEFINE_bool,
    DEFINE_boolean,
    DEFINE_float,
    DEFINE_integer,
    DEFINE_string,
)
