"""Recurrent nets that run as loops."""

import numpy as np

from tests.oracle.cases.cells import new_style, old_style
from tests.oracle.harness import fails, program
from tests.oracle.models import Feeds, drawn, model, training


def dynamic(name, make, lengths=None, unknown=0, **options):
    def build(tf, feeds):
        x = feeds.floats(3, 3, 4, unknown=unknown)
        limits = lengths and feeds(lengths, "int64", min(unknown, 1))
        return tf.nn.dynamic_rnn(make(tf, tf.contrib.rnn), x, limits, dtype=tf.float32, **options)

    model(name, build)


dynamic("lstm", lambda tf, rnn: rnn.BasicLSTMCell(3))
dynamic("time-major", lambda tf, rnn: rnn.GRUCell(3), [3, 1, 2], time_major=True, scope="own")
dynamic(
    "all short",
    lambda tf, rnn: rnn.MultiRNNCell([rnn.BasicLSTMCell(3), rnn.GRUCell(3)]),
    [2, 0, 1],
    2,
)
dynamic("all empty", lambda tf, rnn: rnn.BasicRNNCell(3), [0, 0, 0], 2)
dynamic("lengths out of range", lambda tf, rnn: rnn.BasicRNNCell(3), [9, -1, 2])
dynamic(
    "dropout",
    lambda tf, rnn: rnn.DropoutWrapper(rnn.BasicRNNCell(3), 1.0, 0.6, seed=2),
    parallel_iterations=1,
)
dynamic(
    "variational dropout",
    lambda tf, rnn: rnn.DropoutWrapper(rnn.BasicRNNCell(3), 0.7, 0.6, 0.8, True, 4, tf.float32, 5),
)
dynamic("old style in a loop", old_style)
dynamic("new style in a loop", new_style)
dynamic(
    "variables made in the loop",
    lambda tf, rnn: rnn.AttentionCellWrapper(rnn.UGRNNCell(3), 2),
    [3, 1, 2],
    1,
)


def nested(tf, feeds):
    class Nested(tf.nn.rnn_cell.RNNCell):
        state_size = property(lambda self: (tf.TensorShape([2, 2]), {"sum": 3}))
        output_size = property(lambda self: (3, tf.TensorShape([2, 2])))

        def call(self, inputs, state):
            maps, total = tf.tanh(state[0] + inputs["maps"]), state[1]["sum"] * 0.5 + inputs["rows"]
            return (total, maps), (maps, {"sum": total})

    inputs = {"maps": feeds.floats(2, 3, 2, 2), "rows": feeds.floats(2, 3, 3)}
    state = feeds.floats(2, 2, 2), {"sum": feeds.floats(2, 3)}
    return tf.nn.dynamic_rnn(Nested(), inputs, [1, 3], state)


def raw(tf, feeds, doubled=False):
    cell, x, lengths = tf.nn.rnn_cell.BasicLSTMCell(3), feeds.floats(2, 3), feeds([3, 2], "int32")

    def loop(time, output, state, total):
        if output is None:
            example = tf.zeros([6]) if doubled else None
            return time >= lengths, x, cell.zero_state(2, tf.float32), example, tf.zeros([])
        emitted = tf.concat([output, -output], 1) if doubled else output
        return time >= lengths, output, state, emitted, total + tf.reduce_sum(output)

    array, state, total = tf.nn.raw_rnn(cell, loop)
    return array.stack(), state, total


def fused(tf, feeds):
    rnn, x, lengths = tf.contrib.rnn, feeds.floats(3, 2, 4, unknown=2), feeds([3, 1], "int32", 1)
    forward = rnn.LSTMBlockFusedCell(3, 0.5, use_peephole=True)
    backward = rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(3))
    return [each(x, dtype=tf.float32, sequence_length=lengths) for each in (forward, backward)]


def adapted(tf, feeds):
    rnn, x = tf.contrib.rnn, feeds.floats(3, 2, 4)
    return [
        rnn.FusedRNNCellAdaptor(rnn.BasicRNNCell(3), loops)(inputs, dtype=tf.float32, scope=name)
        for name, loops, inputs in (("a", False, x), ("b", True, tf.unstack(x)))
    ]


model("nests", nested)
model("raw", raw)
model("raw, with an example", lambda tf, feeds: raw(tf, feeds, True), gradients=False)
model("fused", fused)
model("adapted", adapted, gradients=False)
model(
    "both ways, time-major",
    lambda tf, feeds: tf.nn.bidirectional_dynamic_rnn(
        tf.nn.rnn_cell.BasicRNNCell(3),
        tf.nn.rnn_cell.GRUCell(3),
        feeds.floats(3, 2, 4),
        None,
        feeds.floats(2, 3),
        feeds.floats(2, 3),
        time_major=True,
    ),
)
model(
    "feature maps",
    lambda tf, feeds: tf.nn.dynamic_rnn(
        tf.contrib.rnn.ConvLSTMCell(2, [3, 3, 2], 2, [3, 2]),
        feeds.floats(2, 2, 3, 3, 2, unknown=2),
        feeds([1, 2], "int32", 1),
        dtype=tf.float32,
    ),
)


def unshaped(tf, feeds):
    """Placeholders with no shape, as programs often leave those for scalars and lengths."""
    rnn, keep, lengths = tf.nn.rnn_cell, tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    batch, x = feeds(2, "int32"), feeds.floats(2, 3, 4, unknown=1)
    feeds.update({keep: 1.0, lengths: [3, 1]})
    lower = rnn.DropoutWrapper(rnn.BasicLSTMCell(3), keep, keep, keep)
    upper = rnn.DropoutWrapper(rnn.GRUCell(3), keep, keep, keep, True, 3, tf.float32)
    stack = rnn.MultiRNNCell([lower, upper])
    state = stack.zero_state(batch, tf.float32)
    unrolled = tf.nn.static_rnn(stack, tf.unstack(x, axis=1)[:2], state, None, lengths)
    return tf.nn.dynamic_rnn(stack, x, lengths, state), unrolled


