"""tf.summary.experimental, as TensorFlow 2 has it."""

from numbatf.summary.streams import get_step, set_step, summary_scope, write_raw_pb
