"""Segment reductions, top_k and sorting, edit distance, and conv3d."""

import numpy as np

from benchmarks.workloads import sweep


def ids_below(rows, segments, in_order=False):
    def make(random, dtype):
        ids = random.randint(0, segments, rows).astype("int32")
        return np.sort(ids) if in_order else ids

    return make


def distinct(*shape):
    """No ties, which PyTorch orders in its own way."""
    return lambda random, dtype: random.permutation(np.prod(shape)).reshape(shape).astype(dtype)


def _words(count, length):
    return lambda random, dtype: random.randint(1, 27, (count, length)).astype(dtype)


def _edit_distance(tf, hypotheses, truths):
    indices = np.argwhere(np.ones(hypotheses.shape.as_list()))
    shape = hypotheses.shape.as_list()
    return tf.edit_distance(
        *(tf.SparseTensor(indices, tf.reshape(x, [-1]), shape) for x in (hypotheses, truths))
    )


def _conv3d_twin(torch, x, w):
    y = torch.conv3d(x.permute(0, 4, 1, 2, 3), w.permute(4, 3, 0, 1, 2), padding=1)
    return y.permute(0, 2, 3, 4, 1)


WORKLOADS = (
    sweep(
        "segment_sum",
        lambda tf, x, ids: tf.segment_sum(x, ids),
        [(20, 8), ids_below(20, 5, in_order=True)],
        [(50000, 64), ids_below(50000, 2000, in_order=True)],
    )
    + sweep(
        "unsorted_segment_max",
        lambda tf, x, ids: tf.unsorted_segment_max(x, ids, x.shape[0] // 20),
        [(40, 8), ids_below(40, 2)],
        [(50000, 32), ids_below(50000, 2500)],
        ["float32", "int32"],
    )
    + sweep(
        "sparse_segment_mean",
        lambda tf, x, rows, ids: tf.sparse_segment_mean(x, rows, ids),
        [(20, 8), ids_below(30, 20), ids_below(30, 5, in_order=True)],
        [(10000, 64), ids_below(80000, 10000), ids_below(80000, 4000, in_order=True)],
        ["float32"],
    )
    + sweep(
        "top_k",
        lambda tf, x: list(tf.nn.top_k(x, 10)),
        [distinct(4, 20)],
        [distinct(256, 5000)],
        twin=lambda torch, x: list(x.topk(10)),
    )
    + sweep(
        "sort",
        lambda tf, x: tf.sort(x),
        [distinct(4, 20)],
        [distinct(100, 2000)],
        ["float32"],
        twin=lambda torch, x: x.sort()[0],
    )
    + sweep("edit_distance", _edit_distance, [_words(4, 10)] * 2, [_words(500, 60)] * 2, ["int32"])
    + sweep(
        "conv3d",
        lambda tf, x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"),
        [(1, 4, 4, 4, 2), (3, 3, 3, 2, 4)],
        [(2, 12, 24, 24, 16), (3, 3, 3, 16, 32)],
        ["float32"],
        twin=_conv3d_twin,
    )
)
