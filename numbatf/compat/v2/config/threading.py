"""tf.config.threading, as TensorFlow 2 has it."""

from numbatf.version2.config import (
    get_inter_op_parallelism_threads,
    get_intra_op_parallelism_threads,
    set_inter_op_parallelism_threads,
    set_intra_op_parallelism_threads,
)
