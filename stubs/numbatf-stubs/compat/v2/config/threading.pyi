# Written by `python -m tools.stubs`.
"""tf.config.threading, as TensorFlow 2 has it."""
from numbatf.version2.config import get_inter_op_parallelism_threads as get_inter_op_parallelism_threads
from numbatf.version2.config import get_intra_op_parallelism_threads as get_intra_op_parallelism_threads
from numbatf.version2.config import set_inter_op_parallelism_threads as set_inter_op_parallelism_threads
from numbatf.version2.config import set_intra_op_parallelism_threads as set_intra_op_parallelism_threads
