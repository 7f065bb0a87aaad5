"""Ragged tensors, and the functions of strings that give them."""

import numpy as np

from tests.oracle.harness import fails, program

ROWS = [[3, 1, 4, 1], [], [5, 9, 2], [6], []]
NESTED = [[[1, 2], [3]], [], [[], [4, 5, 6]]]
WORDS = [["a", "b", "c", "d"], ["e"], [], ["f", "g"]]
TEXTS = ["Göödnight".encode(), b"", "\U0001f60a\u4e2d".encode()]
BROKEN = [b"a\xffb\xe4\xb8", b"\x01\xc3\xa9"]


def seen(tf, items, feeds=None):
    """Each item's kind, static shape and value."""
    with tf.Session() as session:
        values = session.run(items, feeds)

    def plain(item, value):
        if isinstance(item, tf.SparseTensor):
            return list(value)
        if isinstance(item, tf.RaggedTensor):
            return item.shape.as_list()[1:], value.flat_values, list(value.nested_row_splits)
        return item.shape.ndims, value

    return [plain(*pair) for pair in zip(items, values)]


@program
def made(tf):
    ragged, values = tf.RaggedTensor, [3, 1, 4, 1, 5, 9, 2, 6]
    dense = [[5, 7, 0], [0, 3, 0], [0, 0, 0]]
    return seen(
        tf,
        [
            tf.ragged.constant(ROWS),
            tf.ragged.constant(NESTED, tf.float32),
            tf.ragged.constant(WORDS, row_splits_dtype=tf.int32),
            tf.ragged.constant([[[1, 2]], [], [[3, 4], [5, 6]]], ragged_rank=1),
            tf.ragged.constant([[], []]),
            tf.ragged.constant([1, 2]),
            ragged.from_row_splits(values, [0, 4, 4, 7, 8, 8]),
            ragged.from_row_lengths(values, [4, 0, 3, 1, 0]),
            ragged.from_row_starts(values, [0, 4, 4, 7, 8]),
            ragged.from_row_limits(values, [4, 4, 7, 8, 8]),
            ragged.from_value_rowids(values, [0, 0, 0, 0, 2, 2, 2, 3], 5),
            ragged.from_value_rowids(values, [0, 0, 0, 0, 2, 2, 2, 3]),
            ragged.from_nested_row_splits(values, [[0, 1, 3], [0, 4, 4, 8]]),
            ragged.from_tensor(dense),
            ragged.from_tensor(dense, [1, 0, 9]),
            ragged.from_tensor(dense, padding=0),
            ragged.from_tensor([dense, dense], padding=0, ragged_rank=2),
            ragged.from_sparse(tf.ragged.constant(ROWS).to_sparse()),
            tf.ragged.row_splits_to_segment_ids([0, 3, 3, 5]),
            tf.ragged.segment_ids_to_row_splits([0, 0, 2], 4),
        ],
    )


@program
def taken_apart(tf):
    items = []
    pairs = tf.ragged.constant([[[1, 2]], [], [[3, 4], [5, 6]]], ragged_rank=1)
    for x in tf.ragged.constant(ROWS), tf.ragged.constant(NESTED), pairs:
        items += [x.nrows(), x.row_lengths(), x.row_starts(), x.row_limits(), x.value_rowids()]
        items += [x.bounding_shape(), x.to_tensor(), x.to_tensor(-1), x.to_sparse()]
        items += [x[2], x[-1], x[1:], x[:0], tf.ragged.map_flat_values(tf.multiply, x, x)]
    nested, words = tf.ragged.constant(NESTED), tf.ragged.constant(WORDS)
    return seen(tf, [*items, nested.row_lengths(2), words.to_tensor()])


@program
def fed_and_differentiated(tf):
    x = tf.ragged.placeholder(tf.float32, 1, [])
    dense = x.to_tensor()
    slope = tf.convert_to_tensor(tf.gradients(dense * dense, x.values)[0])
    value = tf.ragged.constant_value(ROWS, np.float32)
    return str(value), value.shape, seen(tf, [x, dense, slope], {x: value})


def refuses(name, make):
    fails(name, lambda tf: seen(tf, [make(tf)]))


def fed(tf, values):
    return tf.placeholder_with_default(np.array(values), [None])


refuses("falling splits", lambda tf: tf.RaggedTensor.from_row_splits([1, 2], fed(tf, [0, 3, 2])))
refuses("short lengths", lambda tf: tf.RaggedTensor.from_row_lengths([1, 2], fed(tf, [1])))
refuses("falling ids", lambda tf: tf.RaggedTensor.from_value_rowids([1, 2], fed(tf, [1, 0])))
refuses("mixed depths", lambda tf: tf.ragged.constant([[1], 2]))
refuses("gaps", lambda tf: tf.RaggedTensor.from_sparse(tf.SparseTensor([[0, 1]], [1], [1, 2])))
refuses("strict decoding", lambda tf: tf.strings.unicode_decode(BROKEN, "UTF-8", "strict"))
refuses("strict encoding", lambda tf: tf.strings.unicode_encode([0x110000], "UTF-8", "strict"))
refuses("no such encoding", lambda tf: tf.strings.unicode_decode(TEXTS, "nonsense"))
refuses("no width", lambda tf: tf.strings.ngrams(["a"], 0))


@program
def code_points(tf):
    s, wide = tf.strings, [text.decode().encode("utf-16-be") for text in TEXTS]
    return seen(
        tf,
        [
            s.unicode_decode(TEXTS[0], "UTF-8"),
            s.unicode_decode([TEXTS, TEXTS], "UTF-8"),
            s.unicode_decode(tf.ragged.constant([TEXTS, []]), "UTF-8"),
            s.unicode_decode(BROKEN, "UTF-8", "ignore"),
            s.unicode_decode(BROKEN, "UTF-8", "replace", 63, True),
            *s.unicode_decode_with_offsets(TEXTS + BROKEN, "UTF-8"),
            *s.unicode_decode_with_offsets(wide, "UTF-16-BE"),
            s.unicode_split(TEXTS[2], "UTF-8"),
            *s.unicode_split_with_offsets(TEXTS, "UTF-8"),
            s.unicode_encode(s.unicode_decode(TEXTS, "UTF-8"), "UTF-32-BE"),
            s.unicode_encode([72, 0xD800, 0x110000, 0xFFFF], "UTF-8"),
            s.unicode_encode([[[72, 105]], [[0x4E2D, 33]]], "UTF-8"),
        ],
    )


@program
def tokens(tf):
    s, lines = tf.strings, ["a b  c", "", "d"]
    return seen(
        tf,
        [
            s.bytes_split("abc"),
            s.bytes_split(lines),
            s.bytes_split([lines]),
            s.split(lines, result_type="RaggedTensor"),
            s.split([lines], " ", 1, "RaggedTensor"),
            s.split("a b", result_type="RaggedTensor"),
            tf.string_split(lines, result_type="RaggedTensor"),
        ],
    )


@program
def ngrams(tf):
    words, grams = tf.ragged.constant(WORDS), tf.strings.ngrams
    return seen(
        tf,
        [
            grams(WORDS[0], 2),
            grams([WORDS[0]] * 2, 3, "|"),
            grams(words, [1, 3]),
            grams(words, 3, preserve_short_sequences=True),
            grams(words[:2], 3, pad_values=("<", ">")),
            grams(words[:2], 4, pad_values="_", padding_width=1, preserve_short_sequences=True),
            grams(tf.ragged.constant([WORDS, []]), 2),
        ],
    )
