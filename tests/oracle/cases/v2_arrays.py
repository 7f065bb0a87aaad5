"""TensorFlow 2's signatures for arrays, reductions, control flow and checks, run eagerly."""

import numpy as np

from tests.oracle.harness import eager, f32, raised

M = f32([[1, -2, 3], [4, 5, -6]])
CUBE = np.sin(np.arange(24, dtype=np.float32)).reshape(2, 3, 4)


def slopes(tf, function, *values):
    """The result, and the gradients of a weighted sum of it."""
    xs = [tf.constant(value) for value in values]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = function(*xs)
        real = tf.math.real(y) + 2 * tf.math.imag(y)
        weights = tf.reshape(tf.range(1, tf.size(y) + 1), tf.shape(y))
        total = real * tf.cast(weights, real.dtype)
    return y, tape.gradient(total, xs)


eager("constant_fills", lambda tf: [tf.constant(2, shape=[2, 2]), tf.constant(M, shape=[6])])
eager("constant_of_tensors", lambda tf: [tf.constant(tf.ones(2)), tf.constant(tf.Variable(3))])
eager("constant_too_few", lambda tf: tf.constant([1, 2], shape=[3]))
eager("constant_wrong_dtype", lambda tf: tf.constant(tf.ones(2), tf.int32))
eager("convert_hint", lambda tf: [tf.convert_to_tensor(x, None, tf.int64) for x in (1, 1.5)])
eager("range_casts", lambda tf: [tf.range(tf.constant(3), dtype=tf.float32), tf.range(1, 2, 0.5)])
eager(
    "linspace", lambda tf: [tf.linspace(0, 10, 3), tf.linspace(1.0, 2.0, 1), tf.linspace(0.1, 1, 7)]
)
eager("linspace_axes", lambda tf: [tf.linspace([0.0, 5], [10.0, 40], 3, axis=a) for a in (0, -1)])
eager("shape_types", lambda tf: [tf.shape(M, tf.int64), tf.size(M, tf.int64), tf.rank(M)])
eager("likes", lambda tf: [tf.zeros_like(input=M), tf.ones_like(M, tf.int32), tf.fill([2], "a")])
eager("argmax", lambda tf: [tf.argmax(M), tf.argmin(M, 1, tf.int32), tf.argmax(M > 3, 1)])
eager("where_broadcasts", lambda tf: [tf.where([True, False, True], M, 0), tf.where(M > 0)])
eager("gather_axis", lambda tf: [tf.gather(M, [2, 0], None, 1), tf.gather(M, [2, 0], batch_dims=1)])
eager("gather_nd_batch", lambda tf: tf.gather_nd(M, [[1], [2]], 1))
eager("mask_axis", lambda tf: tf.boolean_mask(M, [True, False, True], 1))
eager("pad_value", lambda tf: tf.pad(M, [[0, 1], [1, 0]], "CONSTANT", 7))
eager("transpose_conjugates", lambda tf: tf.transpose(M + 1j, None, True))
eager("squeeze_expand", lambda tf: tf.squeeze(tf.expand_dims(M, 1), 1))
eager("blocks", lambda tf: tf.batch_to_space(tf.space_to_batch(CUBE, [2], [[1, 0]]), [2], [[0, 1]]))
eager("divide_numbers", lambda tf: [tf.divide(5, 2), tf.divide(M, 2), tf.divide(3, tf.constant(M))])
eager("is_tensor", lambda tf: [tf.is_tensor(x) for x in (M, tf.ones(1), tf.sparse.eye(2))])
eager("matmul_lists", lambda tf: [tf.matmul(M, [[1], [2], [3]]), tf.matmul(M, M, transpose_b=True)])
eager("reductions", lambda tf: [tf.reduce_sum(M, 1, True), tf.math.reduce_std(M), tf.norm(M, 1, 0)])
eager("top_k", lambda tf: [tf.math.top_k(M, 2, index_type=tf.int64), tf.nn.in_top_k([0, 1], M, 1)])
eager("approx_k", lambda tf: tf.math.approx_max_k(M, 2))
eager("confusion", lambda tf: tf.math.confusion_matrix([0, 1], [1, 1], 3, [2, 5]))
eager("count_nonzero", lambda tf: tf.math.count_nonzero(M > 0, 1, True))
eager("xlog1py", lambda tf: slopes(tf, tf.math.xlog1py, f32([0, 2, 3]), f32([0.5, 1, 2])))
eager("sobol", lambda tf: tf.math.sobol_sample(4, 5, 2))

