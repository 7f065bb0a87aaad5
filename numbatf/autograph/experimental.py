"""tf.autograph.experimental"""

from numbatf.eager.autograph import do_not_convert as do_not_convert
from numbatf.eager.autograph import set_loop_options as set_loop_options
