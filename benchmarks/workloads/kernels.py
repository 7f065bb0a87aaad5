"""The hot kernels, one a run."""

import numpy as np

from benchmarks.workloads import Workload, draw_inputs, fed, torch_filter, weights
from benchmarks.workloads._sizes import Sizes
from benchmarks.workloads.segments import distinct, ids_below

_sizes = Sizes()
about, one_of = _sizes.about, _sizes.one_of


def batch(usual):
    return one_of(usual, 1, 1, 3, usual - 1)


def channels(usual):
    return one_of(usual, 3, 24, 37, 100)


def by(sizes):
    return "x".join(map(str, sizes))


def matmul(kind, *sizes):
    rows, depth, columns = sizes = about(*sizes)
    return fed(
        f"matmul {kind}, {by(sizes)}",
        lambda tf, a, b: tf.matmul(a, b),
        [(rows, depth), (depth, columns)],
        twin=lambda torch, a, b: a @ b,
    )


def conv(shape, taps, features, stride=1, padding="SAME"):
    """As in a model, the input is fed and the filter is a variable."""
    rank = len(shape) - 2

    def draw():
        return weights(np.random.RandomState(1), *[taps] * rank, shape[-1], features)

    def function(tf, x):
        convolve = tf.nn.conv2d if rank == 2 else tf.nn.conv3d
        return convolve(x, tf.Variable(draw()), [1, *[stride] * rank, 1], padding)

    def twin(torch):
        x = torch.from_numpy(draw_inputs([shape], "float32")[0]).movedim(-1, 1)
        w, convolve = torch_filter(torch, draw()), torch.conv2d if rank == 2 else torch.conv3d
        pad = taps // 2 if padding == "SAME" else 0
        return lambda: convolve(x, w, None, stride, pad).movedim(1, -1)

    name = f"conv{rank}d {by([taps] * rank)} {padding} stride {stride}, {by(shape)} to {features}"
    return Workload(name, fed(name, function, [shape]).build, twin)


def pool(kind, shape, taps, stride):
    def function(tf, x):
        return getattr(tf.nn, kind)(x, [1, taps, taps, 1], [1, stride, stride, 1], "VALID")

    def twin(torch, x):
        pool2d = getattr(torch.nn.functional, kind + "2d")
        return pool2d(x.movedim(-1, 1), taps, stride).movedim(1, -1)

    return fed(f"{kind} {taps}x{taps} stride {stride}, {by(shape)}", function, [shape], twin=twin)


def torch_segment_sum(segments):
    return lambda torch, x, i: x.new_zeros(segments, x.shape[1]).index_add_(0, i, x)


def sorted_sum(rows, width, segments):
    def all_segments(random, dtype):
        return np.append(ids_below(rows - 1, segments, True)(random, dtype), np.int32(segments - 1))

    return fed(
        f"segment_sum, {rows}x{width} to {segments}",
        lambda tf, x, i: tf.segment_sum(x, i),
        [(rows, width), all_segments],
        twin=torch_segment_sum(segments),
    )


def unsorted_sum(rows, width, segments):
    return fed(
        f"unsorted_segment_sum, {rows}x{width} to {segments}",
        lambda tf, x, i: tf.unsorted_segment_sum(x, i, segments),
        [(rows, width), ids_below(rows, segments)],
        twin=torch_segment_sum(segments),
    )


def top_k(rows, length, k):
    return fed(
        f"top_k, {k} of {rows}x{length}",
        lambda tf, x: tf.nn.top_k(x, k),
        [distinct(rows, length)],
        twin=lambda torch, x: torch.topk(x, k),
    )


def edit_distance(count, length):
    def function(tf, indices, *sequences):
        return tf.edit_distance(*(tf.SparseTensor(indices, s, [count, length]) for s in sequences))

    def indices(random, dtype):
        return np.stack(np.divmod(np.arange(count * length, dtype=np.int64), length), 1)

    letters = ids_below(count * length, 28)
    return fed(f"edit_distance, {count} pairs of {length}", function, [indices, letters, letters])


def softmax(*shape):
    return fed(
        f"softmax, {by(shape)}",
        lambda tf, x: tf.nn.softmax(x),
        [shape],
        twin=lambda torch, x: torch.softmax(x, -1),
    )


def chain(rows, columns):
    def function(library, x, row, column):
        y = x * row - column
        return library.tanh(y) * library.sigmoid(x) + 0.5 * y

    inputs = [(rows, columns), (columns,), (rows, 1)]
    return fed(f"broadcast chain, {rows}x{columns}", function, inputs, twin=function)


WORKLOADS = [
    matmul("small", 64, 64, 64),
    matmul("skinny", 10000, 256, 16),
    matmul("large", 1500, 1500, 1500),
    conv((batch(8), *about(56, 56), channels(64)), 3, channels(64)),
    conv((batch(32), *about(28, 28), channels(32)), 5, channels(64), padding="VALID"),
    conv((batch(8), *about(224, 224), 3), 7, channels(64), stride=2, padding="VALID"),
    conv((batch(4), *about(16, 28, 28), channels(16)), 3, channels(32)),
    pool("max_pool", (batch(16), *about(56, 56), channels(64)), 3, 2),
    pool("avg_pool", (batch(16), *about(56, 56), channels(64)), 2, 2),
    sorted_sum(*about(100000, 64, 2000)),
    unsorted_sum(*about(100000, 64, 2000)),
    top_k(*about(256, 10000, 10)),
    edit_distance(*about(512, 100)),
    softmax(*about(1024, 1000)),
    chain(*about(1024, 1024)),
]
