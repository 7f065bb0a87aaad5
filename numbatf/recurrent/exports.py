"""The recurrent names of tf.nn."""

from numbatf.recurrent.looped import bidirectional_dynamic_rnn, dynamic_rnn, raw_rnn
from numbatf.recurrent.unrolled import static_bidirectional_rnn, static_rnn, static_state_saving_rnn

# Their names before TensorFlow 1.0.
rnn, bidirectional_rnn = static_rnn, static_bidirectional_rnn

__all__ = [
    "bidirectional_dynamic_rnn",
    "bidirectional_rnn",
    "dynamic_rnn",
    "raw_rnn",
    "rnn",
    "static_bidirectional_rnn",
    "static_rnn",
    "static_state_saving_rnn",
]
