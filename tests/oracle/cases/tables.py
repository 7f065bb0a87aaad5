"""Lookup tables, and slim's data providers."""

import numpy as np

from tests.oracle.cases.parsers import FULL, STORY, example
from tests.oracle.cases.queues import described, drained, write
from tests.oracle.folders import in_folder
from tests.oracle.harness import fails, flatten, program, raised

WORDS = [["emerson", "lake"], ["café", "palmer"]]


def looked_up(tf, fetches):
    with tf.Session() as session:
        early = raised(lambda: session.run(fetches))
        failure = raised(tf.tables_initializer().run)
        return early, failure or session.run(flatten(fetches)), [x[1:] for x in described(fetches)]


@program
def static_table(tf):
    entries = tf.lookup.KeyValueTensorInitializer(["lake", "café"], [0.5, 2.0])
    table = tf.lookup.StaticHashTable(entries, -1.0)
    sparse = tf.SparseTensor([[0, 1], [2, 0]], ["café", "no"], [3, 2])
    found = [table.lookup(tf.constant(x, tf.string)) for x in (WORDS, "lake", [])]
    with tf.Session() as session:
        again = [raised(table.initializer.run) for _ in range(2)]
        exported = [np.sort(part) for part in session.run(table.export())]
    names = table.name, found[0].name, table.size().name
    return looked_up(tf, [found, table.lookup(sparse), table.size()]), again, exported, names


@program
def tensor_vocabularies(tf):
    lookup, words = tf.contrib.lookup, tf.constant(WORDS)
    known = ["lake", "café"]
    tables = [
        lookup.index_table_from_tensor(known, default_value=9),
        lookup.index_table_from_tensor(known, 5),
        lookup.index_table_from_tensor(known, 5, hasher_spec=lookup.StrongHashSpec([1, 2])),
        lookup.IdTableWithHashBuckets(None, 7, lookup.HasherSpec("legacy", None)),
        tf.lookup.StaticVocabularyTable(
            tf.lookup.KeyValueTensorInitializer(known, [1, 0], value_dtype=tf.int64), 3
        ),
    ]
    numbers = lookup.index_table_from_tensor([42, -1], 4, dtype=tf.int32)
    fetches = [(table.lookup(words), table.size()) for table in tables]
    fetches += [numbers.lookup(tf.constant([-1, 7])), lookup.string_to_index(words, known)]
    return looked_up(tf, [fetches, lookup.index_to_string(tf.constant([1, 5], tf.int64), known)])


def from_file(name, content, look_up):
    @in_folder
    def run(tf):
        return looked_up(tf, look_up(tf, tf.contrib.lookup, write("words.txt", content)))

    run.__name__ = "file_" + name
    program(run)


def ids(**options):
    return lambda tf, lookup, path: lookup.index_table_from_file(path, **options).lookup(
        tf.constant(WORDS)
    )


VOCABULARY = "lake\r\ncafé\r\npalmer".encode()
from_file("plain", VOCABULARY, ids())
from_file("part", VOCABULARY, ids(num_oov_buckets=3, vocab_size=2))
from_file("short", VOCABULARY, ids(vocab_size=4))
from_file("repeats", b"lake\nlake\n", ids())
from_file("gap", b"lake\n\npalmer\n", ids())
COLUMNS = {"key_column_index": 1, "value_column_index": 0, "delimiter": ","}
from_file("columns", b"7,lake\n-2,palmer,x\n", ids(**COLUMNS))
from_file("no_column", b"7,lake\n8\n", ids(**COLUMNS))
from_file("no_number", b"seven,lake\n", ids(**COLUMNS))
from_file("missing", b"", lambda tf, lookup, path: ids()(tf, lookup, "other.txt"))
from_file(
    "reversed",
    VOCABULARY,
    lambda tf, lookup, path: lookup.index_to_string_table_from_file(path).lookup(
        tf.constant([1, 3], tf.int64)
    ),
)
fails("no_vocabulary", lambda tf: tf.contrib.lookup.index_table_from_file(""))
fails("negative_buckets", lambda tf: tf.contrib.lookup.index_table_from_tensor(["a"], -1))
fails(
    "key_type", lambda tf: tf.contrib.lookup.index_table_from_tensor(["a"]).lookup(tf.constant(1))
)


