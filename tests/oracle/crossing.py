"""One model, with a cond, a loop and Adam, as a checkpoint, a frozen graph and a SavedModel.

    python -m tests.oracle.crossing write FOLDER
    python -m tests.oracle.crossing check FOLDER

The first line made the fixtures: with each TensorFlow's Python, and with `numbatf` after it.
"""

import importlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

FEED = np.linspace(-1, 1, 6, dtype=np.float32).reshape(3, 2)


def _model(tf):
    x = tf.placeholder(tf.float32, [None, 2], "x")
    training = tf.placeholder_with_default(False, [], "training")
    w, b = tf.Variable([[0.5, -0.3], [0.2, 0.8]], name="w"), tf.Variable([0.1, -0.2], name="b")

    def turn(count, h):
        return count + 1, tf.tanh(tf.matmul(h, w))

    _, h = tf.while_loop(lambda count, _: count < tf.shape(x)[0], turn, (0, x))
    y = tf.identity(tf.cond(training, lambda: h * 0.5 + b, lambda: h + b), "y")
    tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(tf.square(y - 1)), name="step")
    return x, y


def _predictions(session, steps):
    """What the model predicts now, and after each further step."""
    found = [session.run("y:0", {"x:0": FEED})]
    for _ in range(steps):
        session.run("step", {"x:0": FEED, "training:0": True})
        found.append(session.run("y:0", {"x:0": FEED}))
    return np.array(found)


def write(tf, folder):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        x, y = _model(tf)
        session.run(tf.global_variables_initializer())
        _predictions(session, 1)
        tf.train.Saver().save(session, str(folder / "model"), write_state=False)
        frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["y"])
        (folder / "frozen.pb").write_bytes(frozen.SerializeToString())
        tf.saved_model.simple_save(session, str(folder / "saved"), {"x": x}, {"y": y})
        (folder / "expected.json").write_text(json.dumps(_predictions(session, 2).tolist()) + "\n")
    _write_with_asset(tf, folder / "assets")
    if tf.__version__.startswith("2"):
        _write_object(importlib.import_module("tensorflow"), folder / "object")


def _write_with_asset(tf, folder):
    """As text, with two MetaGraphs. The main op notes where the asset has come to be."""
    with tempfile.TemporaryDirectory() as scratch, tf.Graph().as_default(), tf.Session() as session:
        Path(scratch, "words.txt").write_text("one two")
        asset = tf.constant(str(Path(scratch, "words.txt")))
        place = tf.Variable("", name="place", collections=[])
        builder = tf.saved_model.Builder(str(folder))
        start = tf.assign(place, asset).op
        tf.identity(place, "found")
        builder.add_meta_graph_and_variables(session, ["serve"], None, [asset], main_op=start)
        with tf.Graph().as_default():
            tf.constant(7, name="seven")
            builder.add_meta_graph(["serve", "gpu"])
        builder.save(as_text=True)


def _write_object(tf, folder):
    """What TensorFlow 2's own `tf.saved_model.save` writes."""
    model = tf.Module()
    model.w = tf.Variable([2.0, -1.0])
    spec = [tf.TensorSpec([None, 2], name="rows")]
    model.f = tf.function(lambda rows: tf.scan(lambda h, row: h * model.w + row, rows), spec)
    tf.saved_model.save(model, str(folder), model.f)


def check(tf, folder):
    expected = np.array(json.loads((folder / "expected.json").read_text()))

    def close(found):
        np.testing.assert_allclose(found, expected[: len(found)], 1e-4, 1e-6)

    with tf.Graph().as_default(), tf.Session() as session:
        _model(tf)
        tf.train.Saver().restore(session, str(folder / "model"))
        close(_predictions(session, 2))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(str(folder / "model.meta")).restore(
            session, str(folder / "model")
        )
        assert [v.op.name for v in tf.trainable_variables()] == ["w", "b"]
        close(_predictions(session, 2))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString((folder / "frozen.pb").read_bytes()), name="")
        close(_predictions(session, 0))
    with tf.Graph().as_default(), tf.Session() as session:
        meta = tf.saved_model.load(session, ["serve"], str(folder / "saved"))
        signature = meta.signature_def["serving_default"]
        assert (signature.inputs["x"].name, signature.outputs["y"].name) == ("x:0", "y:0")
        assert tf.saved_model.is_valid_signature(signature)
        close(_predictions(session, 2))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.saved_model.load(session, ["serve"], str(folder / "assets"))
        assert Path(session.run("found:0").decode()) == folder / "assets/assets/words.txt"
        assert (folder / "assets/assets/words.txt").read_text() == "one two"
    with tf.Graph().as_default(), tf.Session() as session:
        tf.saved_model.load(session, ["gpu", "serve"], str(folder / "assets"))
        assert session.run("seven:0") == 7


def main(action, folder, module="tensorflow"):
    tf = importlib.import_module(module).compat.v1
    Path(folder).mkdir(exist_ok=True)
    {"write": write, "check": check}[action](tf, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
