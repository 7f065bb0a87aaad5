# Written by `python -m tools.stubs`.
"""tf.config.optimizer, as TensorFlow 2 has it."""
from numbatf.version2.config import get_experimental_options as get_experimental_options
from numbatf.version2.config import get_jit as get_jit
from numbatf.version2.config import set_experimental_options as set_experimental_options
from numbatf.version2.config import set_jit as set_jit
