"""Checkpoints that any of the libraries can write, and any can check. With TensorFlow's Python:

    python -m tests.oracle.checkpoints write tests/fixtures/tensorflow1
    python -m tests.oracle.checkpoints check FOLDER

The fixtures were made by the first line, and by the same for TensorFlow 2.
"""

import os
import sys

import numpy as np

WHOLE = np.arange(390, dtype=np.float32).reshape(130, 3)  # long enough for two-byte slice keys
REALS = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 bool"
ARRAYS = {name: (np.arange(6).reshape(2, 3) * 19 % 7).astype(name) for name in REALS.split()}
ARRAYS.update(
    complex64=np.array([1 + 2j, -3j], np.complex64),
    complex128=np.array([[1e100 - 1j]]),
    empty=np.zeros((0, 2), np.float32),
    negative=np.array(-(2**40)),
    strings=np.array([[b"", b"\x00\xff"], ["é".encode(), b"x" * 200]], object),
)
ARRAYS["größe/of a tensor"] = np.array(b"one", object)
FORMATS = {"v2": 2, "v1": 1}
FEED = np.linspace(-1, 1, 8, dtype=np.float32).reshape(4, 2)


def _variables(tf, version, parts, axis):
    """{name in the checkpoint: variable}"""
    named = {name: tf.Variable(array) for name, array in ARRAYS.items()}
    named["whole"] = tf.get_variable(
        "whole",
        WHOLE.shape,
        initializer=lambda shape, dtype, partition_info: WHOLE[
            tuple(slice(a, a + n) for a, n in zip(partition_info.var_offset, shape))
        ],
        partitioner=tf.fixed_size_partitioner(parts, axis),
    )
    if version == 2:
        named["bfloat16"] = tf.Variable(tf.cast([1.5, -2.0], tf.bfloat16))
    else:
        del named["uint16"], named["empty"]  # TensorFlow does not save or find these in V1
    return named


def _model(tf):
    x = tf.placeholder(tf.float32, [None, 2], "x")
    weights = tf.get_variable("weights", initializer=[[1.0], [-2.0]])
    loss = tf.reduce_sum(tf.square(tf.matmul(x, weights) - 1))
    step = tf.train.get_or_create_global_step()
    tf.add_to_collection("loss", loss)
    tf.add_to_collection("step", tf.train.AdamOptimizer(0.1).minimize(loss, step))
    tf.add_to_collection("note", "text")
    tf.add_to_collection("count", 3)
    return loss


def _losses(tf, session, count):
    fetches = tf.get_collection("loss") + tf.get_collection("step")
    return [session.run(fetches, {"x:0": FEED})[0] for _ in range(count)]


def write(tf, folder):
    os.makedirs(folder, exist_ok=True)
    for name, version in FORMATS.items():
        with tf.Graph().as_default(), tf.Session() as session:
            saver = tf.train.Saver(_variables(tf, version, 2, 0), write_version=version)
            session.run(tf.global_variables_initializer())
            saver.save(session, os.path.join(folder, name), None, None, "meta", False, False)

    config = tf.ConfigProto(device_count={"CPU": 2}) if tf.__name__ != "numbatf" else None
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        for at, name in enumerate(["float32", "int64"]):
            with tf.device(f"/cpu:{at}" if config else None):
                tf.Variable(ARRAYS[name], name=name)
        session.run(tf.global_variables_initializer())
        tf.train.export_meta_graph(os.path.join(folder, "text"), as_text=True, clear_devices=True)
        if hasattr(tf.train, "Checkpoint"):
            objects = tf.train.Checkpoint(kernel=tf.global_variables()[0])
            objects.write(os.path.join(folder, "objects"), session)
        for name, version in FORMATS.items():
            saver = tf.train.Saver(sharded=True, write_version=version)
            path = os.path.join(folder, "sharded_" + name)
            saver.save(session, path, write_meta_graph=False, write_state=False)

    with tf.Graph().as_default(), tf.Session() as session:
        loss = _model(tf)
        saver = tf.train.Saver(sharded=True, save_relative_paths=True)
        session.run(tf.global_variables_initializer())
        _losses(tf, session, 2)
        saver.save(session, os.path.abspath(os.path.join(folder, "model")), "global_step:0")
        output = tf.identity(loss, "output").op.name
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, [output])
        tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)


def check(tf, folder, scratch):
    same = np.testing.assert_array_equal
    for name, version in FORMATS.items():
        with tf.Graph().as_default(), tf.Session() as session:
            named = _variables(tf, version, 3, 1)
            tf.train.Saver(named).restore(session, os.path.join(folder, name))
            same(session.run(named.pop("whole").as_tensor()), WHOLE)
            if version == 2:
                same(session.run(tf.cast(named.pop("bfloat16"), tf.float32)), [1.5, -2.0])
            for key, variable in named.items():
                same(np.array(session.run(variable), ARRAYS[key].dtype), ARRAYS[key])
    same(tf.train.load_variable(os.path.join(folder, "v2"), "whole"), WHOLE)
    for pattern in "sharded_v2", "sharded_v1*":
        reader = tf.train.NewCheckpointReader(os.path.join(folder, pattern))
        assert reader.get_variable_to_shape_map() == {"float32": [2, 3], "int64": [2, 3]}
        for name in "float32", "int64":
            same(reader.get_tensor(name), ARRAYS[name])
    with tf.Graph().as_default(), tf.Session() as session:
        saver = tf.train.import_meta_graph(os.path.join(folder, "text"))
        saver.restore(session, os.path.join(folder, "sharded_v2"))
        same(session.run("int64:0"), ARRAYS["int64"])

    with tf.Graph().as_default(), tf.Session() as session:
        _model(tf)
        session.run(tf.global_variables_initializer())
        expected = _losses(tf, session, 5)[2:]
    with tf.Graph().as_default(), tf.Session() as session:
        path = tf.train.latest_checkpoint(folder)
        saver = tf.train.import_meta_graph(path + ".meta")
        saver.restore(session, path)
        assert [variable.name for variable in tf.trainable_variables()] == ["weights:0"]
        assert (tf.get_collection("note"), tf.get_collection("count")) == ([b"text"], [3])
        np.testing.assert_allclose(_losses(tf, session, 3), expected, 1e-5)
        saver.save(session, os.path.join(scratch, "again"), tf.train.get_global_step())
        assert tf.train.load_variable(scratch, "global_step") == 5
        assert len(os.listdir(scratch)) == 4, os.listdir(scratch)
    with tf.Graph().as_default(), tf.Session() as session:
        with open(os.path.join(folder, "frozen.pb"), "rb") as file:
            tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
        np.testing.assert_allclose(session.run("output:0", {"x:0": FEED}), expected[0], 1e-5)


def main(action, folder):
    import tempfile

    import tensorflow as tf

    tf = tf.compat.v1
    tf.disable_v2_behavior()
    with tempfile.TemporaryDirectory() as scratch:
        write(tf, folder) if action == "write" else check(tf, folder, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
