"""Recurrent cells and wrappers, and the nets that are unrolled in the graph."""

import numpy as np

from tests.oracle.harness import fails, program, raised
from tests.oracle.models import Feeds, model


def cell(name, make, shape=(4,), steps=2, **options):
    """`make(tf, tf.contrib.rnn)` gives a cell, which is unrolled from its zero state."""

    def build(tf, feeds):
        inputs = [feeds.floats(2, *shape) for _ in range(steps)]
        return tf.nn.static_rnn(make(tf, tf.contrib.rnn), inputs, dtype=tf.float32)

    model(name, build, **options)


cell("basic", lambda tf, rnn: rnn.BasicRNNCell(3, "relu"))
cell("gru", lambda tf, rnn: rnn.GRUCell(3, name="named"))
cell("gru's initializers", lambda tf, rnn: rnn.GRUCell(3, None, None, "ones", "zeros"))
cell("basic lstm", lambda tf, rnn: rnn.BasicLSTMCell(3, 0.5))
cell("joined state", lambda tf, rnn: rnn.BasicLSTMCell(3, state_is_tuple=False))
cell("full lstm", lambda tf, rnn: rnn.LSTMCell(3, True, 0.3, tf.ones_initializer(), 2, 0.05))
cell(
    "sharded lstm",
    lambda tf, rnn: rnn.LSTMCell(
        3, num_proj=2, num_unit_shards=2, num_proj_shards=2, state_is_tuple=False
    ),
)
cell("block lstm", lambda tf, rnn: rnn.LSTMBlockCell(3, 0.5, 0.3, True))
cell(
    "block grus",
    lambda tf, rnn: rnn.MultiRNNCell([rnn.GRUBlockCell(3), rnn.GRUBlockCellV2(cell_size=3)]),
)
cell("stack", lambda tf, rnn: rnn.MultiRNNCell([rnn.BasicLSTMCell(3), rnn.GRUCell(3)]))
cell(
    "joined stack",
    lambda tf, rnn: rnn.MultiRNNCell([rnn.BasicRNNCell(3), rnn.BasicRNNCell(2)], False),
)
cell("one cell twice", lambda tf, rnn: rnn.MultiRNNCell([rnn.BasicRNNCell(3)] * 2), (3,))
cell(
    "layer norm",
    lambda tf, rnn: rnn.LayerNormBasicLSTMCell(3, norm_gain=2.0, norm_shift=0.5),
    tolerance=100,
)
cell(
    "no layer norm",
    lambda tf, rnn: rnn.LayerNormBasicLSTMCell(
        3, layer_norm=False, dropout_keep_prob=0.6, dropout_prob_seed=3
    ),
)
cell(
    "coupled",
    lambda tf, rnn: rnn.CoupledInputForgetGateLSTMCell(
        3, True, None, 2, 0.1, 4, 2, state_is_tuple=False
    ),
)
cell(
    "coupled norm",
    lambda tf, rnn: rnn.CoupledInputForgetGateLSTMCell(3, layer_norm=True),
    tolerance=100,
)
cell("groups", lambda tf, rnn: rnn.GLSTMCell(6, None, 4, 2, activation=tf.sigmoid))
cell("nas", lambda tf, rnn: rnn.NASCell(3, 2, True))
cell("ugrnn", lambda tf, rnn: rnn.UGRNNCell(3))
cell("intersection", lambda tf, rnn: rnn.IntersectionRNNCell(3, 3))
cell("sru", lambda tf, rnn: rnn.SRUCell(3))
cell(
    "independent",
    lambda tf, rnn: rnn.MultiRNNCell([rnn.IndRNNCell(3), rnn.IndyGRUCell(3), rnn.IndyLSTMCell(3)]),
)
for window, kind in (
    ([3], "Conv1DLSTMCell"),
    ([3, 2], "Conv2DLSTMCell"),
    ([2, 1, 2], "Conv3DLSTMCell"),
):
    shape = [3] * len(window) + [2]
    settings = {"input_shape": shape, "output_channels": 2, "kernel_shape": window}
    cell(
        kind,
        lambda tf, rnn, kind=kind, own=settings: getattr(rnn, kind)(**own),
        shape,
        gradients=len(window) == 2,
    )
