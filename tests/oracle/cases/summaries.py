"""Summaries, byte for byte where the format leaves no choice, and event files."""

import glob
import struct
import tempfile
import warnings
import zlib

import numpy as np

from tests.oracle.harness import INF, NAN, case, f32, fails, floats, ints, program, raised, strings

EDGES = [0.0, -0.0, 1e-12, -1e-12, 1.1e-12, 1e-13, 1e-45, 1, -1, 1e20, -3e38]

case("scalar", lambda tf, x: tf.summary.scalar("loss", x), floats())
case(
    "integer scalar", lambda tf, x: tf.summary.scalar("/w:0 a", x, family="f"), ints(dtype="int64")
)
case("huge scalar", lambda tf, x: tf.summary.scalar("x", x), np.float64(1e300))
case("zero scalar", lambda tf, x: tf.summary.scalar("x", x), np.float16(0))
case("scalar of a vector", lambda tf, x: tf.summary.scalar("x", x), floats(2))
case("scalar of a bool", lambda tf, x: tf.summary.scalar("x", x), True)
case("histogram", lambda tf, x: tf.summary.histogram("w", x), floats(20, 10))
case("histogram of integers", lambda tf, x: tf.summary.histogram("w", x), ints(30))
case("histogram of edges", lambda tf, x: tf.summary.histogram("w", x), f32(EDGES))
case("histogram of wide edges", lambda tf, x: tf.summary.histogram("w", x), np.array(EDGES))
case("histogram of nothing", lambda tf, x: tf.summary.histogram("w", x), floats(0, 2))
case("histogram of nan", lambda tf, x: tf.summary.histogram("w", x), f32([1, NAN]))
case("histogram of infinity", lambda tf, x: tf.summary.histogram("w", x), f32([1, -INF]))
case("audio", lambda tf, x: tf.summary.audio("a", x, 8000, 2), floats(3, 20, 2))
case("one clip", lambda tf, x: tf.summary.audio("a", x / 65536, 0.7, 1), f32([[1, -1, 3, 5]]))
case("audio of a vector", lambda tf, x: tf.summary.audio("a", x, 8000), floats(3))
case("audio at no rate", lambda tf, x: tf.summary.audio("a", x, 0), floats(1, 3))
case("text", lambda tf, x: tf.summary.text("t", x), strings([[b"caf\xc3\xa9", b""]]))
case("text of numbers", lambda tf, x: tf.summary.text("t", x), floats(2))
case("tensor", lambda tf, x: tf.summary.tensor_summary("t", x, "why", display_name="T"), floats(2))
case("plain tensor", lambda tf, x: tf.summary.tensor_summary("t", x), ints())
case("image of two channels", lambda tf, x: tf.summary.image("i", x), floats(1, 2, 2, 2))
case("image with no batch", lambda tf, x: tf.summary.image("i", x), floats(2, 2, 3))
case("image of integers", lambda tf, x: tf.summary.image("i", x), ints(1, 2, 2, 3))
case("no images", lambda tf, x: tf.summary.image("i", x, 0), floats(1, 2, 2, 3))
case("merge", lambda tf, x: tf.summary.merge([tf.summary.scalar("a", x) for _ in "12"]), floats())
case("merge twice", lambda tf, x: tf.summary.merge([tf.summary.scalar("a", x)] * 2), floats())
case("merge of text", lambda tf, x: tf.summary.merge([x], name="m"), strings(b"hello"))
fails("merge of nothing", lambda tf: tf.summary.merge([]))
fails("no description", lambda tf: tf.summary.get_summary_description(tf.NodeDef(op="Add")))