@program
@in_folder
def mutable_tables(tf):
    counts = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="counts")
    vectors = tf.contrib.lookup.MutableHashTable(tf.int64, tf.float32, [0.0, 9.0], name="vectors")
    dense = tf.contrib.lookup.MutableDenseHashTable(tf.int64, tf.int64, 0, -1, -2, checkpoint=False)
    keys, saver = tf.constant([1, 2, 3], tf.int64), tf.train.Saver()
    fetches = [counts.lookup(tf.constant(WORDS)), vectors.lookup(keys), dense.lookup(keys)]
    with tf.Session() as session:
        counts.insert(["lake", "café", "lake"], tf.constant([1, 2, 3], tf.int64)).run()
        vectors.insert(keys[:2], [[1.0, 2.0], [3.0, 4.0]]).run()
        dense.insert(keys[1:], keys[:2]).run()
        saver.save(session, "./saved")
        counts.remove(tf.constant(["lake", "other"])).run()
        seen = [session.run(fetches), counts.size().eval()]
        seen.append(raised(lambda: vectors.insert(keys, [1.0, 2.0, 3.0]).run()))
    with tf.Session() as session:
        saver.restore(session, "./saved")
        return seen, session.run(fetches), tf.train.list_variables("./saved"), described(fetches)


@program
@in_folder
def provided_items(tf):
    slim, handlers = tf.contrib.slim, tf.contrib.slim.tfexample_decoder
    picture = tf.Session().run(tf.image.encode_png(np.arange(12, dtype=np.uint8).reshape(2, 2, 3)))
    sides = {"ymin": [0.0, 0.5], "xmin": [0.25, 0.5], "ymax": [0.5, 1.0], "xmax": [1.0, 1.0]}
    with tf.python_io.TFRecordWriter("part-0") as writer:
        writer.write(example(image=[picture], form=[b"png"], label=[3], ids=[1, 4], **sides))
        writer.write(example(image=[bytes(12)], form=[b"raw"], label=[5], ids=[0, 2], **sides))
    features = {key: tf.VarLenFeature(tf.float32) for key in sides}
    features.update(dict.fromkeys(["image", "form"], tf.FixedLenFeature([], tf.string)))
    features.update(dict.fromkeys(["ids", "none"], tf.VarLenFeature(tf.int64)))
    features["label"] = tf.FixedLenFeature([1], tf.int64)
    items = {
        "image": handlers.Image("image", "form", shape=[2, 2, 3]),
        "label": handlers.Tensor("label", shape=[]),
        "boxes": handlers.BoundingBox(),
        "ids": handlers.BackupHandler(handlers.Tensor("none"), handlers.Tensor("ids")),
        "spread": handlers.SparseTensor("ids", "xmin", shape=[5], densify=True),
        "twice": handlers.ItemHandlerCallback("label", lambda parsed: parsed["label"] * 2),
    }
    decoder = handlers.TFExampleDecoder(features, items)
    dataset = slim.dataset.Dataset("part-*", tf.TFRecordReader, decoder, 2, {}, num_classes=6)
    provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False, num_epochs=2)
    names = sorted(items)
    batch = tf.train.batch(provider.get(names), 2, dynamic_pad=True)
    ready = slim.prefetch_queue.prefetch_queue(batch, dynamic_pad=True).dequeue()
    seen, *ends = drained(tf, ready)
    return (
        sorted(provider.list_items()),
        dataset.num_classes,
        [x[1:] for x in described(ready)],
        seen,
        ends,
    )


@program
@in_folder
def parallel_readers(tf):
    slim, paths = tf.contrib.slim, [write("a", b"1\n2\n"), write("b", b"3\n4\n")]
    mixed = slim.parallel_reader.parallel_read(paths, tf.TextLineReader, num_epochs=1)[1]
    ordered = slim.parallel_reader.single_pass_read(paths, tf.TextLineReader)[1]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        with slim.queues.QueueRunners(session):
            seen = [[session.run(x) for _ in range(4)] for x in (mixed, ordered)]
            return sorted(seen[0]), seen[1], raised(mixed.eval)


@program
def columns_from_examples(tf):
    layers = tf.contrib.layers
    ids = layers.sparse_column_with_integerized_feature("ids", 5)
    columns = [layers.real_valued_column("xy", 2, 0.0), layers.weighted_sparse_column(ids, "w")]
    spec = layers.create_feature_spec_for_parsing(columns)
    parsed = layers.parse_feature_columns_from_examples([FULL], columns)
    frames = [layers.real_valued_column("frames", 2)]
    story = layers.parse_feature_columns_from_sequence_examples([STORY], columns[:1], frames)
    return sorted(spec), tf.Session().run(flatten([parsed[columns[0]], parsed[columns[1]], story]))
