# Written by `python -m tools.stubs`.
"""tf.sysconfig, as TensorFlow 2 has it."""
from numbatf.version2.testing import get_build_info as get_build_info
