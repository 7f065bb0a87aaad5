# Written by `python -m tools.stubs`.
"""tf.app"""
from numbatf import flags as flags
from numbatf.support.command_line import run as run
