"""Whatever is kept for speed must follow a program that changes things between calls."""

import tempfile

import numpy as np

from tests.oracle.harness import eager, raised


@eager
def a_variable_written_before_the_gradient_of_a_cond(tf):
    v, x = tf.Variable(2.0), tf.constant(3.0)

    def written_inside():
        y = v * x
        v.assign_add(1.0)
        return y

    found = []
    for branch in (lambda: v * x), written_inside:
        choose = tf.function(lambda flag, branch=branch: tf.cond(flag, branch, lambda: x))

        def step(flag, choose=choose):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = choose(flag)
            v.assign_add(10.0)
            return tape.gradient(y, x)

        found += step(tf.constant(True)), tf.function(step)(tf.constant(True))
    return found


@eager
def a_py_function_that_writes_a_variable(tf):
    v = tf.Variable(1.0)

    @tf.function
    def f():
        before = v.read_value()
        return before + 0 * tf.py_function(lambda x: v.assign(x + 4), [before], tf.float32)

    return f(), v


@eager
def a_loop_does_not_truncate_a_number(tf):
    @tf.function
    def f(count):
        last = 0.5
        for turn in tf.range(count):
            last = turn
        return last

    return raised(lambda: f(tf.constant(0)))


@eager
def a_schedule_that_is_changed(tf):
    schedule = tf.keras.optimizers.schedules.ExponentialDecay(0.1, 1, 0.9)
    optimizer, v = tf.keras.optimizers.SGD(schedule), tf.Variable([1.0, 2.0])
    for rate in 0.1, 0.1, 0.5, 0.5:
        schedule.initial_learning_rate = rate
        optimizer.apply_gradients([(v * 1, v)])
    return v


@eager
def a_recurrent_layer_that_is_changed(tf):
    layer, x = tf.keras.layers.GRU(1, "relu", kernel_initializer="ones"), tf.ones([1, 1, 1])
    found = [layer(x)]
    layer.cell.recurrent_activation = tf.tanh
    return [*found, layer(x)]


@eager
def one_name_for_many_variables(tf):
    return [tf.compat.v1.get_variable("again", initializer=value) for value in (1.0, 2.0)]


@eager
def templates_in_checkpoints(tf):
    v1 = tf.compat.v1

    def inner(x):
        with v1.variable_scope("s"):
            return x * v1.get_variable("w", initializer=2.0)

    def outer(x):
        scale = v1.get_variable("b", initializer=1.0, trainable=False)
        return v1.make_template("i", inner)(x) + v1.make_template("i", inner)(x) * scale

    first, second = v1.make_template("o", outer), v1.make_template("o", outer)
    found = [first(1.0), first(1.0), len(first.trainable_variables)]
    for at, variable in enumerate(first.variables):
        variable.assign(np.float32(at + 5))
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Checkpoint(t=first).save(folder + "/c")
        tf.train.Checkpoint(t=second).restore(path)
        return found, first(1.0), second(1.0), tf.train.list_variables(path)


@eager
def the_result_of_a_write_is_the_variable_to_a_tape(tf):
    v = tf.Variable(2.0)

    def forward():
        return v * v * v.assign_add(1.0)

    def step(forward):
        with tf.GradientTape() as tape:
            y = forward()
        return tape.gradient(y, v)

    return step(forward), step(tf.function(forward)), tf.function(step)(forward)


@eager
def an_unused_check_runs(tf):
    @tf.function
    def f(x):
        tf.debugging.check_numerics(x, "x")
        return 1

    return f(tf.constant(1.0)), raised(lambda: f(tf.constant(np.nan)))
