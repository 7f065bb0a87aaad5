"""Files of Examples that any TensorFlow can write and check, from the repository's root:

python -m tests.oracle.record_files MODULE write|check FOLDER
"""

import importlib
import os
import sys

COMPRESSIONS = "", "GZIP", "ZLIB"
ROWS = [(7, [0.5, -2.0], "café".encode()), (-(2**62), [], b"")]


def _path(folder, compression):
    return os.path.join(folder, (compression or "plain").lower() + ".tfrecord")


def write(tf, folder):
    os.makedirs(folder, exist_ok=True)
    for compression in COMPRESSIONS:
        with tf.io.TFRecordWriter(_path(folder, compression), compression) as writer:
            for number, reals, word in ROWS:
                feature = {
                    "number": tf.train.Feature(int64_list=tf.train.Int64List(value=[number])),
                    "reals": tf.train.Feature(float_list=tf.train.FloatList(value=reals)),
                    "word": tf.train.Feature(bytes_list=tf.train.BytesList(value=[word])),
                }
                example = tf.train.Example(features=tf.train.Features(feature=feature))
                writer.write(example.SerializeToString())


def check(tf, folder):
    spec = {
        "number": tf.FixedLenFeature([], tf.int64),
        "reals": tf.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
        "word": tf.FixedLenFeature([], tf.string),
    }
    for compression in COMPRESSIONS:
        with tf.Graph().as_default(), tf.Session() as session:
            texts = tf.io.tf_record_iterator(_path(folder, compression), compression)
            found = session.run([tf.parse_single_example(text, spec) for text in texts])
        assert [(row["number"], row["reals"].tolist(), row["word"]) for row in found] == ROWS


if __name__ == "__main__":
    module, action, folder = sys.argv[1:]
    {"write": write, "check": check}[action](importlib.import_module(module).compat.v1, folder)
