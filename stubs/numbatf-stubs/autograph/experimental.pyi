# Written by `python -m tools.stubs`.
"""tf.autograph.experimental"""
from numbatf.eager.autograph.calls import do_not_convert as do_not_convert
from numbatf.eager.autograph.calls import set_loop_options as set_loop_options
