"""tf.contrib.seq2seq."""

import numpy as np

from tests.oracle.harness import case, f32, fails, floats, i32, ints, program
from tests.oracle.models import Feeds, model, training

BATCH, SYMBOLS = 2, 5


class Parts:
    """What the cases are put together from."""

    def __init__(self, tf, feeds, unknown=0):
        self.tf, self.s, self.feeds = tf, tf.contrib.seq2seq, feeds
        self.memory = feeds.floats(BATCH, 4, 3, unknown=2 * unknown)
        self.lengths = feeds([4, 2], "int32", unknown)
        self.inputs = feeds.floats(BATCH, 3, 4, unknown=2 * unknown)
        self.steps = feeds([3, 1], "int32", unknown)
        self.batch = tf.shape(self.memory)[0] if unknown else BATCH
        self.table = tf.get_variable("table", [SYMBOLS, 4])
        self.starts, self.gru = tf.fill([self.batch], 1), tf.nn.rnn_cell.GRUCell(3)

    def decode(self, cell, helper, size=SYMBOLS, **options):
        state = cell.zero_state(self.batch, self.tf.float32)
        decoder = self.s.BasicDecoder(cell, helper, state, self.tf.layers.Dense(size))
        return self.s.dynamic_decode(decoder, **options)

    def teacher(self):
        return self.s.TrainingHelper(self.inputs, self.steps)


def decoding(name, build, unknown=0, shapes=False, **options):
    model(name, lambda tf, feeds: build(Parts(tf, feeds, unknown)), shapes=shapes, **options)


def inferring(name, helper, **options):
    options.update(maximum_iterations=4, parallel_iterations=1)
    decoding(name, lambda p: p.decode(p.gru, helper(p), **options), gradients=False)


decoding("teacher", lambda p: p.decode(p.gru, p.teacher()))
decoding(
    "teacher, imputed",
    lambda p: p.decode(
        p.gru, p.teacher(), output_time_major=True, impute_finished=True, scope="own"
    ),
    1,
)
decoding(
    "teacher, cut short",
    lambda p: p.decode(p.gru, p.teacher(), maximum_iterations=2),
    gradients=False,
)
for end in 0, 2, 9:
    inferring(
        f"greedy until {end}", lambda p, end=end: p.s.GreedyEmbeddingHelper(p.table, [1, 3], end)
    )
inferring("drawn", lambda p: p.s.SampleEmbeddingHelper(p.table, p.starts, 0, 0.7, seed=3))
inferring(
    "scheduled",
    lambda p: p.s.ScheduledEmbeddingTrainingHelper(p.inputs, p.steps, p.table, 0.5, False, 3, 4),
)
inferring(
    "scheduled outputs",
    lambda p: p.s.ScheduledOutputTrainingHelper(p.inputs, p.steps, 0.5, seed=3),
    size=4,
)
inferring(
    "scheduled outputs, with more",
    lambda p: p.s.ScheduledOutputTrainingHelper(
        p.inputs, p.steps, 0.6, False, 1, lambda x: x[:, 1:], p.inputs[..., :2]
    ),
)
inferring(
    "own samples",
    lambda p: p.s.InferenceHelper(
        p.tf.tanh,
        [SYMBOLS],
        p.tf.float32,
        p.inputs[:, 0],
        lambda x: x[:, 0] > 0,
        lambda x: x[:, 1:],
    ),
)
inferring(
    "own functions",
    lambda p: p.s.CustomHelper(
        lambda: (p.steps < 2, p.inputs[:, 0]),
        lambda time, outputs, state: p.tf.fill([BATCH], time),
        lambda time, outputs, state, sample_ids: (sample_ids > 1, outputs[:, 1:], -state),
    ),
    impute_finished=True,
)


def attending(title, mechanism, **options):
    """Two steps of a cell with attention, outside any loop."""

    def build(p):
        cell = p.s.AttentionWrapper(p.gru, mechanism(p, (3, p.memory, p.lengths)), **options)
        return p.tf.nn.static_rnn(cell, p.tf.unstack(p.inputs, axis=1)[:2], dtype=p.tf.float32)

    decoding(title, build, shapes=True)


attending("luong", lambda p, memory: p.s.LuongAttention(*memory, True), attention_layer_size=2)
attending("bahdanau", lambda p, memory: p.s.BahdanauAttention(*memory), output_attention=False)
attending(
    "normalized",
    lambda p, memory: p.s.BahdanauAttention(*memory, True, p.tf.sigmoid, -1.0),
    cell_input_fn=lambda x, found: x,
    name="own",
)
attending(
    "hard",
    lambda p, memory: p.s.LuongAttention(
        *memory[:2], None, False, p.s.hardmax, custom_key_value_fn=lambda k, v: (-k, k)
    ),
)
attending(
    "monotonic", lambda p, memory: p.s.BahdanauMonotonicAttention(*memory, True, None, 0.5, 3, -1.0)
)
attending(
    "monotonic, hard", lambda p, memory: p.s.LuongMonotonicAttention(*memory, True, mode="hard")
)
attending(
    "monotonic, recursive", lambda p, memory: p.s.LuongMonotonicAttention(*memory, mode="recursive")
)


