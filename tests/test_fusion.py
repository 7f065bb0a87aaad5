"""Fusion changes the number of steps, and never the answer."""

import re
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numbatf as tf
from numbatf_kernels import debug, threads
from tests.random_graphs import RandomGraph


@given(
    seed=st.integers(0, 2**32),
    steps=st.integers(1, 16),
    dtype=st.sampled_from(["float32", "float64"]),
    parts=st.sampled_from([1, 3]),
)
def test_random_graphs_match_numpy(seed, steps, dtype, parts):
    with tf.Graph().as_default():
        graph = RandomGraph(seed, steps, dtype)
        wanted = [node for node in graph.nodes[:-1] if graph.chance(0.15)] + graph.nodes[-1:]
        wanted += [*graph.writes.values(), *(graph.gradients() if graph.chance(0.7) else ())]
        final = {**graph.variables, **graph.writes}
        fetches, start = [node.tensor for node in wanted], tf.global_variables_initializer()
        feeds = {tensor: array.copy() for tensor, array in graph.feeds.items()}
        limit = {"float32": 2e-4, "float64": 1e-11}[dtype]
        for fuses in True, False:
            with (
                mock.patch.object(debug, "fuses", fuses),
                mock.patch.object(threads, "available", lambda: parts),
                mock.patch.object(threads, "parts_for", lambda cycles, limit: max(limit, 1)),
                tf.Session() as session,
            ):
                runs = []
                for _ in range(2):
                    session.run(start)
                    runs.append(session.run(fetches, feeds) + session.run(list(final)))
            for node, first, second in zip([*wanted, *final.values()], *runs, strict=True):
                where = f"{node.tensor.name} with {fuses=}"
                assert (first.shape, first.dtype) == (node.shape, dtype), where
                scale = np.abs(node.value).max(initial=1)
                np.testing.assert_allclose(first, node.value, 0, limit * scale, err_msg=where)
                assert first.tobytes() == second.tobytes(), where
            assert all(np.array_equal(feeds[key], array) for key, array in graph.feeds.items())


IN_PLACE = {
    "transposed": (tf.transpose, np.transpose),
    "reversed": (lambda v: v[::-1, ::-1],) * 2,
    "one row": (lambda v: v[0],) * 2,
    "gathered": (lambda v: tf.gather(v, np.arange(40) // 2), lambda v: v[np.arange(40) // 2]),
    "summed": (lambda v: tf.reduce_sum(v, 1), lambda v: v.sum(1)),
}


@pytest.mark.parametrize("name", IN_PLACE)
def test_an_update_does_not_overwrite_what_it_has_yet_to_read(name):
    build, reference = IN_PLACE[name]
    start = np.arange(1600, dtype="float32").reshape(40, 40)
    v = tf.Variable(start)
    with tf.Session() as session:
        session.run(v.initializer)
        session.run(v.assign(2 * v - build(v)).op)
        np.testing.assert_array_equal(session.run(v), 2 * start - reference(start))


def test_two_variables_can_swap():
    a, b = tf.Variable(np.arange(50)), tf.Variable(np.zeros(50, int))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run([a.assign(tf.identity(b)), b.assign(tf.identity(a))])
        np.testing.assert_array_equal(session.run([a, b]), [np.zeros(50), np.arange(50)])


def steps_of(capsys, build, *shapes):
    """How many steps one run of `build(*fed tensors)` takes."""
    feeds = {tf.placeholder(tf.float32, [None] * len(shape)): np.ones(shape) for shape in shapes}
    fetches = build(*feeds)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        with mock.patch.object(debug, "level", debug.PLAN):
            session.run(fetches, feeds)
    (count,) = re.findall(r"plan for .*: (\d+|no) steps", capsys.readouterr().err)
    return 0 if count == "no" else int(count)


def gelu(x):
    return 0.5 * x * (1 + tf.tanh(0.7978845 * (x + 0.044715 * x * x * x)))


def descend(optimizer):
    return lambda dw: optimizer.apply_gradients([(dw * 2, tf.Variable(tf.ones([6, 8])))])


STEPS = {
    "an elementwise chain": (1, gelu, (6, 8)),
    "broadcasts": (1, lambda x, row, column: tf.exp(x * row - column), (6, 8), (8,), (6, 1)),
    "two results of one chain": (1, lambda x: [tf.exp(x) + 1, tf.exp(x) * x], (6, 8)),
    "a reduction of a chain": (1, lambda x, y: tf.reduce_sum((x - y) ** 2, 1), (6, 8), (6, 8)),
    "views": (1, lambda x: tf.reshape(tf.transpose(x[1:, ::2]) + 1, [-1]) * 2, (6, 8)),
    "a chain's gradient": (1, lambda x: tf.gradients(gelu(x), x), (6, 8)),
    "shape arithmetic": (0, lambda x: tf.reduce_prod(tf.shape(x * x)) + 1, (6, 8)),
    "a dense layer": (2, lambda x, w, b: tf.nn.relu(x @ w + b), (6, 8), (8, 16), (16,)),
    "a momentum update": (1, descend(tf.train.MomentumOptimizer(0.1, 0.9)), (6, 8)),
    "an Adam update, and its three scalars": (4, descend(tf.train.AdamOptimizer()), (6, 8)),
}


@pytest.mark.parametrize("name", STEPS)
def test_steps(capsys, name):
    most, build, *shapes = STEPS[name]
    assert steps_of(capsys, build, *shapes) <= most


def test_a_product_written_twice_is_computed_once(capsys):
    once = steps_of(capsys, lambda x: tf.exp(x @ x), (8, 8))
    assert steps_of(capsys, lambda x: (x @ x) * tf.exp(x @ x), (8, 8)) == once


def test_the_off_switch_gives_each_primitive_a_step(capsys, monkeypatch):
    monkeypatch.setattr(debug, "fuses", False)
    assert steps_of(capsys, lambda x: tf.tanh(tf.exp(x) + x), (6, 8)) == 3


@pytest.mark.parametrize("also", ["nothing", "variable", "feed", "host", "loop"])
def test_training_on_ever_new_shapes_plans_its_update_once(also, monkeypatch):
    x, rate = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [])
    w, table = tf.Variable(np.eye(3, dtype="float32")), tf.Variable(tf.ones([4, 3]))
    y = tf.py_func(np.negative, [x], tf.float32) if also == "host" else x
    y = tf.reshape(y, [-1, 3]) @ w + table[1] + tf.random_normal([3], seed=1)
    y = tf.scan(lambda a, b: tf.tanh(a @ w + b), y[:, None]) if also == "loop" else y
    loss = tf.reduce_mean(y * y)
    fetches = [loss, y, tf.train.MomentumOptimizer(rate, 0.5).minimize(loss)]
    fetches += {"variable": [w, w * 2, table], "feed": [x, rate]}.get(also, [])

    def train():
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        feeds = [{x: np.full((n, 3), n / 20), rate: 0.01 * (n % 3)} for n in range(2, 16)]
        results = [session.run(fetches, feed) for feed in feeds]
        with pytest.raises(ValueError, match="Cannot feed value of shape"):
            session.run(fetches, {x: np.ones((40, 4)), rate: 0})
        return [y for own in results for y in own if y is not None], list(session._plans.values())[
            1
        ]

    found, whole = train()
    assert whole._halves is not None
    monkeypatch.setattr("numbatf.runtime.plan._MANY_STAGES", 99)
    for ours, expected in zip(found, train()[0], strict=True):
        np.testing.assert_allclose(ours, expected, 1e-5, 1e-6)
