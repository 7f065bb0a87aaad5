"""Event files and summaries, where TensorFlow's recorded answers do not reach."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, strategies
from hypothesis.extra import numpy as arrays

import numbatf as tf
from numbatf.examples import mnist
from numbatf.formats import records
from numbatf_kernels.cpu import histogram
from tests.test_training import plans


def events(folder):
    return [event for path in sorted(folder.iterdir()) for event in tf.train.summary_iterator(path)]


@given(strategies.lists(strategies.binary(max_size=20), min_size=1, max_size=4), strategies.data())
def test_records_come_back_and_any_damage_is_noticed(items, data):
    whole = b"".join(map(records.frame, items))
    assert list(records.read(io.BytesIO(whole), "file")) == items
    at = data.draw(strategies.integers(0, len(whole) - 1))
    flipped = whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
    for damaged in flipped, whole[: -1 - at % 15]:
        with pytest.raises(tf.errors.DataLossError, match=r"record at \d+ of file"):
            list(records.read(io.BytesIO(damaged), "file"))


def test_the_checksum_is_the_same_for_an_array_and_its_bytes():
    array = np.arange(3_000_000, dtype=np.int32).reshape(-1, 3)
    assert records.masked_crc(array) == records.masked_crc(array.tobytes())


@given(arrays.arrays(arrays.floating_dtypes(endianness="=", sizes=(32, 64)), 20))
def test_each_number_lands_in_its_bucket(values):
    limits = histogram.limits()
    for x in values[np.isfinite(values)], limits.clip(-1e30, 1e30).astype(values.dtype):
        places = np.searchsorted(limits, x.astype(np.float64), "right").clip(0, limits.size - 1)
        expected = np.bincount(places, minlength=limits.size)
        np.testing.assert_array_equal(histogram.histogram(x)[0], expected)


def test_a_summary_beside_a_step_is_from_before_it_and_does_not_split_it(capsys, monkeypatch):
    w = tf.Variable([3.0, 4.0])
    loss = tf.reduce_sum(w * w)
    merged = tf.summary.merge([tf.summary.scalar("loss", loss), tf.summary.histogram("w", w)])
    step = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    with tf.Session() as session:
        first, *_ = plans(session, [step, merged, loss, w], {}, capsys, monkeypatch)
        _, summary, value, weights = session.run([step, merged, loss, w])
    scalar, spread = tf.Summary.FromString(summary).value
    assert (scalar.simple_value, value, spread.histo.sum) == (6.25, 6.25, 3.5)
    assert weights.tolist() == [0.75, 1]
    assert "ApplyGradientDescent" in first


def test_what_waits_for_a_summary_still_reads_from_before_the_step():
    w = tf.Variable(3.0)
    step = w.assign_add(1)
    with tf.control_dependencies([tf.summary.merge([tf.summary.scalar("w", w)])]):
        doubled = w * 2
    with tf.Session() as session:
        session.run(w.initializer)
        assert session.run([step, doubled]) == [4, 6]


def test_nothing_is_lost_when_a_program_dies(python, tmp_path):
    program = """
import os, numbatf as tf
writer = tf.summary.FileWriter("logs")
for step in range(3):
    writer.add_summary(tf.Summary(value=[{"tag": "x", "simple_value": step}]), step)
os._exit(0)
"""
    python("-c", program)
    assert [event.step for event in events(tmp_path / "logs")[1:]] == [0, 1, 2]


def test_writers_and_threads_that_share_a_folder_lose_nothing(tmp_path):
    writers = [tf.summary.FileWriter(tmp_path) for _ in range(2)]
    writers[0].close()
    writers[0].reopen()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: writers[step % 2].add_summary(b"", step), range(200)))
    found = [event.step for event in events(tmp_path) if event.HasField("summary")]
    assert sorted(found) == list(range(200))


def test_the_cache_keeps_one_writer_for_a_folder(tmp_path):
    cache = tf.summary.FileWriterCache
    first = cache.get(tmp_path)
    assert cache.get(str(tmp_path)) is first
    cache.clear()
    with pytest.warns(UserWarning, match="closed"):
        first.add_summary(b"")
    assert [event.WhichOneof("what") for event in events(tmp_path)] == ["file_version", "graph_def"]


def test_a_program_from_before_version_one(tmp_path):
    tf.scalar_summary("cost", tf.constant(2.0))
    with tf.Session() as session:
        writer = tf.train.SummaryWriter(tmp_path, graph_def=session.graph_def)
        writer.add_summary(session.run(tf.merge_all_summaries()))
    assert events(tmp_path)[-1].summary.value[0].tag == "cost"


def test_mistakes_are_named(tmp_path):
    (tmp_path / "file").write_text("not a folder, and not records")
    with pytest.raises(tf.errors.FailedPreconditionError, match="file/logs"):
        tf.summary.FileWriter(tmp_path / "file" / "logs")
    with pytest.raises(tf.errors.DataLossError, match="not a file of records"):
        list(tf.train.summary_iterator(tmp_path / "file"))
    with pytest.raises(TypeError, match=r"what Session\.run gave"):
        tf.summary.FileWriter(tmp_path).add_summary(tf.summary.scalar("x", 1.0))


def test_the_example_writes_for_tensorboard(tmp_path):
    mnist.main(["--model", "softmax", "--epochs", "1", "--logdir", str(tmp_path)])
    _, graph, first, second, *_ = events(tmp_path)
    assert "softmax/dense/weights" in [
        node.name for node in tf.GraphDef.FromString(graph.graph_def).node
    ]
    kinds = {value.WhichOneof("value") for value in first.summary.value}
    assert kinds == {"simple_value", "histo", "image"}
    assert (first.step, second.step) == (0, 10)
    assert second.summary.value[0].simple_value < first.summary.value[0].simple_value