for _title in "add", "sub", "max", "min":
    eager(
        "tensor_scatter_" + _title,
        lambda tf, title=_title: slopes(
            tf,
            lambda x, y: getattr(tf, "tensor_scatter_nd_" + title)(x, [[0], [2], [0]], y),
            f32([1, 2, 3]),
            f32([5, 3, -1]),
        ),
    )


@eager
def bincount(tf):
    x, count = [[1, 1, 3], [0, 4, 4]], tf.math.bincount
    return [
        count(x),
        count(x, M),
        count(x, axis=-1, maxlength=4),
        count(x, axis=-1, binary_output=True, minlength=6, dtype=tf.float32),
        count(tf.ragged.constant([[1], [], [2, 2]]), axis=-1),
        count(tf.sparse.from_dense(x), axis=-1),
        raised(lambda: count([-1])),
    ]


@eager(tolerance=5)
def special_functions(tf):
    names = "bessel_j0 bessel_j1 bessel_y0 bessel_y1 bessel_k0 bessel_k1 bessel_k0e bessel_k1e"
    names += " dawsn expint fresnel_cos fresnel_sin spence"
    functions = [getattr(tf.math.special, name) for name in names.split()]
    inverses = [tf.math.erfinv, tf.math.erfcinv, tf.math.ndtri]
    found = [slopes(tf, function, f32([0.3, 1, 2.5])) for function in functions]
    return found + [slopes(tf, function, f32([0.1, 0.6, 0.9])) for function in inverses]


@eager
def structure_of_flow(tf):
    looped = tf.while_loop(lambda i: i < 9, lambda i: [i + 2], [0], maximum_iterations=3)
    return tf.cond(tf.constant(True), lambda: [tf.ones(1)], lambda: [tf.zeros(1)]), looped


@eager
def map_signatures(tf):
    rows = tf.ragged.constant([[1, 2], [], [3]])
    ragged = tf.RaggedTensorSpec([None], tf.int32)

    def maps():
        return [
            tf.map_fn(lambda x: x > 0, M, fn_output_signature=tf.bool),
            tf.map_fn(tf.size, M, fn_output_signature=tf.TensorSpec([], tf.int32)),
            tf.map_fn(tf.range, tf.constant([2, 0, 1]), fn_output_signature=ragged),
            tf.map_fn(tf.reduce_sum, rows, fn_output_signature=tf.int32),
            tf.map_fn(lambda row: row[::-1], rows),
            tf.map_fn(lambda row: row * 2.0, tf.sparse.from_dense(M * (M > 0))),
            tf.vectorized_map(lambda pair: pair[0] * pair[1], (M, M[:1])),
        ]

    return maps(), tf.function(maps, autograph=False)()


@eager
def python_calls(tf):
    @tf.py_function(Tout=tf.float32)
    def cubed(x):
        return x * x * x * float(x.numpy().ndim)

    def both(x):
        doubled = tf.numpy_function(lambda array: 2 * array, [tf.stop_gradient(x)], tf.float32)
        return cubed(x) + doubled + tf.py_function(lambda: (1, 2), [], [tf.float32, tf.int32])[0]

    return slopes(tf, both, M), slopes(tf, tf.function(both, autograph=False), M)


eager("python_call_fails", lambda tf: tf.function(lambda: tf.py_function(int, ["x"], tf.int32))())


@eager
def name_scopes(tf):
    with tf.name_scope("a"), tf.name_scope("b") as scope:
        return scope, tf.get_current_name_scope(), tf.Variable(1, name="v").name