cell(
    "conv skip",
    lambda tf, rnn: rnn.ConvLSTMCell(1, [3, 2], 2, [3], False, True),
    (3, 2),
    1,
    gradients=False,
)

WINDOWS = {"feature_size": 2, "frequency_skip": 2}
cell(
    "grid",
    lambda tf, rnn: rnn.GridLSTMCell(3, True, cell_clip=0.3, num_frequency_blocks=[2], **WINDOWS),
    gradients=False,
)
cell(
    "joined grid",
    lambda tf, rnn: rnn.GridLSTMCell(3, num_frequency_blocks=[2], state_is_tuple=False, **WINDOWS),
    gradients=False,
)
cell(
    "grid in blocks",
    lambda tf, rnn: rnn.GridLSTMCell(
        3,
        True,
        True,
        num_frequency_blocks=[1, 2],
        start_freqindex_list=[0, 1],
        end_freqindex_list=[2, 5],
        couple_input_forget_gates=True,
        **WINDOWS,
    ),
    (5,),
    gradients=False,
)
for offset in -1, 1:
    cell(
        f"two-way grid, shifted by {offset}",
        lambda tf, rnn, offset=offset: rnn.BidirectionalGridLSTMCell(
            3, num_frequency_blocks=[2], backward_slice_offset=offset, **WINDOWS
        ),
        gradients=False,
    )
model(
    "time and frequency",
    lambda tf, feeds: tf.contrib.rnn.TimeFreqLSTMCell(3, True, 0.5, **WINDOWS)(
        feeds.floats(2, 4), feeds.floats(2, 12)
    ),
    gradients=False,
)
model(
    "phased",
    lambda tf, feeds: tf.contrib.rnn.PhasedLSTMCell(3, True)(
        (tf.constant([[0.4], [7.3]], "float64"), feeds.floats(2, 4)),
        (feeds.floats(2, 3), feeds.floats(2, 3)),
    ),
    tolerance=20,
)

cell("dropout", lambda tf, rnn: rnn.DropoutWrapper(rnn.BasicLSTMCell(3), 0.7, 0.6, 0.5, seed=5))
cell(
    "variational dropout",
    lambda tf, rnn: rnn.DropoutWrapper(
        rnn.MultiRNNCell([rnn.BasicLSTMCell(3)]), 0.7, 0.6, 0.5, True, 4, tf.float32, 5
    ),
)
cell(
    "dropout of memory",
    lambda tf, rnn: rnn.DropoutWrapper(
        rnn.BasicLSTMCell(3),
        state_keep_prob=tf.placeholder_with_default(0.5, []),
        seed=1,
        dropout_state_filter_visitor=lambda part: True,
    ),
)
cell(
    "residual",
    lambda tf, rnn: rnn.CompiledWrapper(
        rnn.DeviceWrapper(rnn.ResidualWrapper(rnn.BasicRNNCell(4)), "/cpu:0")
    ),
)
cell("own residual", lambda tf, rnn: rnn.ResidualWrapper(rnn.BasicRNNCell(4), tf.multiply))
cell(
    "highway",
    lambda tf, rnn: rnn.MultiRNNCell(
        [rnn.HighwayWrapper(rnn.BasicRNNCell(4), coupled, 2.0) for coupled in (True, False)]
    ),
)
cell(
    "projections",
    lambda tf, rnn: rnn.OutputProjectionWrapper(
        rnn.InputProjectionWrapper(rnn.BasicRNNCell(3), 2, tf.tanh), 5
    ),
)
cell("attention", lambda tf, rnn: rnn.AttentionCellWrapper(rnn.BasicLSTMCell(3), 2, 4, 5), steps=3)
cell(
    "joined attention",
    lambda tf, rnn: rnn.AttentionCellWrapper(rnn.GRUCell(3), 2, state_is_tuple=False),
    gradients=False,
)


def old_style(tf, rnn):
    """As cells were written before they were layers: no base __init__, and a __call__."""

    class Old(rnn.RNNCell):
        state_size = output_size = 3

        def __init__(self):
            pass

        def __call__(self, inputs, state, scope=None):
            with tf.variable_scope(scope or type(self).__name__):
                kernel = tf.get_variable("w", [inputs.get_shape()[1] + 3, 3])
            output = tf.tanh(tf.matmul(tf.concat([inputs, state], 1), kernel))
            return output, output

    return rnn.MultiRNNCell([Old(), rnn.DropoutWrapper(Old())])


