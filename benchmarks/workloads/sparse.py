"""Sparse tensors and strings."""

import numpy as np

from benchmarks.workloads import sweep

SIDE = 2000


def indices(count, seed=0, ordered=True):
    def make(random, dtype):
        flat = np.random.RandomState(seed).choice(SIDE * SIDE, count, replace=False)
        return np.stack(np.divmod(np.sort(flat) if ordered else flat, SIDE), 1).astype(np.int64)

    return make


def entries(count, **options):
    return [indices(count, **options), (count,)]


def square(tf, indices, values):
    return tf.SparseTensor(indices, values, [SIDE, SIDE])


def sentences(count):
    def make(random, dtype):
        rows = random.randint(0, 100000, (count, 8))
        return np.array([" ".join(f"w{n}" for n in row).encode() for row in rows], object)

    return [make]


def token_ids(tf, lines):
    return tf.string_to_hash_bucket_fast(tf.string_split(lines).values, 1000)


def cleaned_lengths(tf, lines):
    return tf.strings.length(tf.regex_replace(tf.strings.upper(lines), "[0-4]+", ""))


WORKLOADS = (
    sweep(
        "sparse matmul",
        lambda tf, i, v, b: tf.sparse_tensor_dense_matmul(square(tf, i, v), b),
        [*entries(100), (SIDE, 4)],
        [*entries(100000), (SIDE, 64)],
    )
    + sweep(
        "sparse to dense",
        lambda tf, i, v: tf.sparse_to_dense(i, [SIDE, SIDE], v)[:8],
        entries(100),
        entries(100000),
        ["float32"],
    )
    + sweep(
        "sparse sum",
        lambda tf, i, v: tf.sparse_reduce_sum(square(tf, i, v), 1),
        entries(100),
        entries(100000),
    )
    + sweep(
        "sparse add",
        lambda tf, i, v, j, w: tf.sparse_add(square(tf, i, v), square(tf, j, w)).values,
        entries(100) + entries(100, seed=1),
        entries(100000) + entries(100000, seed=1),
        ["float32"],
    )
    + sweep(
        "sparse reorder",
        lambda tf, i, v: tf.sparse_reorder(square(tf, i, v)).values,
        entries(100, ordered=False),
        entries(50000, ordered=False),
        ["float32"],
    )
    + sweep("split and hash", token_ids, sentences(8), sentences(5000), ["string"])
    + sweep("regex replace", cleaned_lengths, sentences(8), sentences(2000), ["string"])
    + sweep(
        "numbers to text and back",
        lambda tf, x: tf.string_to_number(tf.as_string(x), x.dtype),
        [(32,)],
        [(20000,)],
        ["float32", "int32"],
    )
)