def two_memories(p):
    mechanisms = [p.s.LuongAttention(3, p.memory, p.lengths), p.s.BahdanauAttention(2, p.inputs)]
    layers = [p.tf.layers.Dense(size, p.tf.tanh) for size in (2, 3)]
    cell = p.s.AttentionWrapper(
        p.gru, mechanisms, None, True, initial_cell_state=p.memory[:, 0], attention_layer=layers
    )
    outputs, state, _ = p.decode(cell, p.teacher(), impute_finished=True)
    return outputs, state._replace(alignment_history=[x.stack() for x in state.alignment_history])


def counted_steps(p):
    """The state's counter and history stop with the longest sequence, in both kinds of net."""
    cell = p.s.AttentionWrapper(p.gru, p.s.LuongAttention(3, p.memory), alignment_history=True)
    options = {"sequence_length": p.feeds([2, 1], "int32"), "dtype": p.tf.float32}
    _, looped = p.tf.nn.dynamic_rnn(cell, p.inputs, **options)
    _, unrolled = p.tf.nn.static_rnn(cell, p.tf.unstack(p.inputs, axis=1), **options)
    return [[x.time, x.attention, x.alignment_history.stack()] for x in (looped, unrolled)]


def beams(p, width=3, end=0, history=False, **options):
    memory, lengths, state = p.s.tile_batch((p.memory, p.lengths, p.memory[:, 0]), width)
    mechanism = p.s.BahdanauAttention(3, memory, lengths)
    cell = p.s.AttentionWrapper(p.gru, mechanism, 3, history)
    state = cell.zero_state(p.batch * width, p.tf.float32).clone(cell_state=state)
    layer = p.tf.layers.Dense(SYMBOLS)
    decoder = p.s.BeamSearchDecoder(cell, p.table, p.starts, end, state, width, layer, **options)
    return p.s.dynamic_decode(decoder, maximum_iterations=5)


def located(p):
    """A user's mechanism, built on one of ours as speech synthesizers build theirs."""

    class Located(p.s.BahdanauAttention):
        def __call__(self, query, state):
            with p.tf.variable_scope(None, "located", [query]):
                sums = self.keys + self.query_layer(query)[:, None] + state[..., None]
                scores = p.tf.reduce_sum(p.tf.get_variable("v", [2]) * p.tf.tanh(sums), 2)
            alignments = self._probability_fn(scores, state)
            return alignments, state + alignments

    return p.decode(p.s.AttentionWrapper(p.gru, Located(2, p.memory, p.lengths)), p.teacher())


def shared_by_three(p):
    """One cell and one layer, for training, for greedy decoding and for a beam search."""
    s, layer, found = p.s, p.tf.layers.Dense(SYMBOLS), []
    state = p.gru.zero_state(BATCH, p.tf.float32)
    for decoder in [
        s.BasicDecoder(p.gru, p.teacher(), state, layer),
        s.BasicDecoder(p.gru, s.GreedyEmbeddingHelper(p.table, p.starts, 0), state, layer),
        s.BeamSearchDecoder(p.gru, p.table, p.starts, 0, s.tile_batch(state, 2), 2, layer),
    ]:
        with p.tf.variable_scope("decode", reuse=bool(found)):
            found.append(s.dynamic_decode(decoder, maximum_iterations=p.steps[0] * 2)[0])
    return found


decoding("a user's mechanism", located, 1, gradients=False)
decoding("shared by three", shared_by_three, gradients=False)
decoding("no steps", lambda p: p.decode(p.gru, p.teacher(), maximum_iterations=0), gradients=False)
decoding("two memories", two_memories, 1)
decoding("counted steps", counted_steps, gradients=False)
decoding("beams", beams, gradients=False)
decoding("beams that end", lambda p: beams(p, 2, 3, True), 1, gradients=False)
for end in 1, 2, 4:
    decoding(
        f"beams with penalties, until {end}",
        lambda p, end=end: beams(
            p, 3, end, True, length_penalty_weight=0.7, coverage_penalty_weight=0.2
        ),
        1,
        gradients=False,
    )


@program
def static_shapes(tf):
    p = Parts(tf, Feeds(tf))
    outputs = p.decode(p.gru, p.teacher())[0]
    with tf.variable_scope("search"):
        found, state, _ = beams(Parts(tf, Feeds(tf)), history=True)
    history = state.cell_state.alignment_history.stack()
    return [x.shape.as_list() for x in (outputs.rnn_output, found.predicted_ids, history)]