def new_style(tf, rnn):
    class Built(rnn.LayerRNNCell):
        state_size = output_size = 3

        def build(self, shape):
            self.kernel = self.add_variable("w", [shape[1].value, 3])
            self.built = True

        def call(self, inputs, state):
            return (tf.tanh(tf.matmul(inputs, self.kernel) + state),) * 2

    class MyCalledCell(rnn.RNNCell):
        state_size = output_size = 3

        def call(self, inputs, state):
            return (tf.layers.Dense(3)(inputs + state) * tf.get_variable("gain", [3]),) * 2

    class Derived(rnn.GRUCell):
        def call(self, inputs, state):
            return super().call(inputs, state + self._num_units)

    return rnn.MultiRNNCell([Built(), MyCalledCell(), Derived(3)])


cell("old style", old_style)
cell("new style", new_style)


def ragged(tf, feeds):
    rnn = tf.contrib.rnn
    inputs = [feeds.floats(3, 4, unknown=1) for _ in range(4)]
    return rnn.stack_bidirectional_rnn(
        [rnn.BasicLSTMCell(3), rnn.BasicRNNCell(3)],
        [rnn.GRUCell(2), rnn.BasicRNNCell(3)],
        inputs,
        dtype=tf.float32,
        sequence_length=feeds([3, 0, 2], "int64", 1),
    )


def saving(tf, feeds):
    class Saver:
        def state(self, name):
            return tf.identity(parts[name])

        def save_state(self, name, value):
            return tf.assign(saved[name], value)

    parts = {name: feeds.floats(2, 3) for name in "ch"}
    saved = {name: tf.get_variable(name, [2, 3]) for name in "ch"}
    lstm = tf.nn.rnn_cell.BasicLSTMCell(3)
    outputs, state = tf.nn.static_state_saving_rnn(lstm, [feeds.floats(2, 4)], Saver(), ("c", "h"))
    with tf.control_dependencies(outputs):
        return outputs, state, saved["c"].read_value()


model("ragged, both ways", ragged)
model("state saving", saving, gradients=False)
model(
    "both ways, from states",
    lambda tf, feeds: tf.nn.static_bidirectional_rnn(
        tf.nn.rnn_cell.BasicRNNCell(3),
        tf.nn.rnn_cell.BasicRNNCell(3),
        [feeds.floats(2, 4) for _ in "ab"],
        feeds.floats(2, 3),
        feeds.floats(2, 3),
        scope="own",
    ),
)


@program
def stepping_by_hand(tf):
    """The loop of the PTB tutorial, twice, as a training and an evaluation model are made."""
    rnn, x, seen = tf.nn.rnn_cell, tf.zeros([2, 3]), []
    for reuse in None, True:
        with tf.variable_scope("Model", reuse=reuse, initializer=tf.ones_initializer()):
            layers = [rnn.BasicLSTMCell(3, reuse=tf.get_variable_scope().reuse) for _ in "ab"]
            stack = rnn.MultiRNNCell([rnn.DropoutWrapper(layer, 1, 0.5) for layer in layers])
            state = stack.zero_state(2, tf.float32)
            with tf.variable_scope("RNN"):
                for time in range(2):
                    if time:
                        tf.get_variable_scope().reuse_variables()
                    _, state = stack(x, state)
        seen.append([[v.name for v in each.weights] for each in (stack, layers[1])])
    return seen, [v.name for v in tf.global_variables()], repr(stack.state_size)


@program
def scopes_of_cells(tf):
    rnn, x = tf.contrib.rnn, tf.zeros([2, 3])
    cells = [rnn.GRUCell(3), rnn.GRUCell(3), rnn.UGRNNCell(3), rnn.UGRNNCell(3), rnn.GRUCell(3)]
    for each, scope in zip(cells, [None, None, None, "given", "also"]):
        each(x, x, scope)
        each(x, x)
    tf.nn.static_rnn(rnn.GRUCell(3), [x], x)
    errors = [
        raised(lambda: tf.nn.static_rnn(rnn.GRUCell(3), [x], x)),
        raised(lambda: tf.nn.static_rnn(rnn.GRUCell(3, reuse=True), [x], x)),
        raised(lambda: tf.nn.static_rnn(rnn.GRUCell(3, reuse=tf.AUTO_REUSE), [x], x)),
        raised(lambda: rnn.UGRNNCell(3)(x, x)),
    ]
    return errors, [[v.name for v in each.trainable_variables] for each in cells]


