"""Segment reductions, top_k and sorting, edit distance, and conv3d."""

import numpy as np

from tests.oracle.harness import (
    INF,
    NAN,
    case,
    complexes,
    f32,
    fails,
    floats,
    i32,
    ints,
    program,
    strings,
)

SORTED, SHUFFLED, PICKS = i32([1, 1, 1, 3, 4, 4]), i32([3, 0, -1, 3, 0, 3]), i32([4, 0, 4, 2, 1, 1])
TIES = f32([[1, 0], [1, 2], [0, 0], [1, 3], [-2, 2], [-2, 0]])


def op(name, *options, **keywords):
    return lambda tf, *inputs: getattr(tf, name)(*inputs, *options, **keywords)


for how in "sum", "prod", "min", "max", "mean":
    name = "segment_" + how
    # TensorFlow 1.15 has no gradient for the sorted product.
    oracle = 2 if how == "prod" else 1
    case(name, op(name), floats(6, 2, 3), SORTED, gradients=1 + (how == "sum"), oracle=oracle)
    case(name + " ties", op(name), TIES, SORTED, gradients=1, oracle=oracle)
    case(name + " int32", op(name), ints(6), SORTED.astype("int64"))
for how in "sum", "prod", "min", "max", "mean", "sqrt_n":
    name = "unsorted_segment_" + how
    case(name, op(name, 5), floats(6, 3), SHUFFLED, gradients=1 + (how == "sum"))
    case(name + " ties", op(name, 4), TIES, SHUFFLED, gradients=1)
    case(name + " matrix of ids", op(name, 4), floats(2, 3, 2), SHUFFLED.reshape(2, 3), gradients=1)
for how in "sum", "mean", "sqrt_n":
    name = "sparse_segment_" + how
    case(name, op(name), floats(5, 3), PICKS, SORTED, gradients=1)
    case(name + " counted", op(name, num_segments=7), floats(5), PICKS, SORTED, gradients=1)

case("segment_prod complex", op("segment_prod"), complexes(6, 3), SORTED)
case("segment_mean complex", op("segment_mean"), complexes(6), SORTED, oracle=2)
case("segment_max uint8", op("segment_max"), ints(6, 3, low=0, high=255, dtype="uint8"), SORTED)
case("segment_sum float16", op("segment_sum"), floats(6, 3, dtype="float16"), SORTED)
case("segment_max infinite", op("segment_max"), f32([-INF, -INF, INF]), i32([0, 0, 2]))
case("segment_sum no rows", op("segment_sum"), floats(0, 3), i32([]), gradients=1)
case("segment_sum no columns", op("segment_sum"), floats(6, 0), SORTED)
case("segment_sum unsorted", op("segment_sum"), floats(4), i32([0, 2, 1, 3]))
case("segment_sum ends low", op("segment_sum"), floats(3), i32([0, 5, 1]))
case("segment_sum negative", op("segment_sum"), floats(2), i32([-1, 0]))
case("segment_sum too few ids", op("segment_sum"), floats(3), i32([0, 1]))
case("segment_sum matrix of ids", op("segment_sum"), floats(1, 2), i32([[0, 1]]))
case("segment_sum scalar", op("segment_sum"), floats(), i32([0]))
case("segment_min complex", op("segment_min"), complexes(6), SORTED)

unsorted_sum = op("unsorted_segment_sum", 4)
case("unsorted_segment_sum complex", unsorted_sum, complexes(6), SHUFFLED, gradients=1)
case("unsorted_segment_prod complex", op("unsorted_segment_prod", 4), complexes(6), SHUFFLED)
case("unsorted_segment_min int8", op("unsorted_segment_min", 4), ints(6, dtype="int8"), SHUFFLED)
case(
    "unsorted_segment_max float16",
    op("unsorted_segment_max", 4),
    floats(6, dtype="float16"),
    SHUFFLED,
)
case("unsorted_segment_max infinite", op("unsorted_segment_max", 2), f32([-INF, INF]), i32([0, 1]))
case("unsorted_segment_mean int32", op("unsorted_segment_mean", 4), ints(6), SHUFFLED)
case("unsorted_segment_sum scalar id", unsorted_sum, floats(3), i32(2), gradients=1)
case("unsorted_segment_sum fed count", op("unsorted_segment_sum"), floats(6), SHUFFLED, i32(5))
case("unsorted_segment_sum no rows", unsorted_sum, floats(0, 2), i32([]), gradients=1)
case("unsorted_segment_sum out of range", unsorted_sum, floats(2, 2), i32([1, 4]))
case("unsorted_segment_sum wrong shape", unsorted_sum, floats(3), i32([1, 0]))
case("unsorted_segment_sum negative count", op("unsorted_segment_sum", -1), floats(1), i32([0]))

case("sparse_segment_sum int32", op("sparse_segment_sum"), ints(5, 2), PICKS, SORTED)
case("sparse_segment_mean int32", op("sparse_segment_mean"), ints(5, 2), PICKS, SORTED)
case("sparse_segment_sum stray index", op("sparse_segment_sum"), floats(4, 2), PICKS, SORTED)
case("sparse_segment_sum unsorted", op("sparse_segment_sum"), floats(5), PICKS, SORTED[::-1])
case(
    "sparse_segment_sum too few", op("sparse_segment_sum", num_segments=4), floats(5), PICKS, SORTED
)
case(
    "sparse_segment_sum nothing",
    op("sparse_segment_sum", num_segments=2),
    floats(5, 2),
    i32([]),
    i32([]),
)


