# Written by `python -m tools.stubs`.
"""tf.types"""
from numbatf.compat.v2.types import experimental as experimental