@program
def zero_states(tf):
    rnn, feeds = tf.contrib.rnn, Feeds(tf)
    lstm, x = rnn.LSTMCell(3, num_proj=2), feeds.floats(4, 5, unknown=1)
    batches = 4, np.int64(4), tf.Dimension(4), tf.constant(4), tf.shape(x)[0], feeds([4], "int32")
    states = [lstm.zero_state(batch, tf.float64) for batch in batches]
    states.append(lstm.get_initial_state(x))
    with tf.Session() as session:
        values = session.run(states, feeds)
    return values, [[state.dtype.name, state.h.shape.as_list()] for state in states]


@program
def notes_say_the_two_namespaces_share_their_cells(tf):
    names = "BasicRNNCell", "MultiRNNCell"
    return [getattr(tf.contrib.rnn, name) is getattr(tf.nn.rnn_cell, name) for name in names]


def refused(name, function):
    fails(name, lambda tf: function(tf, tf.contrib.rnn, tf.zeros([2, 4])))


def run(tf, cell, x):
    return tf.nn.static_rnn(cell, [x], dtype=tf.float32)


refused("not a cell", lambda tf, rnn, x: run(tf, "lstm", x))
refused("wrapping no cell", lambda tf, rnn, x: rnn.DropoutWrapper([rnn.GRUCell(3)]))
refused("a tensor for steps", lambda tf, rnn, x: tf.nn.static_rnn(rnn.GRUCell(3), x, x))
refused("no steps", lambda tf, rnn, x: tf.nn.static_rnn(rnn.GRUCell(3), [], x))
refused("no dtype", lambda tf, rnn, x: tf.nn.static_rnn(rnn.GRUCell(3), [x]))
refused(
    "unknown width", lambda tf, rnn, x: run(tf, rnn.GRUCell(3), tf.placeholder("float", [2, None]))
)
refused("rank three", lambda tf, rnn, x: run(tf, rnn.GRUCell(3), x[None]))
refused("integers", lambda tf, rnn, x: run(tf, rnn.GRUCell(3), tf.cast(x, tf.int32)))
refused(
    "one cell at two widths", lambda tf, rnn, x: run(tf, rnn.MultiRNNCell([rnn.GRUCell(3)] * 2), x)
)
refused("a tensor for a pair", lambda tf, rnn, x: rnn.BasicLSTMCell(2)(x, x))
refused("a tensor for a stack", lambda tf, rnn, x: rnn.MultiRNNCell([rnn.GRUCell(4)])(x, x))
refused("an empty stack", lambda tf, rnn, x: rnn.MultiRNNCell([]))
refused("joining pairs", lambda tf, rnn, x: rnn.MultiRNNCell([rnn.LSTMCell(3)], False))
refused("a probability over one", lambda tf, rnn, x: rnn.DropoutWrapper(rnn.GRUCell(3), 1.5))
refused(
    "masks of no dtype",
    lambda tf, rnn, x: rnn.DropoutWrapper(rnn.GRUCell(3), variational_recurrent=True),
)
refused(
    "a residual of another width",
    lambda tf, rnn, x: run(tf, rnn.ResidualWrapper(rnn.GRUCell(3)), x),
)
refused("uneven groups", lambda tf, rnn, x: rnn.GLSTMCell(3, number_of_groups=2))
refused(
    "the wrong number of windows",
    lambda tf, rnn, x: run(tf, rnn.GridLSTMCell(3, num_frequency_blocks=[3], **WINDOWS), x),
)
refused("uneven stacks", lambda tf, rnn, x: rnn.stack_bidirectional_rnn([rnn.GRUCell(3)], [], [x]))
refused(
    "lengths in a matrix",
    lambda tf, rnn, x: tf.nn.static_rnn(rnn.GRUCell(4), [x], x, None, [[1, 1]]),
)
