"""TFRecords, Examples, CSV, raw bytes and whole files."""

import gzip
import os
import tempfile
import zlib

import numpy as np

from tests.oracle.harness import case, fails, program, raised, strings


def delimited(number, *parts):
    """A field of protobuf's wire format, of less than 16 KB."""
    body = b"".join(parts)
    length = [len(body)] if len(body) < 128 else [len(body) & 127 | 128, len(body) >> 7]
    return bytes([number << 3 | 2, *length]) + body


def feature(values):
    if values is None or isinstance(values, bytes):
        return values or b""
    if isinstance(values[0], float):
        return delimited(2, delimited(1, np.float32(values).tobytes()))
    if isinstance(values[0], int):
        return delimited(3, delimited(1, bytes(values)))
    return delimited(1, *(delimited(1, value) for value in values))


def entries(number, encode, pairs):
    return delimited(
        number,
        *(
            delimited(1, delimited(1, k.encode()), delimited(2, encode(v)))
            for k, v in pairs.items()
        ),
    )


def example(**features):
    return entries(1, feature, features)


def lists(**features):
    return entries(2, lambda steps: b"".join(delimited(1, feature(x)) for x in steps), features)


FULL = example(
    n=[3], xy=[1.5, -2.0], word=[b"caf\xc3\xa9\0"], ids=[4, 1, 9, 2], w=[0.5, 1.0, 2.0, 3.0]
)
PART = example(n=[7], ids=[5, 0], w=[8.0, 9.0], xy=None, other=[b"x"])
BATCH = strings([FULL, PART, example(n=[0])])
UNPACKED = example(
    n=delimited(3, b"\x08" + b"\xff" * 9 + b"\x01"),
    xy=delimited(2, b"\x0d\0\0\x80\x3f", b"\x0d\0\0\0\x40"),
)


def wanted(tf):
    return {
        "n": tf.FixedLenFeature([], tf.int64),
        "xy": tf.FixedLenFeature([1, 2], tf.float32, [7.0, 8.0]),
        "word": tf.FixedLenFeature([], tf.string, "none"),
        "ids": tf.VarLenFeature(tf.int64),
        "w": tf.FixedLenSequenceFeature([2], tf.float32, True, -1.0),
        "other": tf.FixedLenSequenceFeature([], tf.string, True),
        "absent": tf.VarLenFeature(tf.string),
    }


case("example", lambda tf, x: tf.parse_example(x, wanted(tf)), BATCH)
case("no_examples", lambda tf, x: tf.parse_example(x, wanted(tf)), strings([]))
case("example_scalar", lambda tf, x: tf.parse_example(x, wanted(tf)), strings(FULL))
for name, text in {
    "full": FULL,
    "part": PART,
    "unpacked": UNPACKED,
    "merged": FULL + PART,
    "lacking": example(xy=[1.0, 2.0]),
    "empty_list": example(n=[1], xy=delimited(2)),
    "short": example(n=[1], xy=[1.0]),
    "uneven": example(n=[1], w=[1.0]),
    "mistyped": example(n=[1.0]),
    "mistyped_sparse": example(n=[1], ids=[b"a"]),
    "cut": FULL[:-3],
    "junk": b"not an example",
}.items():
    case("single_" + name, lambda tf, x: tf.parse_single_example(x, wanted(tf)), strings(text))
case("single_vector", lambda tf, x: tf.parse_single_example(x, wanted(tf)), BATCH)
case(
    "sparse_feature",
    lambda tf, x: tf.parse_example(x, {"s": tf.SparseFeature("ids", "w", tf.float32, 10)}),
    BATCH,
    names=False,
)
for name, make in {
    "nothing": lambda tf: {},
    "int32": lambda tf: {"a": tf.FixedLenFeature([], tf.int32)},
    "unknown_size": lambda tf: {"a": tf.FixedLenFeature([None], tf.int64)},
    "required_rows": lambda tf: {"a": tf.FixedLenSequenceFeature([], tf.int64)},
    "no_feature": lambda tf: {"a": tf.int64},
    "bad_default": lambda tf: {"a": tf.FixedLenFeature([2], tf.int64, [1, 2, 3])},
}.items():
    fails("features_" + name, lambda tf, make=make: tf.parse_example([FULL], make(tf)))

STORY = FULL + lists(frames=[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], tags=[[b"a", b"b"], None, [b"c"]])
SHORT = PART + lists(frames=[[7.0, 8.0]], marks=[[1], [2]])


def in_sequence(tf):
    context = {key: wanted(tf)[key] for key in ("n", "ids")}
    return context, {
        "frames": tf.FixedLenSequenceFeature([2], tf.float32),
        "marks": tf.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "tags": tf.VarLenFeature(tf.string),
    }


for name, text in {
    "story": STORY,
    "short": SHORT,
    "lacking": FULL,
    "uneven": FULL + lists(frames=[[1.0]]),
    "mistyped": FULL + lists(frames=[[1, 2]]),
}.items():
    case(
        "sequence_" + name,
        lambda tf, x: tf.parse_single_sequence_example(x, *in_sequence(tf)),
        strings(text),
    )
case(
    "sequences",
    lambda tf, x: tf.io.parse_sequence_example(x, *in_sequence(tf)),
    strings([STORY, SHORT]),
)