def documents(tf, feeds):
    """A net over each document's sentences, inside a loop over the documents."""
    cell = tf.nn.rnn_cell.GRUCell(3)
    inputs = feeds.floats(2, 2, 3, 4, unknown=3), feeds([[1, 2], [3, 0]], "int32", 2)
    return tf.map_fn(lambda x: tf.nn.dynamic_rnn(cell, *x, dtype=tf.float32)[1], inputs, tf.float32)


def scope_defaults(tf, feeds):
    def halved(getter, *args, **kwargs):
        return tf.convert_to_tensor(getter(*args, **kwargs)) * 0.5

    x, rnn = feeds.floats(2, 3, 4), tf.contrib.rnn
    start = tf.get_variable("start", [2, 3])
    with tf.variable_scope("a", regularizer=tf.nn.l2_loss, use_resource=True):
        x = tf.nn.dynamic_rnn(rnn.BasicRNNCell(3), x, initial_state=start)[0]
    with tf.variable_scope("b", custom_getter=halved, partitioner=tf.fixed_size_partitioner(2)):
        x = tf.nn.dynamic_rnn(rnn.OutputProjectionWrapper(rnn.UGRNNCell(3), 2), x, None, start)[0]
    return x, tf.losses.get_regularization_loss()


def by_a_flag(tf, feeds):
    cell, x = tf.nn.rnn_cell.BasicRNNCell(3), feeds.floats(2, 3, 4)
    runs = [lambda y=y: tf.nn.dynamic_rnn(cell, y, [3, 2], dtype=tf.float32)[0] for y in (x, -x)]
    return tf.cond(feeds(False), *runs)


model("unshaped placeholders", unshaped, gradients=False)
model("documents", documents)
model("scope defaults", scope_defaults, gradients=False)
model("in a branch", by_a_flag, gradients=False)
model(
    "arrays of doubles",
    lambda tf, feeds: tf.nn.dynamic_rnn(
        tf.nn.rnn_cell.LSTMCell(np.int64(3)),
        drawn("x", 2, 3, 4).astype("float64"),
        np.array([3.0, 2.0]),
        dtype=tf.float64,
    ),
    gradients=False,
)
model(
    "halves",
    lambda tf, feeds: tf.nn.dynamic_rnn(
        tf.nn.rnn_cell.GRUCell(3), feeds(drawn("x", 2, 3, 4), "float16"), dtype=tf.float16
    ),
    gradients=False,
)


@program
def names_of_outputs(tf):
    x, cell = tf.zeros([2, 3, 4]), tf.nn.rnn_cell.GRUCell(3)
    both = tf.nn.bidirectional_dynamic_rnn(cell, cell, x, [1, 2], dtype=tf.float32)[0]
    return [y.name for y in (tf.nn.dynamic_rnn(cell, x, dtype=tf.float32)[0], *both)]


@program
def state_fed_from_run_to_run(tf):
    rnn, x = tf.nn.rnn_cell, tf.placeholder(tf.float32, [2, None, 4])
    with tf.variable_scope("model", initializer=tf.constant_initializer(0.1)):
        cell = rnn.MultiRNNCell([rnn.BasicLSTMCell(3) for _ in "ab"])
        first = cell.zero_state(2, tf.float32)
        last = tf.nn.dynamic_rnn(cell, x, initial_state=first)[1]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        state = session.run(first)
        for steps in 3, 1:
            state = session.run(last, {x: drawn("x", 2, steps, 4), first: state})
    return state[1].h, state[0].c


@program(tolerance=20)
def stacked_bidirectional_tagger(tf):
    rnn, feeds = tf.contrib.rnn, Feeds(tf)
    words, tags = feeds.ids(7, 3, 5, unknown=2), feeds.ids(4, 3, 5, unknown=2)
    lengths = feeds([5, 2, 3], "int32", 1)
    x = tf.nn.embedding_lookup(tf.get_variable("embedding", [7, 4]), words)
    cells = ([rnn.LSTMCell(3) for _ in "ab"] for _ in "ab")
    x = rnn.stack_bidirectional_dynamic_rnn(*cells, x, dtype=tf.float32, sequence_length=lengths)[0]
    weights = tf.sequence_mask(lengths, tf.shape(words)[1], tf.float32)
    loss = tf.contrib.seq2seq.sequence_loss(tf.layers.Dense(4)(x), tags, weights)
    shorter = {words: feeds[words][:2, :4], tags: feeds[tags][:2, :4], lengths: np.int32([1, 3])}
    return training(tf, loss, [feeds, shorter] * 2, tf.train.AdamOptimizer(0.05, epsilon=1e-3))


def refused(name, shape, lengths=None, dtype="float32"):
    def run(tf):
        x, limits = tf.placeholder(tf.float32, shape), tf.placeholder(tf.int32)
        y = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(3), x, lengths and limits, dtype=dtype)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            session.run(y, {x: np.zeros([2, 3, 4]), limits: lengths or 0})

    fails(name, run)


refused("rank two", [2, 3])
refused("unknown depth", [2, 3, None])
refused("no dtype", [2, 3, 4], dtype=None)
refused("another dtype", [2, 3, 4], dtype="float64")
refused("too few lengths", [None, 3, 4], [3])
