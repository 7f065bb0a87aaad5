"""Tiny graphs that between them use every GPU kernel, forwards and backwards."""

import numpy as np

import numbatf as tf

CASES = {}


def case(name, function, *inputs, gradients=True):
    """A tuple among the inputs is the shape of random float32."""
    CASES[name] = function, inputs, gradients


def build(name):
    """A case's fetches and feeds."""
    function, inputs, gradients = CASES[name]
    random = np.random.default_rng(0)
    arrays = [
        random.normal(size=x).astype("f") if type(x) is tuple else np.asarray(x) for x in inputs
    ]
    tensors = [tf.placeholder(tf.as_dtype(x.dtype), x.shape) for x in arrays]
    outputs = tf.nest.flatten(function(*tensors))
    if gradients:
        floats = [y for y in outputs if y.dtype.is_floating]
        ramps = [tf.cast(tf.range(tf.size(y)) % 7, y.dtype) - 2.5 for y in floats]
        weights = [tf.reshape(ramp, tf.shape(y)) for ramp, y in zip(ramps, floats, strict=True)]
        found = tf.gradients(floats, [x for x in tensors if x.dtype.is_floating], weights)
        outputs += [tf.convert_to_tensor(dx) for dx in found if dx is not None]
    return outputs, dict(zip(tensors, arrays, strict=True))


def ints(limit, *shape):
    return np.random.default_rng(1).integers(0, limit, shape)


def sparse(*rows):
    indices = [[i, j] for i, row in enumerate(rows) for j in range(len(row))]
    return np.array(indices), np.array([symbol for row in rows for symbol in row])


def distances(a, b, c, d):
    guess, truth = tf.SparseTensor(a, b, [4, 7]), tf.SparseTensor(c, d, [4, 7])
    return [tf.edit_distance(guess, truth, normalize) for normalize in (False, True)]


def sparse_update(rows):
    table = tf.Variable(np.ones((6, 3), "f"))
    loss = tf.reduce_sum(tf.gather(table, ints(5, 9)) * rows)
    with tf.control_dependencies([tf.train.AdagradOptimizer(0.1).minimize(loss)]):
        return table.read_value()


def second_order_pool(x):
    y = tf.nn.max_pool(x, 3, 2, "SAME")
    return tf.gradients(y * y, x)


TIES = np.float32([[1, np.nan, 3, 3, -0.0, 0, 3, -np.inf, 2, 1, np.nan], [5] * 11])
SORTED = np.repeat([0, 2, 3], [2, 17, 1])

case("matmul", tf.matmul, (9, 5), (5, 10))
case("matmul transposed", lambda a, b: tf.matmul(a, b, True, True), (5, 3), (4, 5))
case("matmul batched", tf.matmul, (2, 1, 3, 4), (3, 4, 2))
case("matmul deep", tf.matmul, (2, 37), (37, 3))
case("matmul added", lambda a, b, c: a @ b + c @ b, (3, 4), (4, 3), (3, 4))
case("matmul of integers", tf.matmul, ints(2**20, 3, 4).astype("i"), ints(2**20, 4, 2).astype("i"))
case("conv2d", lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), (1, 3, 4, 2), (2, 3, 2, 3))
case("conv2d strided", lambda x, w: tf.nn.conv2d(x, w, 2, "SAME"), (2, 5, 4, 1), (3, 3, 1, 2))
case(
    "conv2d dilated in groups",
    lambda x, w: tf.nn.conv2d(x, w, 1, "VALID", dilations=2),
    (1, 4, 5, 4),
    (2, 2, 2, 4),
)
case("conv3d", lambda x, w: tf.nn.conv3d(x, w, [1, 1, 2, 1, 1], "SAME"), (1, 2, 3, 2, 2), (2,) * 5)
case(
    "depthwise",
    lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"),
    (2, 5, 4, 3),
    (3, 2, 3, 1),
)
case("max pool", lambda x: tf.nn.max_pool(x, [4, 3], [2, 1], "SAME"), (2, 5, 4, 2))
case("max pool with ties", lambda x: tf.nn.max_pool(x, 4, 1, "SAME"), np.ones((1, 4, 4, 1), "f"))
case("max pool's second gradient", second_order_pool, (1, 5, 5, 2))
case("average pool", lambda x: tf.nn.avg_pool(x, [4, 3], [1, 2], "SAME"), (2, 5, 4, 2))
case(
    "3d pools",
    lambda x: [tf.nn.max_pool3d(x, 3, 2, "SAME"), tf.nn.avg_pool3d(x, 3, 2, "SAME")],
    (1, 3, 4, 3, 2),
)
for how in "sum", "mean", "prod", "min", "max":
    case(
        f"segment {how}",
        lambda x, how=how: getattr(tf.math, f"segment_{how}")(x, SORTED),
        (20, 2),
        gradients=how != "prod",
    )