@eager
def assertions(tf):
    checks = tf.debugging
    return [
        raised(check)
        for check in (
            lambda: checks.assert_equal(M, M, "why"),
            lambda: checks.assert_equal(M, -M, "why"),
            lambda: checks.assert_less(M, 5.0),
            lambda: checks.assert_near(M, M + 1e-3, 0, 1e-2),
            lambda: checks.assert_near(M, M + 1),
            lambda: checks.assert_positive(M),
            lambda: checks.assert_rank(M, 1),
            lambda: checks.assert_rank_in(M, (1, 2)),
            lambda: checks.assert_scalar(M),
            lambda: checks.assert_type(tf.ones(1), tf.int32),
            lambda: checks.assert_all_finite(M * np.inf, "why"),
            lambda: checks.assert_shapes([(M, ("a", "b")), (M, ("b", "a"))]),
            lambda: checks.Assert(False, [M]),
        )
    ]


@eager
def initializers(tf):
    return [
        tf.zeros_initializer()([2], tf.int32),
        tf.ones_initializer()([2]),
        tf.constant_initializer([1, 2, 3, 4])([2, 2]),
        raised(lambda: tf.constant_initializer([1, 2])([3])),
        tf.random_normal_initializer(1, 2, 3)([3]),
        tf.random_uniform_initializer(seed=3)([3], tf.float64),
        tf.random_uniform_initializer().get_config(),
    ]


@eager
def specs(tf):
    values = [[1, 2], tf.ragged.constant([[1.0], []]), tf.sparse.eye(2)]
    return [repr(tf.type_spec_from_value(value)) for value in values]


@eager
def raw_ops(tf):
    found = tf.raw_ops.TopKV2(input=M, k=1)
    product = tf.raw_ops.MatMul(a=M, b=M, transpose_a=True)
    slopes = tf.raw_ops.ReluGrad(gradients=M, features=-M), tf.raw_ops.Sum(input=M, axis=0)
    return found.values, found.indices, product, slopes, raised(lambda: tf.raw_ops.Relu(M))


@eager(tolerance=100)
def compute_gradient(tf):
    return tf.test.compute_gradient(lambda x, y: x * y[:2], [f32([1, 2]), f32([3, 4, 5])])


@eager
def first_version_is_gone(tf):
    names = "placeholder Session contrib get_variable log random_normal layers to_float assign"
    return [hasattr(tf, name) for name in names.split()], hasattr(tf.train, "AdamOptimizer")


@eager
def forward_mode(tf):
    x, w = tf.constant(M), tf.Variable([[1.0], [2], [3]])
    with tf.autodiff.ForwardAccumulator([x, w], [M * 0 + 1, f32([[1], [0], [2]])]) as moving:
        y = tf.sin(x @ w)
    return moving.jvp(y), moving.jvp(tf.ones(1)), moving.jvp(tf.ones(1), "zero")


@eager
def capsules(tf):
    return tf.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(tf.constant(M)))


@eager
def tensor_specs(tf):
    own, loose = tf.TensorSpec.from_tensor(tf.ones([2])), tf.TensorSpec([None])
    return repr(own), own.is_subtype_of(loose), loose.is_subtype_of(own)


eager("constant_keeps_gradient", lambda tf: slopes(tf, lambda x: tf.constant(x * x), M))
eager(
    "slices_on_the_right",
    lambda tf: tf.ones([2, 3]) * tf.IndexedSlices(tf.constant(M[:1]), [1], [2, 3]),
)
eager("lists_of_doubles", lambda tf: [tf.constant([np.ones(2)] * 2), tf.stack([np.float64(1), 2])])
eager("scalar_dims", lambda tf: tf.fill(2, 3))
eager("guarded_integers", lambda tf: [tf.math.divide_no_nan(tf.range(3), y) for y in (0, 2)])
eager("sum_of_a_generator", lambda tf: tf.add_n(x for x in M))
eager("strings_as_strings", lambda tf: tf.as_string(["a"]))
eager(
    "results_are_converted",
    lambda tf: tf.numpy_function(lambda x: [1, x], [M], [tf.int32, tf.float32]),
)
eager("whole_boxes", lambda tf: tf.image.non_max_suppression([[0, 0, 1, 1]], [1.0], 3))
eager(
    "numeric_dtypes",
    lambda tf: [kind.is_numeric for kind in (tf.int8, tf.bool, tf.string, tf.qint8)],
)


@eager
def queues(tf):
    queue = tf.queue.FIFOQueue(4, tf.int32, [()])
    queue.enqueue_many([[1, 2, 3]])
    return queue.dequeue(), queue.dequeue_many(2), queue.size()
