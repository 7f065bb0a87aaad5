"""What whole programs do by the way: habits in a cond or a loop, empty batches, small images."""

import numpy as np

from tests.oracle.harness import case, fails, floats, i32, ints, program, raised


def run(tf, fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


@program
def outer_graph_used_in_a_body(tf):
    graph, count = tf.get_default_graph(), tf.Variable(0.0)

    def step(row):
        with graph.as_default(), graph.control_dependencies([count.assign_add(row)]):
            return tf.cond(row > 1, lambda: doubled(row), lambda: row)

    def doubled(row):
        with graph.as_default(), graph.name_scope("doubled"):
            return row * tf.get_variable("factor", shape=[], initializer=tf.constant_initializer(2))

    x = tf.constant([1.0, 2.0, 3.0])
    y = tf.map_fn(step, x, parallel_iterations=1)
    with tf.control_dependencies([y]):
        total = count.read_value()
    return run(tf, [y, total, tf.gradients(y, x)])


@program
def placeholders_made_in_a_branch(tf):
    made = []

    def branch():
        made.extend([tf.placeholder(tf.float32, []), tf.placeholder_with_default(1.0, [])])
        return made[0] * made[1] + tf.placeholder_with_default(made[0] + 1, [])

    y = tf.cond(tf.constant(True), branch, lambda: 0.0)
    return [x.name for x in made], run(tf, y, {made[0]: 2}), run(tf, y, {made[0]: 2, made[1]: 3})


def copied_counter(tf, x, first):
    """The test reads a copy of the counter, which starts elsewhere."""

    def loop(start, copy):
        def step(i, _, y):
            i += 1
            return i, i, tf.sin(y) * x

        return tf.while_loop(lambda _, copy, y: copy < 3, step, [start, copy, x])[2]

    return loop(5, 0), loop(0, first)


for low in 0, 7:
    first = ints(low=low, high=low + 1)
    case(f"copied counter {low}", copied_counter, floats(2), first, gradients=1, names=False)

fails("cond of nothing", lambda tf: tf.cond(tf.constant(True), list, list))

case(
    "batch norm of no images",
    lambda tf, x, scale, offset: tf.nn.fused_batch_norm(x, scale, offset)[0],
    floats(0, 2, 2, 3),
    floats(3),
    floats(3),
    gradients=1,
)

ONES, WIDE = [1, 1, 1, 1], [1, 3, 3, 1]
for name, slide in {
    "conv2d": lambda tf, x: tf.nn.conv2d(x, tf.ones([3, 3, 1, 1]), ONES, "VALID"),
    "max_pool": lambda tf, x: tf.nn.max_pool(x, WIDE, [1, 2, 2, 1], "VALID"),
    "avg_pool": lambda tf, x: tf.nn.avg_pool(x, WIDE, ONES, "VALID"),
}.items():
    case(f"{name} of too small an image", slide, floats(1, 2, 4, 1))
for name, slide in {
    "depthwise": lambda nn, x: nn.depthwise_conv2d(x, np.ones([3, 3, 1, 1], "f"), ONES, "VALID"),
    "argmax": lambda nn, x: nn.max_pool_with_argmax(x, WIDE, ONES, "VALID"),
    "max_pool3d": lambda nn, x: nn.max_pool3d(x[None], [1, *WIDE], [1, *ONES], "VALID"),
    "avg_pool3d": lambda nn, x: nn.avg_pool3d(x[None], [1, *WIDE], [1, *ONES], "VALID"),
}.items():
    fails(f"{name} of too small an image", lambda tf, f=slide: f(tf.nn, tf.ones([1, 2, 4, 1])))


@program
def names_of_cells(tf):
    cells = tf.nn.rnn_cell
    return [kind(2).name for kind in (cells.GRUCell, cells.GRUCell, cells.LSTMCell)]


@program
def numpy_sums_a_list_of_tensors(tf):
    x = tf.constant([[1.0, 2.0, 3.0]])
    total = np.sum([tf.reduce_sum(x), tf.reduce_max(x), tf.Variable(2.0)])
    size = np.prod([tf.shape(x)[1], 2])
    refused = [raised(lambda f=f: f(x)) for f in (np.array, np.mean)]
    return (
        run(tf, [total, size]),
        refused,
        np.shape(x).as_list(),
        raised(lambda: tf.constant([x, x])),
    )


@program
def vectorized_map_builds_once(tf):
    def layer(row):
        return tf.layers.dense(row[None], 1, kernel_initializer=tf.ones_initializer()) ** 2

    y = tf.vectorized_map(layer, tf.constant([[1.0, 2.0], [3.0, 4.0]]))
    weights = tf.trainable_variables()
    return [v.name for v in weights], y.shape.as_list(), run(tf, [y, tf.gradients(y, weights)])


@program
def contrib_util(tf):
    util = tf.contrib.util
    array = util.make_ndarray(util.make_tensor_proto([1.0, 2.0], shape=[1, 2]))
    return array, util.constant_value(tf.constant(2))


def tagging(tf, scores, transitions, tags, lengths):
    scores.set_shape([None, None, 3])
    transitions.set_shape([3, 3])
    likelihood, _ = tf.contrib.crf.crf_log_likelihood(scores, tags, lengths, transitions)
    best, score = tf.contrib.crf.crf_decode(scores, transitions, lengths)
    found = likelihood, best, tf.stop_gradient(score)
    # TensorFlow's static shapes are vaguer, as its results come out of a cond.
    return [tf.placeholder_with_default(y, None) for y in found]


for steps, lengths in (5, [5, 2, 0, 1]), (1, [1, 0, 1, 1]):
    inputs = floats(4, steps, 3), floats(3, 3), ints(4, steps, low=0, high=3), i32(lengths)
    case(f"crf of {steps} steps", tagging, *inputs, gradients=steps > 1, names=False)


@program
def crf_transitions_and_viterbi(tf):
    crf, random = tf.contrib.crf, np.random.RandomState(0)
    _, made = crf.crf_log_likelihood(tf.ones([1, 2, 3]), tf.constant([[0, 1]]), tf.constant([2]))
    tags, score = crf.viterbi_decode(random.randn(6, 3), random.randn(3, 3))
    return made.name, made.shape.as_list(), [int(tag) for tag in tags], float(score)


@program
def vectorized_map_of_no_rows(tf):
    x = tf.placeholder(tf.float32, [None, 2])
    return run(tf, tf.vectorized_map(tf.square, x), {x: np.zeros([0, 2])})