def pixels(png):
    """The rows of a PNG, whose bytes depend on the encoder. TensorFlow's Python lacks Pillow."""
    width, _, _, kind = struct.unpack(">IIBB", png[16:26])
    depth, data, at = {0: 1, 2: 3, 6: 4}[kind], b"", 8
    while at < len(png):
        (length,) = struct.unpack(">I", png[at : at + 4])
        data += png[at + 8 : at + 8 + length] * (png[at + 4 : at + 8] == b"IDAT")
        at += length + 12
    rows = [[0] * (width + 1) * depth]
    for how, *line in np.frombuffer(zlib.decompress(data), "u1").reshape(-1, width * depth + 1):
        row = [0] * depth
        for at, byte in enumerate(line):
            a, b, c = row[at], rows[-1][at + depth], rows[-1][at]
            nearest = min((a, b, c), key=lambda x, guess=a + b - c: abs(guess - x))
            row.append((int(byte) + [0, a, b, (a + b) // 2, nearest][how]) % 256)
        rows.append(row)
    return [row[depth:] for row in rows[1:]]


@program
def images(tf):
    x = np.random.RandomState(0).uniform(-1, 3, (2, 3, 4, 4)).astype("float32")
    spoilt = abs(x[..., :3])
    spoilt[0, 0, 0], spoilt[1] = [NAN, 99, -99], 0
    for name, batch in enumerate([x, spoilt, x[..., :1].astype("float64"), abs(x).astype("u1")]):
        tf.summary.image(f"i{name}", tf.constant(batch), name + 1)
    tf.summary.image("array", abs(x).astype("u1"), 1)
    with tf.Session() as session:
        values = tf.Summary.FromString(session.run(tf.summary.merge_all())).value
    found = [(value.tag, value.image) for value in values]
    return [(t, i.height, i.width, i.colorspace, pixels(i.encoded_image_string)) for t, i in found]


@program
def scopes_and_collections(tf):
    before = tf.summary.merge_all(), tf.summary.all_v2_summary_ops()
    with tf.name_scope("outer"):
        made = [tf.summary.scalar("a", 1, family="f"), tf.summary.scalar("a", 2, ["mine"])]
        made += [tf.summary.histogram("/weights", [1.0]), tf.summary.scalar("a", 3, [])]
    made += [tf.summary.scalar("b", 4), tf.summary.merge_all(), tf.summary.merge_all("mine")]
    made += [tf.summary.merge_all(scope="outer", name="all of:it")]
    node = tf.NodeDef(op="TensorSummary")
    node.attr["description"].s = b'{"typeHint": "scalar"}'
    hint = tf.summary.get_summary_description(node).type_hint
    with tf.Session() as session:
        return before, [summary.name for summary in made], session.run(made), hint


@program
def older_forms(tf):
    old = tf.contrib.deprecated
    with tf.name_scope("ignored"):
        old.scalar_summary(["a b", "c"], tf.constant([1.0, 2.0]))
        old.histogram_summary(tf.constant("w:0"), tf.constant([1.0, 2.0]))
        old.audio_summary("sound", tf.zeros([1, 2]), 100)
        image = old.merge_summary([old.image_summary("i", tf.zeros([2, 1, 1, 1]), 1, [])])
    with tf.Session() as session:
        tags = [value.tag for value in tf.Summary.FromString(session.run(image)).value]
        return session.run(old.merge_all_summaries()), tags


def events(tf, folder):
    (path,) = glob.glob(folder + "/events.out.tfevents.*.log")
    found = []
    for event in tf.train.summary_iterator(path):
        kind, is_timed, event.wall_time = event.WhichOneof("what"), event.wall_time > 1e9, 0
        if kind == "graph_def":
            found.append([node.name for node in tf.GraphDef.FromString(event.graph_def).node])
        elif kind != "meta_graph_def":
            found.append([is_timed, event.SerializeToString()])
    return found


@program
def an_event_file(tf):
    x = tf.placeholder(tf.float32, [], "x")
    tf.summary.scalar("loss", x), tf.summary.text("note", tf.constant("hi"))
    merged = tf.summary.merge_all()
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        folder += "/new/run"
        with tf.summary.FileWriter(folder, session.graph, filename_suffix=".log") as writer:
            for step in 0, np.int64(7):
                writer.add_summary(session.run(merged, {x: step}), step)
            writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="own", simple_value=2)]), 2.5)
            writer.add_session_log(tf.SessionLog(status=tf.SessionLog.START), 3)
            writer.add_run_metadata(tf.RunMetadata(), "step1", 1)
            writer.add_event(tf.Event(step=9, log_message={"message": "hello"}))
            errors = [
                raised(lambda: writer.add_run_metadata(tf.RunMetadata(), "step1")),
                raised(lambda: writer.add_graph(session)),
                raised(lambda: writer.add_graph(session.graph, graph_def=session.graph_def)),
                raised(lambda: list(tf.train.summary_iterator(folder + "/none"))),
            ]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            writer.add_summary(b"")
        return events(tf, folder), errors, len(caught), writer.get_logdir() == folder
