"""The notes' worked examples of mathematics, sessions, gradients and random tensors."""

import numpy as np

from tests.oracle.harness import case, floats, program, raised

SQUARE = [[2, 5, 3, -5], [0, 3, -2, 5], [4, 3, 5, 3], [6, 1, 4, 0]]
WIDE = [[4, -7, 4, -3, 4], [6, 4, -7, 4, 7], [2, 3, 2, 1, 4], [1, 5, 5, 5, 2]]
PAIRS = [[1, 2], [3, 4]]


def evaluated(tf, tensors):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(tensors)


@program
def sums_and_means(tf):
    ones, x = tf.constant([[1, 1, 1], [1, 1, 1]]), tf.constant([[1.0, 1.0], [2.0, 2.0]])
    sums = [tf.reduce_sum(ones, axis) for axis in (None, 0, 1, [0, 1])]
    means = [tf.reduce_mean(x, axis) for axis in (None, 0, 1)]
    return evaluated(tf, [sums, tf.reduce_sum(ones, 1, keep_dims=True), means])


@program
def reduction_indices(tf):
    x = tf.constant([[1, 2, 3], [3, 2, 1], [-1, -2, -3]])
    flags = tf.constant([[True, False, True], [False, False, True], [True, False, False]])
    numbers = tf.reduce_prod, tf.reduce_min, tf.reduce_max, tf.reduce_mean
    rows = [function(x, reduction_indices=1) for function in numbers]
    rows += [function(flags, reduction_indices=1) for function in (tf.reduce_all, tf.reduce_any)]
    return evaluated(tf, [tf.reduce_prod(x), rows])


@program(tolerance=10)
def matrices(tf):
    x = tf.constant(SQUARE)
    with tf.Session():
        return [
            tf.transpose(x).eval(),
            tf.matmul(x, tf.constant(WIDE)).eval(),
            tf.matrix_determinant(tf.to_float(x)).eval(),
            tf.matrix_inverse(tf.to_float(x)).eval(),
            tf.matrix_solve(tf.to_float(x), [[1], [1], [1], [1]]).eval(),
        ]


case("accumulate_n", lambda tf: tf.accumulate_n([tf.constant(PAIRS)] * 2), names=False)
case("add_n", lambda tf, x, y: [tf.add_n([x, y]), x + y], floats(2), floats(2))
case(
    "einsum",
    lambda tf, x, y: [
        tf.einsum("ij,ij->ij", x, y),
        tf.einsum("ij,jk->ik", x, y),
        tf.einsum("ij->ji", x),
    ],
    floats(2, 2),
    floats(2, 2),
    names=False,
)
case("tensordot", lambda tf: tf.tensordot(tf.constant([1, 1]), tf.constant([1, 2]), 1))
case("argmin", lambda tf: [tf.argmin(tf.constant([[0, 2, 1], [2, 1, 3]]), axis) for axis in (0, 1)])
case("argmin and argmax", lambda tf: [tf.argmin(SQUARE, 0), tf.argmax(SQUARE, 1)])
case("xor", lambda tf: tf.logical_xor([True, False], [True, False]))
case("cast", lambda tf: tf.cast(tf.Variable([1, 0, 0, 1, 1]), dtype=tf.bool))
case("scatter_sub", lambda tf: tf.scatter_sub(tf.Variable([1, 2, 3, 4]), [1, 3], [5, 6]))
case("bias_add", lambda tf: tf.nn.bias_add([[1.0, 1], [2, 2], [3, 3]], [1.0, -1]))
case(
    "scans",
    lambda tf, x: [
        scan(x, exclusive=exclusive, reverse=reverse)
        for scan in (tf.cumsum, tf.cumprod)
        for exclusive in (False, True)
        for reverse in (False, True)
    ],
    floats(3),
)
case("tuple", lambda tf, x, y: tf.tuple([tf.identity(x), y + 1]), floats(2), floats(3))