def top(k):
    return lambda tf, x: tf.nn.top_k(x, k)


case("top_k", top(3), floats(2, 3, 7), gradients=2)
case("top_k of many", top(4), floats(2, 150), gradients=1)
case("top_k ties", top(9), ints(2, 200, low=0, high=30))
case("top_k zeros", top(4), f32([0.0, -0.0, -INF, 0.0, INF, -1]))
case("top_k float16", top(2), floats(2, 5, dtype="float16"))
case("top_k none", top(0), floats(2, 3))
case("top_k no rows", top(2), floats(0, 3), gradients=1)
case("top_k fed k", lambda tf, x, k: tf.nn.top_k(x, k), floats(2, 5), i32(2), gradients=1)
case("top_k too many", top(4), floats(2, 3))
case("top_k negative", top(-1), floats(2, 3))
case("top_k scalar", top(1), floats())
case(
    "in_top_k",
    lambda tf, x, targets: tf.nn.in_top_k(x, targets, 2),
    f32([[1, NAN, 0], [1, INF, 0], [1, 1, 1], [1, 2, 3], [1, 2, 3], [1, 2, 3], [-3, -2, -1]]),
    i32([0, 0, 2, 5, -1, 0, 1]),
)
case("in_top_k wrong batch", lambda tf, x, y: tf.nn.in_top_k(x, y, 1), floats(2, 3), i32([0]))
for name in "sort", "argsort":
    case(name, op(name), floats(3, 6), gradients=name == "sort", names=False)
    case(name + " descending", op(name, 0, "DESCENDING"), ints(9, 2, 3, low=0, high=4), names=False)
    case(name + " uint8", op(name), ints(9, low=0, high=255, dtype="uint8"), oracle=2, names=False)
case("sort sideways", op("sort", 0, "UP"), floats(3))


@program(oracle=2)
def unknown_ranks(tf):
    x, ids = tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    ys = [tf.unsorted_segment_mean(x, ids, 5), tf.segment_max(x, ids), tf.nn.top_k(x).values]
    ys += [tf.sort(x, 0)]
    slopes = [tf.convert_to_tensor(tf.gradients(y * y, x)[0]) for y in ys]
    return tf.Session().run([ys, slopes], {x: TIES, ids: SORTED})


def sparse(rows, dtype="int32"):
    indices = [[i, j] for i, row in enumerate(rows) for j in range(len(row))]
    values = np.array([item for row in rows for item in row], dtype)
    return np.array(indices, "int64").reshape(-1, 2), values, np.int64([len(rows), 99])


def distance(normalize):
    def build(tf, *parts):
        return tf.edit_distance(tf.SparseTensor(*parts[:3]), tf.SparseTensor(*parts[3:]), normalize)

    return build


GUESSES, TRUTHS = (
    [[1, 2, 3], [], [7], [], [5, 1] * 40],
    [[1, 3], [4, 4], [], [], [1, 5, 5] * 30, [2]],
)
for normalize in True, False:
    case(f"edit_distance {normalize}", distance(normalize), *sparse(GUESSES), *sparse(TRUTHS))
case(
    "edit_distance floats",
    distance(False),
    *sparse([[NAN, -0.0, 2]], "f4"),
    *sparse([[NAN, 0, 2]], "f4"),
)
case("edit_distance nothing", distance(True), *sparse([[], []]), *sparse([[], [1]]))
case("edit_distance two dtypes", distance(True), *sparse([[1]]), *sparse([[1]], "int64"))
fails("edit_distance dense", lambda tf: tf.edit_distance(tf.ones([2, 2]), tf.ones([2, 2])))


@program
def edit_distance_of_strings(tf):
    guess = tf.SparseTensor([[0, 0, 0], [1, 0, 0]], strings([b"a", b"b\0"]), [2, 1, 1])
    indices = [[0, 1, 0], [1, 0, 0], [1, 0, 1], [1, 1, 0]]
    truth = tf.SparseTensor(indices, strings([b"a", b"b\0", b"b", b"a"]), [2, 2, 2])
    y = tf.edit_distance(guess, truth)
    return y.shape.as_list(), tf.Session().run(y)


def conv3d(strides, padding, **options):
    return lambda tf, x, w: tf.nn.conv3d(x, w, strides, padding, **options)


VOLUMES = floats(2, 4, 5, 3, 2), floats(2, 3, 2, 2, 3)
case("conv3d", conv3d([1] * 5, "SAME"), *VOLUMES, gradients=2)
case("conv3d strided", conv3d([1, 2, 2, 1, 1], "VALID"), *VOLUMES, gradients=1)
case("conv3d wrong rank", conv3d([1] * 5, "SAME"), floats(4, 5, 3, 2), VOLUMES[1])
case("conv3d short strides", conv3d([1] * 3, "SAME"), *VOLUMES)
case("conv3d one stride", conv3d(1, "SAME"), *VOLUMES)
case(
    "conv3d_backprop_filter",
    lambda tf, x, dy: tf.nn.conv3d_backprop_filter(x, [2, 2, 2, 2, 3], dy, [1] * 5, "SAME"),
    floats(1, 3, 3, 3, 2),
    floats(1, 3, 3, 3, 3),
    gradients=1,
)
