"""Ragged and sparse tensors, and strings, run eagerly."""

import numpy as np

from tests.oracle.cases.v2_arrays import slopes
from tests.oracle.harness import eager, f32, raised

ROWS = [[3, 1, 4, 1], [], [5, 9, 2], [6]]
DEEP = [[[1, 2], [3]], [], [[4], [], [5, 6, 7]]]
PAIRS = [[[1, 2], [3, 4]], [[5, 6]], []]
WORDS = [["So", " long"], ["thanks", "for", "7"]]


def ragged(name, function):
    """`function` gets tensors of ROWS, of DEEP, and of PAIRS with a dense last axis."""

    def run(tf):
        make = tf.ragged.constant
        found = function(tf, make(ROWS), make(DEEP), make(PAIRS, ragged_rank=1))
        return [x.to_list() if isinstance(x, tf.RaggedTensor) else x for x in found]

    eager(name, run)


ragged("printing", lambda tf, r, d, p: [repr(r), str(d), repr(tf.cast(r, tf.float32) / 10)])
ragged("as_arrays", lambda tf, r, d, p: [*r.numpy(), r[:1].numpy(), *p.numpy(), *r])
ragged("shapes", lambda tf, r, d, p: [r.shape, p.shape, d.bounding_shape(), tf.size(d), tf.rank(p)])
ragged(
    "lengths",
    lambda tf, r, d, p: [d.nested_row_lengths(), d.nested_value_rowids(), p.row_lengths(2)],
)
ragged("rows", lambda tf, r, d, p: [r[0], r[-1], r[1:3], r[::-2], d[2][2], d[2, 2, 1], p[0, 1]])
ragged("columns", lambda tf, r, d, p: [r[:, :2], r[:, -2:], r[:, ::-1], r[1:, 3:0:-2], d[..., 1:]])
ragged(
    "new_axes",
    lambda tf, r, d, p: [r[None], r[:, None], r[..., None], p[:, :, 0], r[:, None][:, 0]],
)
ragged("bad_keys", lambda tf, r, d, p: [raised(lambda k=k: r[k]) for k in (4, np.s_[:, 0])])
ragged(
    "operators", lambda tf, r, d, p: [r + 1, 2 * d, r * r, -r, r > 2, r // 2, r / 2, r == 1, r != r]
)
ragged(
    "broadcasts",
    lambda tf, r, d, p: [
        r + [[1], [2], [3], [4]],
        p * [10, 100],
        d + d[:, :, None][:, :, 0],
        tf.constant(2) * r,
        r[:, None] + [[1], [2]],
    ],
)
ragged(
    "mismatch", lambda tf, r, d, p: [raised(lambda: r + r[::-1]), raised(lambda: r + [[1, 2]] * 4)]
)
ragged(
    "elementwise",
    lambda tf, r, d, p: [
        tf.square(r),
        tf.maximum(2, d),
        tf.add_n([r, r]),
        tf.nn.relu(r - 3),
        tf.ones_like(p),
        tf.where(r > 2, r, -1),
        tf.where(r > 4),
        tf.one_hot(r, 2),
    ],
)
ragged(
    "dense",
    lambda tf, r, d, p: [
        r.to_tensor(-1),
        p.to_tensor([7, 8]),
        r.to_tensor(shape=[5, 2]),
        d.to_tensor(shape=[None, 2, 4]),
        p.to_tensor(shape=[2, 3, 2]),
        p.to_sparse(),
    ],
)
ragged(
    "merged",
    lambda tf, r, d, p: [
        d.merge_dims(0, 1),
        d.merge_dims(1, 2),
        d.merge_dims(0, -1),
        p.merge_dims(1, 2),
    ],
)
ragged(
    "concat",
    lambda tf, r, d, p: [
        tf.concat([r, [[7]]], 0),
        tf.concat([r, r, [[0]] * 4], 1),
        tf.concat([d, d], 2),
        tf.concat([p, p], -1),
    ],
)
ragged(
    "stack",
    lambda tf, r, d, p: [
        tf.stack([r, r[:2]]),
        tf.stack([r, r], 1),
        tf.ragged.stack([[1, 2], [3]]),
        tf.ragged.stack([tf.ones([1, 2]), tf.ones([2, 1])]),
    ],
)
ragged(
    "tiles",
    lambda tf, r, d, p: [
        tf.tile(r, [2, 2]),
        tf.tile(p, [1, 2, 2]),
        tf.reverse(d, [0, 2]),
        tf.squeeze(tf.expand_dims(d, 2), [2]),
    ],
)
ragged(
    "gather",
    lambda tf, r, d, p: [
        tf.gather(r, [2, 0]),
        tf.gather(d, 2),
        tf.gather(tf.range(10) * 2, r),
        tf.gather(r, [[0], [3]]),
        tf.gather(r, r[:, :1] * 0, batch_dims=1),
        tf.gather(r[2:], [0, 0], axis=1),
        tf.gather_nd(d, [[0, 1], [2, 2]]),
    ],
)
ragged(
    "masks",
    lambda tf, r, d, p: [
        tf.ragged.boolean_mask(r, r > 2),
        tf.ragged.boolean_mask(d, [True, False, True]),
        tf.ragged.boolean_mask([[1, 2], [3, 4]], [[True, False], [True, True]]),
    ],
)
ragged(
    "partitions",
    lambda tf, r, d, p: [
        tf.ragged.stack_dynamic_partitions(x, [2, 0, 2, 0], 4) for x in (r, [1, 2, 3, 4])
    ],
)
ragged(
    "ranges",
    lambda tf, r, d, p: [
        tf.ragged.range([2, 0, 3]),
        tf.ragged.range([5, 1], 0, -2),
        tf.ragged.range(0, [1.0], 0.25),
    ],
)
ragged(
    "sums",
    lambda tf, r, d, p: [tf.reduce_sum(x, a) for x in (d, p) for a in (None, 0, 1, -1, [1, 2])],
)
ragged(
    "reductions",
    lambda tf, r, d, p: [
        tf.reduce_max(r, 1),
        tf.reduce_min(r, 0),
        tf.reduce_prod(r, 1, True),
        tf.reduce_mean(r, 1),
        tf.reduce_any(r > 5, 1),
        tf.reduce_all(r > 1, 1),
        tf.math.reduce_std(r / 1, 0),
    ],
)
ragged("softmax", lambda tf, r, d, p: [tf.nn.softmax(tf.cast(r, tf.float32))])
ragged(
    "embeddings",
    lambda tf, r, d, p: [
        tf.nn.embedding_lookup(tf.eye(10, 2), r),
        tf.nn.embedding_lookup_sparse(tf.eye(10), r, None, "sum"),
    ],
)
ragged(
    "in_a_function",
    lambda tf, r, d, p: tf.function(lambda x, y: [x[:, :1] + 1, tf.reduce_sum(y, 1)])(d, p),
)
ragged(
    "needs_dense",
    lambda tf, r, d, p: [tf.reshape(r, [-1]), raised(lambda: tf.sort(r)), raised(lambda: bool(r))],
)


@eager
def constructors(tf):
    kind, values = tf.RaggedTensor, tf.range(6)
    uniform = kind.from_uniform_row_length(kind.from_row_lengths(values, [1, 2, 0, 3]), 2)
    return [
        uniform,
        uniform.shape,
        kind.from_nested_row_lengths(values, [[2, 0], [4, 2]]),
        kind.from_nested_value_rowids(values, [[0, 2], [0, 0, 0, 1, 1, 1]], [4, 2]),
        kind.from_tensor([[1, 0], [2, 3]]).shape,
        kind.from_tensor([[[1, 0], [2, 3]]], lengths=([2], [1, 2])),
        uniform.with_row_splits_dtype(tf.int32),
        raised(lambda: kind.from_row_splits(values, [0, 9])),
    ]


@eager
def ragged_gradient(tf):
    def means(x):
        rows = tf.RaggedTensor.from_row_lengths(x, [2, 3])
        return (rows * tf.reduce_mean(rows, 1, True))[:, ::-1].to_tensor()

    return slopes(tf, means, f32([1, 2, 3, 4, 5]))


@eager
def strings(tf):
    text, words = tf.strings, tf.ragged.constant(WORDS)
    return [
        text.split("a b  c"),
        text.split(["a,b", ""], ","),
        text.split(words, "o", 1),
        text.length("é", "UTF8_CHAR"),
        text.length(words),
        text.substr(words, 0, 2),
        text.upper(text.strip(words)),
        text.regex_replace(words, "o", "0"),
        text.join([words, "!"], "-"),
        text.reduce_join(words, 1, separator="|"),
        text.reduce_join([["a", "b"]], 1, True),
        text.to_number("2", tf.int32),
        text.to_hash_bucket_fast(words, 7),
        text.unicode_split("hé", "UTF-8"),
        text.as_string(tf.ragged.constant(ROWS)),
    ]


@eager
def crosses(tf):
    inputs = [[["a"], ["b"]], tf.ragged.constant([[1, 2], []], tf.int64)]
    parts = [inputs[1].to_sparse(), tf.constant(inputs[0])]
    return (
        tf.ragged.cross(inputs),
        tf.ragged.cross_hashed(inputs, 99),
        tf.sparse.cross(parts, separator="+"),
    )


@eager
def sparse(tf):
    x, ops = tf.sparse.from_dense([[0, -2.0, 3], [4, 0, 0]]), tf.sparse
    return [
        str(x),
        tf.abs(x),
        tf.square(x * 2.0),
        ops.add(x, x, 5),
        ops.concat(1, [x, x]),
        ops.split(x, 2, -1),
        ops.reduce_sum(x, 0, True, True),
        ops.reduce_max(x, 1),
        ops.map_values(tf.multiply, x, x),
        ops.segment_sum(tf.eye(3), [0, 2], [1, 1], 3),
        ops.bincount([[1, 900, 1], [0, 4, 4]], axis=-1),
        ops.bincount([3, 1, 3], [0.5, 1, 2], maxlength=9),
        ops.sampled_addmm(x.indices, x.values, [2, 3], tf.ones([2, 2]), tf.eye(2, 3), 2.0),
    ]


def _example(tf, **features):
    lists = {key: {"int64_list": {"value": value}} for key, value in features.items()}
    return tf.train.Example(features={"feature": lists}).SerializeToString()


@eager
def ragged_features(tf):
    kind = tf.io.RaggedFeature
    records = [
        _example(
            tf, v=[1, 2, 3, 4], splits=[0, 1, 4], lengths=[3, 1], starts=[0, 2], ids=[0, 0, 2, 2]
        ),
        _example(tf, v=[5, 6], splits=[0, 2], lengths=[0, 2], starts=[0], ids=[1, 1]),
    ]
    parts = [kind.RowSplits("splits"), kind.RowLengths("lengths"), kind.RowStarts("starts")]
    parts += [kind.ValueRowIds("ids"), kind.UniformRowLength(2)]
    features = {str(at): kind(tf.int64, "v", [part]) for at, part in enumerate(parts)}
    features["v"] = kind(tf.int64)
    return tf.io.parse_example(records, features), tf.io.parse_example(records[0], features)


eager("decode_fixed", lambda tf: tf.io.decode_raw(["a", "bcdef"], tf.int16, fixed_length=4))
eager("decode_csv", lambda tf: tf.io.decode_csv("1,?,x", [0, 2.0], ",", True, "?", [0, 1]))

eager(
    "scripts",
    lambda tf: tf.strings.unicode_script([*map(ord, "a1яΩ中あ한ع\u0301"), -1, 0x378, 0xD800]),
)


@eager
def gradients_of_composites(tf):
    rows = tf.ragged.constant([[[1.0, 2]], [[3], []]])
    with tf.GradientTape() as tape:
        tape.watch(rows)
        squares = rows * rows
    return tape.gradient(squares, rows)


ragged(
    "dynamic_shape",
    lambda tf, r, d, p: [tf.shape(p)[0], tf.shape(p)[2], raised(lambda: tf.shape(p)[1])],
)
ragged(
    "asserted",
    lambda tf, r, d, p: [
        raised(lambda y=y: tf.debugging.assert_less(r, y)) for y in (r + 1, r, 10)
    ],
)
ragged("their_specs", lambda tf, r, d, p: [repr(tf.RaggedTensorSpec.from_value(p))])


@eager
def protos(tf):
    kind, names = tf.compat.v1.Summary, ["tag", "simple_value", "image"]
    values = [kind.Value(tag="a", simple_value=2), kind.Value(image={"height": 3})]
    records, types = [x.SerializeToString() for x in values], [tf.string, tf.float32, tf.string]
    found = tf.io.decode_proto(records, "tensorflow.Summary.Value", names, types)
    lists = tf.io.decode_proto(
        ["value: [1, 2]", ""], "tensorflow.Int64List", ["value"], [tf.int64], message_format="text"
    )
    return [
        found,
        lists,
        tf.io.encode_proto(*found, names, "tensorflow.Summary.Value"),
        raised(lambda: tf.io.decode_proto(records, "tensorflow.Nothing", names, types)),
        raised(lambda: tf.io.decode_proto(["\x12"], "tensorflow.Summary.Value", names, types)),
    ]
