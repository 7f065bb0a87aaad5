"""What recorded cases cannot show of control flow: where it runs, and what it costs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numbatf as tf
from numbatf.runtime import nested


@pytest.fixture
def on_tape(monkeypatch):
    """Fails the test if a branch or a loop is run from Python."""
    monkeypatch.setattr(nested, "_call", lambda *_: pytest.fail("a body left the tape"))


def programs(session):
    stages = [stage for plan in session._plans.values() for stage in plan.stages.values()]
    return [stage._program for stage in stages if stage._program]


def test_nested_loops_and_their_gradients_stay_on_the_tape(on_tape):
    x, limit = tf.placeholder(tf.float64, [None]), tf.placeholder(tf.float64)

    def step(total, row):
        grown = tf.while_loop(lambda y: y < limit, lambda y: y * 1.5, [row])
        return tf.cond(grown > total, lambda: total + grown, lambda: total * 0.5)

    y = tf.reduce_sum(tf.scan(step, x, np.float64(0)))
    (slope,) = tf.gradients(y, x)
    values = np.array([1.0, 2.5, 1e-9, 3.0])
    with tf.Session() as session:
        found = session.run(slope, {x: values, limit: 10})
        for at, change in enumerate(np.diag(values * 1e-6)):
            above, below = (session.run(y, {x: values + d, limit: 10}) for d in (change, -change))
            assert found[at] == pytest.approx((above - below) / (2 * change[at]), 1e-6)


def test_a_million_turns(on_tape):
    total = tf.while_loop(
        lambda i, _: i < 1_000_000, lambda i, s: (i + 1, s + tf.cast(i, tf.int64)), [0, np.int64(0)]
    )[1]
    assert tf.Session().run(total) == 499_999_500_000


def test_no_turn_copies_an_array(on_tape):
    x, flags = tf.placeholder(tf.float32, [977, 4]), tf.placeholder(tf.bool, [977])

    def step(i, array):
        return i + 1, tf.cond(flags[i], lambda: array.write(i, tf.sin(x[i])), lambda: array)

    y = tf.while_loop(lambda i, _: i < 977, step, (0, tf.TensorArray(tf.float32, 977)))[1].stack()
    with tf.Session() as session:
        found = session.run(tf.gradients(y, x)[0], {x: np.zeros((977, 4)), flags: [True] * 977})
        (program,) = programs(session)
    assert (found == 1).all()
    depth = 0
    for title in program.titles:
        depth += title.startswith("while") - title.startswith("again")
        assert not depth or not ("977" in title or "3908" in title), str(program)


def test_a_fed_flag_chooses_its_branch_when_the_run_is_planned():
    training, x = tf.placeholder(tf.bool), tf.placeholder(tf.float32, [3])
    y = tf.cond(training, lambda: x * 2, lambda: x * 3) + 1
    with tf.Session() as session:
        assert [session.run(y, {x: [1, 1, 1], training: flag})[0] for flag in (1, 0)] == [3, 4]
        assert [len(program.titles) for program in programs(session)] == [1, 1]


def test_a_run_that_outgrows_its_room_updates_each_variable_once(on_tape):
    count, n = tf.Variable(0), tf.placeholder(tf.int32, [])

    def step(i, array):
        with tf.control_dependencies([count.assign_add(1)]):
            return i + 1, array.write(i, i)

    with tf.control_dependencies([count.assign_add(1000)]):
        array = tf.TensorArray(tf.int32, 0, dynamic_size=True)
        last = tf.while_loop(lambda i, _: i < n, step, (0, array))[1].read(n - 1)
    with tf.Session() as session:
        session.run(count.initializer)
        assert (session.run(last, {n: 300}), session.run(count)) == (299, 1300)


def test_a_loop_in_python_writes_its_array_in_place():
    y = tf.map_fn(lambda r: tf.py_func(np.negative, [r], tf.float32) + r * 3, tf.ones([977, 4]))
    with tf.Session() as session:
        assert (session.run(y) == 2).all()
        (stage,) = next(iter(session._plans.values())).stages.values()
    last = [s.next for s in stage._hosts[0][0].kept[1]._frontier.stages.values()][-1]
    assert not any("3908" in title for s in last.stages.values() for title in s._program.titles)


@pytest.mark.parametrize("scope", ["", "again"])
def test_loops_survive_a_graph_def_and_train_on(graph, scope):
    w, x = tf.Variable([0.5, -1.0], name="w"), tf.placeholder(tf.float32, [None, 2], "x")

    def step(h, row):
        return tf.cond(row[0] > 0, lambda: tf.tanh(h * w + row), lambda: h * row)

    y = tf.reduce_sum(tf.scan(step, x), name="y")
    slope = tf.identity(tf.gradients(y, w)[0], "slope")
    rows = [[1, 2], [-1, 3], [0.5, 0.1]]
    with tf.Session() as session:
        session.run(w.initializer)
        expected = session.run([slope, slope], {x: rows})
    saved = tf.GraphDef.FromString(graph.as_graph_def().SerializeToString())
    with tf.Graph().as_default(), tf.Session() as session:
        names = ["x:0", "y:0", "w:0", "slope:0", "w/Assign"]
        x, y, w, slope, start = tf.import_graph_def(saved, return_elements=names, name=scope)
        session.run(start)
        np.testing.assert_allclose(session.run([slope, *tf.gradients(y, w)], {x: rows}), expected)


MOVES = st.tuples(
    st.sampled_from(["keep", "turn", "add", "mix", "choose", "put"]), *[st.integers(0, 2)] * 2
)


@given(st.tuples(MOVES, MOVES, MOVES), st.integers(0, 4), st.booleans())
def test_a_loop_equals_its_turns_written_out(moves, turns, in_python):
    """However the parts of the state trade places, none is overwritten while it is needed."""

    def moved(kind, a, b, i):
        return {
            "keep": lambda: a,
            "turn": lambda: tf.transpose(a),
            "add": lambda: a + b,
            "mix": lambda: tf.tanh(tf.matmul(a, b)),
            "choose": lambda: tf.cond(a[0, 0] > b[1, 1], lambda: b, lambda: a * 0.5),
            "put": lambda: tf.tensor_scatter_update(a, [[i % 2]], b[:1]),
        }[kind]()

    def step(i, *state):
        return i + 1, *(moved(kind, state[a], state[b], i) for kind, a, b in moves)

    with tf.Graph().as_default(), tf.Session() as session:
        x, n = tf.placeholder(tf.float64, [3, 2, 2]), tf.placeholder(tf.int32, [])

        def test(i, *_):
            return tf.py_func(lambda i: i < turns, [i], tf.bool) if in_python else i < n

        state = start = (tf.constant(0), *tf.unstack(x))
        for _ in range(turns):
            state = step(*state)
        results = [tf.stack(last[1:]) for last in (state, tf.while_loop(test, step, start))]
        pairs = [(y, tf.gradients(tf.sin(y), x)[0]) for y in results]
        feeds = {x: np.random.RandomState(0).randn(3, 2, 2), n: turns}
        np.testing.assert_allclose(*session.run(pairs, feeds), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("turns", [0, 1, 9, 21])
@pytest.mark.parametrize("is_fed", [False, True])
def test_weight_gradients_gathered_after_the_loop(on_tape, turns, is_fed):
    random = np.random.RandomState(0)
    arrays = [random.randn(*shape) * 0.2 for shape in ((21, 33, 50), (150, 100), (100,))]
    x, w, b = inputs = [tf.placeholder(tf.float64, array.shape) for array in arrays]
    n = tf.placeholder(tf.int32, [])

    def step(i, h):
        return i + 1, tf.tanh(tf.nn.bias_add(tf.matmul(tf.concat([x[i], h], 1), w), b))

    state = start = 0, tf.ones([33, 100], tf.float64)
    for _ in range(turns):
        state = step(*state)
    looped = tf.while_loop(lambda i, _: i < (n if is_fed else turns), step, start)
    found = [tf.gradients(h, [w, b], unconnected_gradients="zero") for _, h in (looped, state)]
    ours, right = tf.Session().run(found, {n: turns, **dict(zip(inputs, arrays, strict=True))})
    for pair in zip(ours, right, strict=True):
        np.testing.assert_allclose(*pair, atol=1e-10)
