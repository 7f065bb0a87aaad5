"""A MetaGraph with a model behind input pipelines of every kind.

    python -m tests.oracle.piped write FOLDER
    python -m tests.oracle.piped check FOLDER

The first line made the fixtures, with each TensorFlow's Python.
"""

import gzip
import importlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np


def _files(tf, folder):
    with tf.io.TFRecordWriter(str(folder / "records")) as writer:
        for at in range(5):
            example = tf.train.Example()
            example.features.feature["x"].float_list.value.extend([at, -at])
            example.features.feature["ids"].int64_list.value.extend(range(at))
            writer.write(example.SerializeToString())
    (folder / "lines").write_bytes(b"1,a\n2,b\n3,c\n")


def _pipelines(tf, folder, scale):
    Dataset, extra = tf.data.Dataset, tf.data.experimental
    numbers, wanted = Dataset.range(7), {"x": tf.io.FixedLenFeature([2], tf.float32)}
    wanted["ids"] = tf.io.VarLenFeature(tf.int64)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["b"], [7]), -1)
    records = tf.data.TFRecordDataset(folder + "/records").map(
        lambda record: tf.io.parse_single_example(record, wanted), 2
    )
    lines = tf.data.TextLineDataset(folder + "/lines").map(lambda x: tf.decode_csv(x, [[0], [""]]))
    halves = extra.Reducer(lambda key: key, lambda total, x: total + x, lambda total: total * 2)
    return {
        "records": records.batch(2).map(lambda x: (x["x"], tf.sparse.to_dense(x["ids"]))),
        "sparse": records.map(lambda found: found["ids"]).batch(3),
        "lines": lines.map(lambda number, word: number + table.lookup(word)).skip(1).cache(),
        "bytes": tf.data.FixedLengthRecordDataset(folder + "/lines", 4).prefetch(1),
        "variable": numbers.map(lambda x: tf.cond(x > 2, lambda: x * scale, lambda: -x)).batch(7),
        "chosen": numbers.filter(lambda x: x > 0).shard(2, 1).concatenate(numbers.take(1)),
        "windows": numbers.window(3).flat_map(lambda x: x.batch(3)).padded_batch(3, [None]),
        "woven": numbers.take(4).interleave(Dataset.range, 2).enumerate().batch(6),
        "parallel": numbers.take(4).interleave(lambda x: Dataset.range(x, scale), 2, 2, 2).take(5),
        "fused": numbers.apply(extra.map_and_batch(lambda x: x + 1, 4))
        .unbatch()
        .repeat(2)
        .batch(9),
        "sums": numbers.apply(extra.scan(np.int64(0), lambda a, x: (a + x, a * scale))).batch(7),
        "groups": numbers.apply(extra.group_by_window(lambda x: x % 2, lambda _, x: x.batch(2), 2)),
        "totals": numbers.apply(extra.group_by_reducer(lambda x: x % 2, halves)),
    }


def _model(tf):
    folder, scale = tf.placeholder(tf.string, [], "folder"), tf.Variable(np.int64(10))
    for name, dataset in _pipelines(tf, folder, scale).items():
        iterator = tf.data.make_initializable_iterator(dataset)
        tf.add_to_collection("starts", iterator.initializer)
        for x in tf.nest.flatten(iterator.get_next(), expand_composites=True):
            tf.add_to_collection("of_" + name, x)
    total = tf.data.Dataset.range(4).reduce(np.int64(1), lambda a, x: a + x * scale)
    tf.identity(total, "total")
    rows = tf.data.Dataset.from_tensor_slices((np.eye(4, dtype="f"), np.arange(4, dtype="f")))
    rows = rows.map(lambda x, y: (2 * x, y)).shuffle(4).batch(4).repeat().prefetch(1)
    x, y = tf.data.make_one_shot_iterator(rows).get_next("next")
    loss = tf.reduce_sum(tf.square(tf.linalg.matvec(x, tf.Variable(tf.ones(4))) - y), name="loss")
    tf.train.GradientDescentOptimizer(0.1).minimize(loss, name="step")
    made = tf.data.Dataset.from_generator(lambda: [1], tf.int32, [])
    tf.add(tf.data.make_one_shot_iterator(made).get_next("made"), 1, "after")


def _results(tf, session):
    graph, found = session.graph, {}
    with tempfile.TemporaryDirectory() as folder:
        _files(tf, Path(folder))
        session.run(tf.tables_initializer())
        session.run(graph.get_collection("starts"), {"folder:0": folder})
        for key in [key for key in graph.get_all_collection_keys() if str(key).startswith("of_")]:
            found[key] = []
            try:
                while True:
                    found[key].append(
                        repr([np.array(x).tolist() for x in session.run(graph.get_collection(key))])
                    )
            except tf.errors.OutOfRangeError:
                continue
    session.run("step")
    found["loss"] = round(float(session.run("loss:0")), 3)
    found["fed"] = float(session.run("loss:0", {"next:0": np.zeros((4, 4)), "next:1": [1] * 4}))
    found["rest"] = list(map(int, session.run(["total:0", "after:0"], {"made:0": 4})))
    return found


def write(tf, folder):
    with tf.Graph().as_default(), tf.Session() as session:
        _model(tf)
        session.run(tf.global_variables_initializer())
        saver = tf.train.Saver()
        saver.save(session, str(folder / "model"), write_meta_graph=False, write_state=False)
        data = saver.export_meta_graph().SerializeToString()
        (folder / "model.meta.gz").write_bytes(gzip.compress(data))
        (folder / "expected.json").write_text(json.dumps(_results(tf, session), indent=0))


def load(tf, folder, session):
    meta = tf.MetaGraphDef.FromString(gzip.decompress((folder / "model.meta.gz").read_bytes()))
    tf.train.import_meta_graph(meta).restore(session, str(folder / "model"))


def check(tf, folder):
    with tf.Graph().as_default(), tf.Session() as session:
        load(tf, folder, session)
        found = _results(tf, session)
    for key, expected in json.loads((folder / "expected.json").read_text()).items():
        assert found[key] == expected, (key, found[key], expected)


def main(action, folder):
    tf = importlib.import_module("tensorflow").compat.v1
    tf.disable_v2_behavior()
    Path(folder).mkdir(exist_ok=True)
    {"write": write, "check": check}[action](tf, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
