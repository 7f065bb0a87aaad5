import json

import numpy as np
from numbatf.python.client import timeline

import numbatf as tf


def test_a_trace_has_each_step_and_host_op_in_order():
    x = tf.placeholder(tf.float32, [200, 200])
    y = tf.py_func(np.negative, [tf.tanh(tf.matmul(x, x, name="product"))], tf.float32, name="host")
    options, metadata = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), tf.RunMetadata()
    with tf.Session() as session:
        assert (session.run(y, {x: np.ones((200, 200))}, options, metadata) == -1).all()
        session.run(y, {x: np.ones((200, 200))})
    trace = json.loads(timeline.Timeline(metadata.step_stats).generate_chrome_trace_format())
    spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert [span["args"]["name"] for span in spans] == ["product", "Tanh", "host"]
    assert spans[0]["name"].startswith("matmul") and spans[0]["dur"] > 0
    assert [span["ts"] for span in spans] == sorted(span["ts"] for span in spans)