DEFAULTS = [[-1], [0.5], ["none"]]
for name, rows in {
    "plain": [b"1,2.5,a", b"-7,-1e-3,caf\xc3\xa9", b",,", b'"3"," 4 ","say ""hi"", ok"'],
    "odd_numbers": [
        b" 12 ,inf,x",
        b"2147483647,1e40,x",
        b"007,.5,x",
        b"0,3.14159265358979323846,x",
    ],
    "exponents": [b"0,1E+2,x", b"0,5.,x", b"0,+2,x", b"0,-0.0,x", b"0,1e-30,x", b"0,nan,x"],
    "matrix": [[b"1,2,a"], [b'3,4,"two\nlines"']],
    "scalar": b'1,2,""',
    "none": [],
    "few": [b"1,2"],
    "many": [b"1,2,a,b"],
    "blank": [b""],
    "float_for_int": [b"1.5,2,a"],
    "overflow": [b"2147483648,2,a"],
    "lone_sign": [b"1,-,a"],
    "stray_quote": [b'1,2,a"b'],
    "open_quote": [b'1,2,"a'],
    "after_quote": [b'1,2,"a"b'],
    "return": [b"1,2,a\r"],
}.items():
    case("csv_" + name, lambda tf, x: tf.decode_csv(x, DEFAULTS), strings(rows))
case(
    "csv_options",
    lambda tf, x: tf.decode_csv(
        x, [np.int64(9), np.float64(1), "z"], ";", False, None, "NA", [0, 2, 3]
    ),
    strings([b'NA;skip;0.1;a""b;more', b"9007199254740993;;NA;NA"]),
)
case("csv_required", lambda tf, x: tf.decode_csv(x, [[], [1]]), strings([b"1,", b",2"]))
fails("csv_bool", lambda tf: tf.decode_csv("1", [[True]]))
fails("csv_long_default", lambda tf: tf.decode_csv("1", [[1, 2]]))
fails("csv_unsorted", lambda tf: tf.decode_csv("1,2", [[1], [1]], select_cols=[1, 0]))

RAW = strings([[b"\1\0\0\x3f\2\0\0\0"], [b"abcdefgh"]])
for kind in "uint8", "int16", "float16", "int32", "float32", "int64":
    case("raw_" + kind, lambda tf, x, kind=kind: tf.decode_raw(x, kind), RAW)
case("raw_big_endian", lambda tf, x: tf.decode_raw(x, tf.int32, False), RAW)
case("raw_empty", lambda tf, x: tf.decode_raw(x, tf.int32), strings([b"", b""]))
case("raw_uneven", lambda tf, x: tf.decode_raw(x, tf.uint8), strings([b"a", b"bc"]))
case("raw_odd", lambda tf, x: tf.decode_raw(x, tf.int32), strings(b"abc"))
for kind, text in {"GZIP": gzip.compress(b"ab\0"), "ZLIB": zlib.compress(b""), "": b"x"}.items():
    case("inflate_" + kind, lambda tf, x, k=kind: tf.decode_compressed(x, k), strings([text]))
case("inflate_junk", lambda tf, x: tf.decode_compressed(x, "GZIP"), strings(b"not compressed"))
case(
    "json",
    lambda tf, x: tf.parse_example(tf.decode_json_example(x), wanted(tf)),
    strings([b'{"features": {"feature": {"n": {"int64List": {"value": ["5"]}}}}}']),
)
case("json_junk", lambda tf, x: tf.decode_json_example(x), strings(b"{"))


def sparse_round_trip(tf, x):
    ids = tf.parse_example(x, wanted(tf))["ids"]
    twice = tf.stack([tf.serialize_sparse(ids)] * 2)
    rows = tf.serialize_many_sparse(ids)
    return tf.deserialize_many_sparse(rows, tf.int64), tf.deserialize_many_sparse(
        twice, tf.int64, 3
    )


case("serialized_sparse", sparse_round_trip, BATCH)


@program
def messages(tf):
    train = tf.train
    one = train.Feature(int64_list=train.Int64List(value=np.array([1, -2])))
    two = train.Feature(float_list=train.FloatList(value=[0.5, 2]))
    text = train.Feature(bytes_list=train.BytesList(value=[b"a"]))
    whole = train.SequenceExample(
        context=train.Features(feature={"one": one}),
        feature_lists=train.FeatureLists(
            feature_list={"x": train.FeatureList(feature=[two, text])}
        ),
    )
    return whole.SerializeToString(), str(whole), str(train.Example.FromString(FULL))


@program
def record_files(tf):
    seen = []
    with tempfile.TemporaryDirectory() as folder:
        path, io = os.path.join(folder, "data"), tf.python_io
        for options, inflate in [
            (None, bytes),
            ("GZIP", gzip.decompress),
            (io.TFRecordOptions(io.TFRecordCompressionType.ZLIB), zlib.decompress),
        ]:
            with io.TFRecordWriter(path, options) as writer:
                for record in FULL, b"", b"text":
                    writer.write(record)
                writer.flush()
            with open(path, "rb") as file:
                seen += [inflate(file.read()), list(io.tf_record_iterator(path, options))]
        return seen + [
            raised(lambda: writer.write(b"late")),
            raised(lambda: list(io.tf_record_iterator(path))),
            raised(lambda: list(io.tf_record_iterator(path + "x"))),
            raised(lambda: io.TFRecordWriter(os.path.join(folder, "no", "folder"))),
            raised(lambda: io.TFRecordOptions("LZ4")),
        ]


@program
def whole_files(tf):
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        path, content = os.path.join(folder, "new", "b.txt"), tf.placeholder(tf.string)
        write, read = tf.write_file(path, content), tf.read_file(path)
        seen = [raised(lambda: session.run(read))]
        for text in b"first\0", b"":
            session.run(write, {content: text})
            seen.append(session.run(read))
        session.run(tf.write_file(path.replace("b.txt", "a.txt"), "a"))
        once = tf.io.match_filenames_once(os.path.join(folder, "*", "*.txt"))
        session.run(tf.local_variables_initializer())
        found = session.run([once, tf.matching_files([path, folder + "/none*"])])
        return seen, once.name, [[os.path.basename(name) for name in names] for names in found]
