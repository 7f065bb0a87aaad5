"""TensorFlow 2's summary writers. Its dashboards' layouts need TensorBoard, so tests have those."""

import glob

from tests.oracle.folders import in_folder
from tests.oracle.harness import eager, raised


def events(tf, folder):
    """The step, the tag and the value of each summary in a folder's one file."""
    (path,) = glob.glob(folder + "/events.out.tfevents.*.v2")
    return [
        (event.step, value.tag, tf.make_ndarray(value.tensor))
        for event in tf.compat.v1.train.summary_iterator(path)
        for value in event.summary.value
    ]


@eager
@in_folder
def writing(tf):
    summary, writer = tf.summary, tf.summary.create_file_writer("logs")
    written = [summary.write("lost", 1, 0), summary.should_record_summaries()]
    with summary.create_noop_writer().as_default():
        written.append(summary.write("dropped", 1, 0))
    with writer.as_default(step=7):
        written += [summary.write("a", [1.0, 2]), summary.write("b", lambda: tf.constant("x"), 3)]
        with summary.record_if(False):
            written.append(summary.write("skipped", 1))
        with tf.name_scope("outer"), summary.experimental.summary_scope("my tag!") as (tag, _):
            summary.write(tag, True)
    with writer.as_default():
        written.append(raised(lambda: summary.write("no step", 1)))
    writer.close()
    return written, events(tf, "logs"), raised(writer.set_as_default)


@eager
@in_folder
def writing_in_a_function(tf):
    writer, step = tf.summary.create_file_writer("logs"), tf.Variable(0, dtype=tf.int64)

    @tf.function
    def train(x):
        with writer.as_default(step), tf.summary.record_if(lambda: tf.equal(step % 2, 0)):
            tf.summary.write("x", x * 2)
        step.assign_add(1)

    for value in range(5):
        train(tf.constant(value))
    writer.flush()
    return events(tf, "logs")
