"""tf.config.optimizer, as TensorFlow 2 has it."""

from numbatf.version2.config import (
    get_experimental_options,
    get_jit,
    set_experimental_options,
    set_jit,
)