@program
def stopped_gradients(tf):
    w1, w2, a, b = tf.Variable(2.0), tf.Variable(2.0), tf.Variable(1.0), tf.Variable(1.0)
    blocked, open_ = tf.gradients(tf.multiply(tf.stop_gradient(w1 * 3.0), w2), xs=[w1, w2])
    branches = tf.gradients(tf.stop_gradient(a + b) + (a + b), [a, b])
    return blocked, evaluated(tf, [open_, branches])


@program
def random_tensors(tf):
    tf.set_random_seed(1234)
    return evaluated(
        tf,
        [
            tf.random_uniform([1]),
            tf.random_normal([1]),
            tf.random_uniform((3, 4), -1, 1),
            tf.random_poisson([0.5, 1.5], [10]),
            tf.random_gamma([5], [0.5, 1.5], seed=1),
        ],
    )


@program
def a_graph_of_its_own(tf):
    graph = tf.Graph()
    with graph.as_default():
        result = tf.constant([1.0, 2.0]) * tf.Variable([3.0, 4.0])
    with tf.Session(graph=graph) as session:
        tf.global_variables_initializer().run()
        return session.run(result), result.eval(), result.graph is session.graph is graph


@program
def constants_variables_and_placeholders(tf):
    a, b = tf.placeholder(tf.int16), tf.placeholder(tf.int16)
    total = tf.add(tf.constant(5.0), tf.constant(6.0))
    arrays = tf.add(np.array([2, 3], np.int32), np.array([4, 5], np.int32))
    variables = tf.Variable(10) + tf.Variable(5)
    session = tf.InteractiveSession()
    tf.global_variables_initializer().run(session=session)
    fed = session.run([tf.add(a, b), tf.multiply(a, b)], feed_dict={a: 2, b: 3})
    values = [x.eval() for x in (total, arrays, variables)]
    is_default = tf.get_default_session() is session
    session.close()
    return str(total), fed, values, is_default


@program
def name_scopes(tf):
    with tf.name_scope("Scope_A"):
        b = tf.multiply(tf.add(1, 2, name="A_add"), 3, name="A_mul")
    with tf.name_scope("Scope_B"):
        d = tf.multiply(tf.add(4, 5, name="B_add"), 6, name="B_mul")
    output = tf.add(b, d, name="output")
    return [op.name for op in output.graph.get_operations()], evaluated(tf, output)


@program
def static_and_dynamic_shapes(tf):
    x = tf.placeholder(tf.float32, [None, 2])
    before = str(x)
    x.set_shape([3, 2])
    refusals = raised(lambda: x.set_shape([4, 2])), raised(lambda: tf.reshape(x, [1, 7]))
    return before, str(x), str(tf.reshape(x, [1, 6])), refusals


@program
def control_dependencies(tf):
    v = tf.Variable(1)
    with tf.control_dependencies([tf.group(tf.assign_add(v, 2), tf.no_op())]):
        after = tf.identity(v) + 0
    return evaluated(tf, after)


@program(oracle=2)
def operators_of_version_2(tf):
    v2 = tf.compat.v2
    a, b, numbers = v2.constant(PAIRS), v2.constant([[5, 6], [7, 8]]), v2.range(1, 100)
    pairs = [f(a, b) for f in (v2.math.add, v2.math.subtract, v2.math.multiply, v2.math.divide)]
    reductions = v2.reduce_sum, v2.reduce_mean, v2.reduce_max, v2.reduce_min, v2.reduce_prod
    small = v2.cast(a * 30, v2.int8)
    products = v2.nn.relu(v2.matmul(a, b)), v2.matmul(small, small, output_type=v2.int32)
    logits = v2.random.uniform(shape=(10, 3), minval=-0.5, maxval=0.5, seed=1)
    drawn = v2.nn.softmax(logits), v2.random.categorical(logits, 2, seed=2)
    return evaluated(tf, [pairs, [f(numbers) for f in reductions], products, drawn])


@program
def cond(tf):
    x, y, z = tf.constant(2), tf.constant(5), tf.constant(7)
    tests = x < y, y < x
    return evaluated(tf, [tf.cond(t, lambda: tf.add(x, z), lambda: tf.square(y)) for t in tests])
