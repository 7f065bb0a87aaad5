# Written by `python -m tools.stubs`.
"""tf.summary.experimental, as TensorFlow 2 has it."""
from numbatf.summary.streams import get_step as get_step
from numbatf.summary.streams import set_step as set_step
from numbatf.summary.streams import summary_scope as summary_scope
from numbatf.summary.streams import write_raw_pb as write_raw_pb
