"""Gathers, scatters and other rearrangements."""

import numpy as np

from benchmarks.workloads import sweep


def below(limit, *shape):
    return lambda random, dtype: random.randint(0, limit, shape).astype("int32")


def repeating(limit, size):
    return lambda random, dtype: random.randint(0, limit, size).astype(dtype)


def ascending(size):
    return lambda random, dtype: np.sort(random.randint(0, size, size)).astype(dtype)


def scatter_add(tf, indices, updates):
    table = tf.Variable(tf.zeros([20000, updates.shape[1]], updates.dtype))
    # Reading one row keeps the fetch small, and a minimum makes every run give the same answer.
    return tf.minimum(tf.scatter_add(table, indices, updates)[indices[0]], 0)


def patches(tf, x):
    return tf.extract_image_patches(x, [1, 3, 3, 1], [1] * 4, [1] * 4, "SAME")


WORKLOADS = (
    sweep(
        "gather",
        lambda tf, x, i: tf.gather(x, i),
        [(50, 8), below(50, 20)],
        [(20000, 64), below(20000, 40000)],
    )
    + sweep(
        "gather_nd",
        lambda tf, x, i: tf.gather_nd(x, i),
        [(9, 9), below(9, 20, 2)],
        [(500, 500), below(500, 500000, 2)],
    )
    + sweep(
        "scatter_add", scatter_add, [below(20000, 20), (20, 8)], [below(20000, 30000), (30000, 64)]
    )
    + sweep(
        "split and concat",
        lambda tf, x: tf.concat(tf.split(x, 4, 1)[::-1], 1),
        [(8, 16)],
        [(2000, 1000)],
    )
    + sweep(
        "pad",
        lambda tf, x: tf.pad(x, [[0, 0], [2, 2], [2, 2], [0, 0]], "REFLECT"),
        [(1, 6, 6, 3)],
        [(16, 64, 64, 16)],
        ["float32"],
    )
    + sweep("boolean_mask", lambda tf, x: tf.boolean_mask(x, x < x[0, 0]), [(8, 16)], [(1000, 500)])
    + sweep("unique", lambda tf, x: tf.unique(x), [repeating(20, 100)], [repeating(20000, 300000)])
    + sweep(
        "dynamic_partition",
        lambda tf, x, p: tf.dynamic_partition(x, p, 4),
        [(20, 4), below(4, 20)],
        [(100000, 16), below(4, 100000)],
        ["float32"],
    )
    + sweep(
        "searchsorted",
        lambda tf, s, v: tf.searchsorted(s, v),
        [ascending(50), repeating(50, 20)],
        [ascending(10000), repeating(10000, 50000)],
        ["float32"],
    )
    + sweep("image patches", patches, [(1, 6, 6, 3)], [(8, 32, 32, 16)], ["float32"])
)
