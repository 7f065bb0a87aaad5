"""Keras's optimizers, metrics and initializers, where they go beyond tf-keras or must be quick."""

import copy
import random

import numpy as np
import pytest

import numbatf as tf
from numbatf import eager, keras
from numbatf.graph.concrete import EAGER
from numbatf.keras import seeding


def ops_run_by(function, monkeypatch):
    ran, execute = [], EAGER.execute
    with monkeypatch.context() as patch:
        patch.setattr(EAGER, "execute", lambda op, *rest: (ran.append(op), execute(op, *rest))[1])
        function()
    return len(ran)


@pytest.mark.parametrize(
    "make",
    [
        lambda: keras.optimizers.SGD(keras.optimizers.schedules.CosineDecay(0.1, 9)),
        lambda: keras.optimizers.legacy.SGD(clipnorm=1),
        lambda: tf.train.GradientDescentOptimizer(0.1),
    ],
)
def test_an_eager_step_is_one_plan(v2, monkeypatch, make):
    optimizer, x = make(), tf.Variable([1.0, 2.0])
    pairs = [(tf.constant([0.5, 0.5]), x)]
    optimizer.apply_gradients(pairs)
    before = x.numpy()
    assert ops_run_by(lambda: optimizer.apply_gradients(pairs), monkeypatch) == 0
    assert (x.numpy() < before).all()


def test_an_eager_metric_is_one_plan_and_keeps_to_the_logits(v2, monkeypatch):
    metric, labels = keras.metrics.SparseCategoricalCrossentropy(), tf.constant([0])
    chances = keras.activations.softmax(tf.constant([[0.0, 50.0]]))
    counts = [ops_run_by(lambda: metric(labels, chances), monkeypatch) for _ in range(3)]
    assert counts[0] > 0 == counts[2]
    assert float(metric.result()) == 50


def test_older_arguments_take_effect(v2):
    optimizer, x = keras.optimizers.SGD(lr=1.0, decay=1.0), tf.Variable(0.0)
    for _ in range(2):
        optimizer.minimize(lambda: x * 1, [x])
    assert float(x) == -1.5


def test_a_rate_may_be_a_variable_or_a_function(v2):
    rate, x = tf.Variable(1.0), tf.Variable(0.0)
    optimizers = keras.optimizers.SGD(rate), keras.optimizers.SGD(lambda: float(rate) * 10)
    for value in 1.0, 2.0:
        rate.assign(value)
        for optimizer in optimizers:
            optimizer.apply_gradients([(1.0, x)])
    assert float(x) == -33


def test_one_optimizer_trains_two_sets_of_variables(v2):
    optimizer, x, y = keras.optimizers.SGD(1.0, 0.5), tf.Variable(0.0), tf.Variable(0.0)
    for variable in x, y, x:
        optimizer.apply_gradients([(1.0, variable)])
    assert (float(x), float(y)) == (-2.5, -1)


def test_gradients_pass_through_the_aggregator(v2):
    x, optimizer = tf.Variable(0.0), keras.optimizers.SGD(1.0)
    optimizer.gradient_aggregator = lambda pairs: [(grad * 4, var) for grad, var in pairs]
    eager.function(lambda: optimizer.apply_gradients([(tf.constant(1.0), x)]))()
    optimizer.apply_gradients([(tf.constant(1.0), x)], skip_gradients_aggregation=True)
    assert float(x) == -5


def test_a_copy_of_an_optimizer_has_its_own_state(v2):
    x, optimizer = tf.Variable(0.0), keras.optimizers.SGD(1.0, 0.5)
    optimizer.apply_gradients([(1.0, x)])
    y, twin = copy.deepcopy((x, optimizer))
    twin.apply_gradients([(1.0, y)])
    assert (float(x), float(y), int(optimizer.iterations)) == (-1, -2.5, 1)


def test_a_graph_decays_updates_averages_and_constrains_in_order():
    x = tf.Variable(8.0, constraint=lambda value: value - 100)
    optimizer = keras.optimizers.SGD(0.5, weight_decay=1.0, use_ema=True, ema_momentum=0.5)
    step = optimizer.minimize(2 * x, [x])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(step)
        assert session.run([x, *optimizer.variables]) == [-97, 1, 5.5]


def test_unseeded_initializers_differ_but_repeat_under_a_global_seed(v2, monkeypatch):
    monkeypatch.setattr(seeding, "_source", None)
    states, initializer = (random.getstate(), np.random.get_state()), keras.initializers.HeNormal()
    for set_seed in tf.set_random_seed, keras.utils.set_random_seed:
        runs = []
        for _ in range(2):
            set_seed(1)
            runs.append([initializer((2,)).numpy().tolist() for _ in range(2)])
        assert runs[0] == runs[1] != runs[1][::-1]
    random.setstate(states[0])
    np.random.set_state(states[1])


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'mean_squared_error'"):
        keras.losses.get("mean_square_error")
