"""Logging, flags, tf.test and printing: what shows outside a graph."""

import logging
import subprocess
import sys
import time
import unittest

import numpy as np
import pytest

import numbatf as tf
from numbatf.compiler.lower import RunContext
from tests.conftest import ROOT


@pytest.fixture
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def test_print_writes_its_first_runs(session, capsys):
    x = tf.placeholder(tf.float32, [2, 2])
    y, fed = tf.Print(x, [x, "a"], "x: ", first_n=2), np.float32([[1, 2], [3, 4]])
    for _ in range(3):
        result = session.run(y, {x: fed})
    assert capsys.readouterr().err == "x: [[1 2][3...]...][a]\n" * 2
    assert np.array_equal(result, fed) and not np.shares_memory(result, fed)


def test_print_chooses_its_stream(session, capsys, caplog):
    for stream in sys.stdout, sys.stderr, tf.logging.error:
        session.run(tf.print("x =", tf.range(2), output_stream=stream))
    out, err = capsys.readouterr()
    assert out == "x = [0 1]\n" and err.startswith(out) and caplog.messages == ["x = [0 1]"]


def test_passing_checks_never_reach_python(session, monkeypatch):
    x = tf.placeholder(tf.float32, [3])
    with tf.control_dependencies([tf.assert_positive(x, message="text")]):
        y = tf.check_numerics(x * 2, "y")
    session.run(y, {x: [1, 2, 3]})
    monkeypatch.setattr(RunContext, "compute", None)
    assert session.run(y, {x: [2, 3, 4]}).tolist() == [4, 6, 8]


def test_py_func_shares_no_memory(session):
    kept, fed = np.zeros(2), np.ones(2)

    def meddle(array):
        array += 1
        kept[:] += 1
        return kept

    x = tf.placeholder(tf.float64)
    y = tf.py_func(meddle, [x], tf.float64)
    assert [session.run(y, {x: fed})[0] for _ in range(2)] == [1, 2]
    assert not np.shares_memory(session.run(y, {x: fed}), kept) and fed.tolist() == [1, 1]


def test_py_func_keeps_the_cause(session):
    with pytest.raises(tf.errors.UnknownError) as caught:
        session.run(tf.py_func(lambda: 1 / 0, [], tf.float64))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_timestamp_is_taken_at_each_run(session):
    now = tf.timestamp()
    session.run(now)
    assert time.time() <= session.run(now) <= time.time()


def test_logging_counts_calls_by_line(caplog):
    caplog.set_level(logging.INFO, "tensorflow")
    for step in range(4):
        tf.logging.log_every_n(tf.logging.INFO, "every %d", 3, step)
        tf.logging.log_first_n(tf.logging.WARN, "first %d", 2, step)
        tf.logging.debug("hidden")
    tf.logging.info("last")
    assert caplog.messages == ["every 0", "first 0", "first 1", "every 3", "last"]
    assert {record.pathname for record in caplog.records} == {__file__}
    assert tf.logging.get_verbosity() == tf.get_logger().level == tf.logging.INFO


PROGRAM = """
import numbatf as tf
tf.app.flags.DEFINE_integer(flag_name="epochs", default_value=1, docstring="")
tf.flags.DEFINE_boolean("fast", True, "")
FLAGS = tf.app.flags.FLAGS
print(FLAGS.epochs, "fast" in FLAGS)
def main(argv):
    FLAGS.epochs += 1
    print(FLAGS.epochs, FLAGS.fast, argv[1:])
    return 7
tf.app.run()
"""


def test_flags_parse_on_first_use_and_pass_unknown_ones():
    command = [sys.executable, "-c", PROGRAM, "--epochs=3", "--nofast", "--other=1", "file"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("3 True\n4 False ['--other=1', 'file']\n", 7)


def test_text_helpers():
    assert tf.compat.as_bytes("é") == b"\xc3\xa9" and tf.compat.as_str(b"\xc3\xa9") == "é"
    assert tf.compat.as_str_any(1) == "1" and tf.compat.path_to_str(ROOT) == str(ROOT)
    with pytest.raises(TypeError):
        tf.compat.as_bytes(1)


class TestTestCase(tf.test.TestCase):
    def test_sessions(self):
        v = tf.Variable([1.0, 2.0])
        self.evaluate(v.initializer)
        with self.test_session() as first, self.cached_session() as second:
            self.assertIs(first, second)
            self.assertAllEqual(v, [1, 2])
        with self.session(), self.assertRaisesOpError("uninitialized"):
            v.eval()

    def test_assertions_pass_and_fail(self):
        x, half = tf.constant([1.0, 2.0]), np.float16([1.0])
        for check, good, bad in [
            (self.assertAllEqual, (x, [1, 2]), (x, [[1, 2]])),
            (self.assertAllClose, ({"a": [x, 1]}, {"a": [[1, 2], 1]}), ({"a": x}, {"a": [1, 3]})),
            (self.assertAllCloseAccordingToType, (half, [1.0005]), (x, [1.0005, 2])),
            (self.assertNotAllClose, (x, [1, 3]), (x, x)),
            (self.assertNotAllEqual, (x, [1, 3]), (x, x)),
            (self.assertNear, (1, 1.1, 0.2), (1, 1.3, 0.2)),
            (self.assertArrayNear, ([1], [1.1], 0.2), ([1], [1.3], 0.2)),
            (self.assertNDArrayNear, (x, [1, 2.1], 0.2), (x, [1, 3], 0.2)),
            (self.assertAllGreater, (x, 0), (x, 1)),
            (self.assertAllLessEqual, (x, 2), (x, 1)),
            (self.assertAllInRange, (x, 1, 2), (x, 1, 2, True)),
            (self.assertAllInSet, (x, {1, 2, 3}), (x, {1})),
            (self.assertDTypeEqual, (x, np.float32), (x, np.float64)),
            (self.assertShapeEqual, (np.ones(2), x), (np.ones(3), x)),
            (self.assertDeviceEqual, ("/cpu:0", "/device:CPU:0"), ("/cpu:0", "/cpu:1")),
            (self.assertProtoEquals, ("", tf.GraphDef()), ("node {}", tf.GraphDef())),
        ]:
            check(*good)
            self.assertRaises(AssertionError, check, *bad)

    def test_checked_thread(self):
        thread = self.checkedThread(lambda: 1 / 0)
        thread.start()
        self.assertRaises(AssertionError, thread.join)

    def test_graph_defs(self):
        graph = tf.constant(1).graph
        before = graph.as_graph_def()
        tf.test.assert_equal_graph_def(before, graph.as_graph_def())
        tf.no_op()
        with self.assertRaisesRegex(AssertionError, "NoOp"):
            tf.test.assert_equal_graph_def(before, graph.as_graph_def())

    def test_tools(self):
        with tf.test.StubOutForTesting() as stubs:
            stubs.Set(unittest, "main", None)
            self.assertIsNone(unittest.main)
        self.assertIsNotNone(unittest.main)
        self.assertStartsWith(self.get_temp_dir(), tf.test.get_temp_dir())
        self.assertEqual(tf.test.is_gpu_available(), tf.test.gpu_device_name() != "")
        with self.session(config=tf.test.benchmark_config()) as session:
            figures = tf.test.Benchmark().run_op_benchmark(session, tf.constant(1), min_iters=3)
        self.assertGreater(figures["wall_time"], 0)