@program(tolerance=20)
def translation_with_attention(tf):
    s, rnn, feeds = tf.contrib.seq2seq, tf.nn.rnn_cell, Feeds(tf)
    sources, targets = feeds.ids(6, 3, 4, unknown=2), feeds.ids(6, 3, 4, unknown=2)
    lengths, steps = feeds([4, 2, 3], "int32", 1), feeds([1, 3, 2], "int32", 1)
    table = tf.get_variable("embedding", [6, 4])
    x, y = (tf.nn.embedding_lookup(table, ids) for ids in (sources, targets))
    memory, state = tf.nn.dynamic_rnn(rnn.LSTMCell(3), x, lengths, dtype=tf.float32)
    cell = s.AttentionWrapper(rnn.LSTMCell(3), s.BahdanauAttention(3, memory, lengths), 3)
    state = cell.zero_state(tf.shape(x)[0], tf.float32).clone(cell_state=state)
    decoder = s.BasicDecoder(cell, s.TrainingHelper(y, steps), state, tf.layers.Dense(6))
    logits = s.dynamic_decode(decoder)[0].rnn_output
    weights = tf.sequence_mask(steps, dtype=tf.float32)
    loss = s.sequence_loss(logits, targets[:, 1 : 1 + tf.reduce_max(steps)], weights)
    shorter = {**feeds, steps: np.int32([2, 1, 2])}
    return training(tf, loss, [feeds, shorter] * 2, tf.train.AdamOptimizer(0.05, epsilon=1e-3))


def losses(tf, logits, targets):
    weights = tf.constant([[1, 0.5, 0], [2, 0, 0]], tf.float32)
    ways = ["1100", "1000", "0100", "0000", "0011", "0010", "0001", "1001"]
    flags = [[digit == "1" for digit in way] for way in ways]
    return [tf.contrib.seq2seq.sequence_loss(logits, targets, weights, *own) for own in flags]


case("losses", losses, floats(2, 3, 4), ints(2, 3, low=0, high=4), gradients=1, names=False)
case(
    "tile_batch",
    lambda tf, x, y: tf.contrib.seq2seq.tile_batch([x, y], 2),
    floats(2, 3),
    ints(3),
    gradients=1,
    names=False,
)
case(
    "safe_cumprod",
    lambda tf, x: tf.contrib.seq2seq.safe_cumprod(x, axis=1),
    f32([[0.5, 0.2, 2, 0.1]]),
    gradients=1,
)


def tree(tf, *inputs):
    return tf.contrib.seq2seq.gather_tree(*inputs, 2)


case("gather_tree", tree, ints(6, 4, 3, low=0), ints(6, 4, 3, low=0, high=3), i32([6, 3, 0, 9]))
case("gather_tree of no steps", tree, ints(0, 1, 3), ints(0, 1, 3), i32([2]))
case("gather_tree with a stray parent", tree, ints(2, 1, 2), i32([[[0, 0]], [[0, -1]]]), i32([2]))
case("gather_tree of other shapes", tree, ints(2, 1, 2), ints(2, 1, 3), i32([2]))


def refused(name, build):
    def run(tf):
        feeds = Feeds(tf)
        fetches = build(Parts(tf, feeds))
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            session.run(fetches, feeds)

    fails(name, run)


def wrapped(p, units=3, lengths=None):
    return p.s.AttentionWrapper(p.gru, p.s.LuongAttention(units, p.memory, lengths))


refused("keys of another width", lambda p: p.decode(wrapped(p, 4), p.teacher()))
refused("an empty memory", lambda p: p.decode(wrapped(p, 3, p.lengths - 2), p.teacher()))
refused("a memory of another batch", lambda p: wrapped(p).zero_state(6, p.tf.float32))
refused("a state without attention", lambda p: wrapped(p)(p.inputs[:, 0], p.memory[:, 0]))
refused(
    "a clone of another shape",
    lambda p: wrapped(p).zero_state(2, "float32").clone(cell_state=p.inputs[:, 0]),
)
refused(
    "lengths past the inputs", lambda p: p.decode(p.gru, p.s.TrainingHelper(p.inputs, p.steps + 1))
)
refused("a scalar length", lambda p: p.s.TrainingHelper(p.inputs, 3))
refused("a function for a layer", lambda p: p.s.BasicDecoder(p.gru, p.teacher(), None, p.tf.tanh))
refused(
    "beams without tiling",
    lambda p: p.s.BeamSearchDecoder(p.gru, p.table, [1, 1], 0, p.memory[:, 0], 3),
)
refused("no decoder", lambda p: p.s.dynamic_decode(p.gru))
refused(
    "summed and averaged",
    lambda p: p.s.sequence_loss(p.inputs, p.inputs[0], p.inputs[0], sum_over_batch=True),
)
