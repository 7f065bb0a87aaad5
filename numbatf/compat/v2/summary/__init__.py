"""tf.summary, as TensorFlow 2 has it."""

from numbatf.compat.v2.summary import experimental
from numbatf.summary.plugins import (
    audio,
    histogram,
    image,
    scalar,
    text,
    trace_export,
    trace_off,
    trace_on,
)
from numbatf.summary.streams import (
    SummaryWriter,
    create_file_writer,
    create_noop_writer,
    flush,
    graph,
    record_if,
    should_record_summaries,
    write,
)