case("segment mean of integers", lambda x: tf.segment_mean(x - 9, SORTED), ints(12, 20, 2))
case("sparse segments", lambda x, at: tf.sparse_segment_sqrt_n(x, at, SORTED), (5, 2), ints(5, 20))
for how in "sum", "max":
    case(
        f"unsorted {how}",
        lambda x, ids, how=how: getattr(tf.math, f"unsorted_segment_{how}")(x, ids - 1, 4),
        (21, 2),
        ints(4, 21),
    )
case("top k", lambda x: tf.nn.top_k(x, 3), (2, 19))
case("sort with ties", lambda x: tf.nn.top_k(x, 11), TIES, gradients=False)
case(
    "in top k",
    lambda x, at: tf.nn.in_top_k(x, at, 2),
    np.vstack([TIES, TIES[:1, ::-1] > 0]),
    [2, 3, 11],
    gradients=False,
)
case(
    "edit distance",
    distances,
    *sparse([1, 2, 3], [], [4] * 7, []),
    *sparse([1, 3], [2], [4, 5, 4, 4, 6], []),
    gradients=False,
)
case("gather", lambda x, at: tf.gather(x, at, axis=1), (2, 5, 3), ints(5, 4, 5))
case("scatter", lambda x, at: tf.scatter_nd(at, x, [3, 2, 2]), (40, 2), ints(2, 40, 2))
case(
    "last write wins",
    lambda x, at, y: tf.tensor_scatter_nd_update(x, at, y),
    (4, 3),
    ints(3, 30, 1),
    (30, 3),
    gradients=False,
)
case(
    "few writes", lambda x, at, y: tf.tensor_scatter_nd_add(x, at, y), (4, 3), ints(2, 5, 1), (5, 3)
)
case("sparse update", sparse_update, (9, 3), gradients=False)
case("transpose", lambda x: tf.transpose(x, [0, 2, 1]), (2, 17, 18), gradients=False)
case("softmax", tf.nn.softmax, (3, 200))
case(
    "reductions",
    lambda x: [tf.reduce_sum(x, axes) for axes in (None, 0, 2, [0, 2], [0, 1])],
    (90, 3, 70),
)
case("argmax", lambda x: [tf.argmax(x, 1), tf.reduce_all(x > -3), tf.reduce_max(x, 0)], (130, 70))
case("running totals", lambda x: [tf.cumsum(x, 1), tf.cumprod(x, 0, True, True)], (3, 5))
case(
    "narrow and complex",
    lambda x: [tf.cast(x, tf.half) * 3, tf.exp(tf.complex(x, -x)), tf.cast(x, tf.int8)],
    (7,),
    gradients=False,
)
case(
    "random numbers",
    lambda: [
        tf.random_uniform([9], seed=1),
        tf.random_uniform([5], 0, 99, tf.int64, seed=2),
        tf.random_normal([7], dtype=tf.float64, seed=3),
        tf.truncated_normal([33], seed=4),
    ],
    gradients=False,
)


def run(name, device):
    with tf.Graph().as_default(), tf.device(device):
        fetches, feeds = build(name)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            return session.run(fetches, feeds)
