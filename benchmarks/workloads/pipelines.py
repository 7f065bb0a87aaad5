"""Parsers, lookup tables, and training steps that queues feed."""

import os
import tempfile

import numpy as np

from benchmarks.workloads import Workload

_ROWS, _BATCH = 4000, 100


def _digits():
    random = np.random.RandomState(0)
    return random.randint(0, 256, (_ROWS, 784)).astype(np.uint8), random.randint(0, 10, _ROWS)


def _example(tf, **features):
    lists = {"S": "bytes_list", "f": "float_list", "i": "int64_list"}
    made = {
        key: tf.train.Feature(**{lists[np.asarray(values).dtype.kind]: {"value": values}})
        for key, values in features.items()
    }
    return tf.train.Example(features=tf.train.Features(feature=made)).SerializeToString()


def _lines(count):
    rows = np.random.RandomState(0).uniform(-9, 9, (count, 14))
    return [",".join(f"{x:.4f}" for x in row).encode() for row in rows]


def _on_strings(name, make):
    def build(tf, session):
        x = tf.placeholder(tf.string, [None])
        texts, fetches = make(tf, x)
        feeds = {x: np.array(texts, object)}
        session.run(tf.tables_initializer())
        return lambda: session.run(fetches, feeds)

    return Workload(name, build)


def _examples(tf, x):
    random = np.random.RandomState(0)
    texts = [
        _example(
            tf,
            label=[row % 10],
            dense=random.rand(100).tolist(),
            ids=random.randint(0, 10**6, 1 + row % 20).tolist(),
        )
        for row in range(256)
    ]
    wanted = {
        "label": tf.FixedLenFeature([], tf.int64),
        "dense": tf.FixedLenFeature([100], tf.float32),
        "ids": tf.VarLenFeature(tf.int64),
    }
    found = tf.parse_example(x, wanted)
    return texts, [found["label"], found["dense"], found["ids"].indices]


def _words(tf, x):
    words = [b"word%d" % at for at in range(50000)]
    entries = tf.lookup.KeyValueTensorInitializer(words, np.arange(len(words)))
    return words[::5], tf.lookup.StaticHashTable(entries, -1).lookup(x)


def _from_memory(tf, folder):
    return tf.train.slice_input_producer(list(_digits()), shuffle=False)


def _from_records(tf, folder):
    path = os.path.join(folder, "digits")
    with tf.python_io.TFRecordWriter(path) as writer:
        for image, label in zip(*_digits()):
            writer.write(_example(tf, image=[image.tobytes()], label=[int(label)]))
    text = tf.TFRecordReader().read(tf.train.string_input_producer([path]))[1]
    wanted = {"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}
    found = tf.parse_single_example(text, wanted)
    return tf.reshape(tf.decode_raw(found["image"], tf.uint8), [784]), found["label"]


def _distorted(tf, folder):
    path, (images, labels) = os.path.join(folder, "digits"), _digits()
    np.column_stack([labels.astype(np.uint8), images]).tofile(path)
    text = tf.FixedLengthRecordReader(785).read(tf.train.string_input_producer([path]))[1]
    raw = tf.decode_raw(text, tf.uint8)
    image = tf.random_crop(tf.cast(tf.reshape(raw[1:], [28, 28, 1]), tf.float32), [24, 24, 1], 1)
    image = tf.image.per_image_standardization(tf.image.random_flip_left_right(image, 2))
    return tf.reshape(image, [576]), tf.cast(raw[0], tf.int32)


def _from_csv(tf, folder):
    path = os.path.join(folder, "table.csv")
    with open(path, "wb") as file:
        file.write(b"\n".join(_lines(_ROWS)))
    line = tf.TextLineReader().read(tf.train.string_input_producer([path]))[1]
    *features, target = tf.decode_csv(line, [[0.0]] * 14)
    return tf.stack(features), tf.cast(tf.abs(target), tf.int64)


def _training(name, source):
    def build(tf, session):
        folder = tempfile.TemporaryDirectory()
        x, label = source(tf, folder.name)
        xs, labels = tf.train.batch([tf.cast(x, tf.float32) / 255, label], _BATCH, capacity=1000)
        logits = tf.matmul(xs, tf.Variable(tf.zeros([xs.shape[1], 10])))
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
        loss = tf.reduce_mean(losses)
        train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
        session.run(tf.global_variables_initializer())
        tf.train.start_queue_runners(session, tf.train.Coordinator())

        def epoch(keep=folder):
            return [session.run([loss, train])[0] for _ in range(_ROWS // _BATCH)]

        return epoch

    return Workload(f"40 softmax steps, queued from {name}", build)


WORKLOADS = [
    _on_strings("parse_example, 256 records", _examples),
    _on_strings(
        "decode_csv, 256 x 14", lambda tf, x: (_lines(256), tf.decode_csv(x, [[0.0]] * 14))
    ),
    _on_strings("lookup, 10,000 words", _words),
    _training("memory", _from_memory),
    _training("TFRecords", _from_records),
    _training("bytes, with random distortions", _distorted),
    _training("CSV", _from_csv),
]
