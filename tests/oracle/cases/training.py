"""The optimizers, and the example's models from equal weights."""

import numpy as np

from tests.oracle.harness import fails, program


def descend(tf, optimizer):
    w = tf.Variable([[1.0, -2.0], [0.5, 3.0]], name="w")
    b = tf.Variable([0.1, 0.2], name="b")
    unused, step = tf.Variable(1.0), tf.train.get_or_create_global_step()
    loss = tf.reduce_sum(tf.square(tf.matmul(w, w) + b))
    train = optimizer.minimize(loss, step)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        steps = [session.run([loss, train, step]) for _ in range(5)]
        values = {v.name: session.run(v) for v in tf.global_variables()}
    return steps, values, train.name, optimizer.get_slot_names(), optimizer.get_slot(unused, "m")


@program
def gradient_descent(tf):
    return descend(tf, tf.train.GradientDescentOptimizer(0.01))


@program
def momentum(tf):
    return descend(tf, tf.train.MomentumOptimizer(tf.constant(0.005), 0.9))


@program
def nesterov(tf):
    return descend(tf, tf.train.MomentumOptimizer(0.005, 0.9, True, "Fast", use_nesterov=True))


@program
def adam(tf):
    return descend(tf, tf.train.AdamOptimizer(0.1, epsilon=0.01))


@program
def constrained(tf):
    w = tf.Variable([1.0, -1.0], constraint=lambda x: tf.clip_by_value(x, -1.5, 0.9))
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    pairs = optimizer.compute_gradients(-tf.reduce_sum(w * w), [w])
    train = optimizer.apply_gradients((g * 2, v) for g, v in pairs)
    with tf.Session() as session:
        w.initializer.run()
        return [(train.run(), session.run(w)) for _ in range(2)]


fails("no variables", lambda tf: tf.train.AdamOptimizer().minimize(tf.constant(1.0)))
fails("no gradients", lambda tf: tf.train.AdamOptimizer().minimize(tf.floor(tf.Variable(1.0))))


def twenty_steps(tf, model, batch):
    from benchmarks.workloads import mnist

    with tf.Session() as session:
        step = mnist.training_step(tf, session, model, batch)
        return np.array([step() for _ in range(20)])


@program(tolerance=10)
def softmax_regression(tf):
    return twenty_steps(tf, "softmax", 100)


@program(tolerance=10)
def mlp(tf):
    return twenty_steps(tf, "mlp", 100)


@program(tolerance=100)
def cnn(tf):
    return twenty_steps(tf, "cnn", 20)
