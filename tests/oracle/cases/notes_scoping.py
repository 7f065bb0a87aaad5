"""The notes' worked examples of shared variables and py_func."""

import numpy as np

from tests.oracle.harness import program


@program
def collected_variables(tf):
    for name, value in ("v1", 12), ("v2", 20), ("v3", 30):
        v = tf.get_variable(name=name, shape=[1], initializer=tf.constant_initializer(value))
        tf.add_to_collection("loss", v)
    with tf.Session() as session:
        session.run(tf.initialize_all_variables())
        return session.run(tf.add_n(tf.get_collection("loss")))


@program
def name_scope_spares_get_variable(tf):
    with tf.name_scope("ops"), tf.variable_scope("foo"):
        v = tf.get_variable("v", [1])
        a1 = tf.Variable(tf.random_normal(shape=[2, 3], mean=0, stddev=1), name="a1")
    with tf.variable_scope("foo", reuse=True):
        return v.name, a1.name, tf.get_variable("v", [1]) is v, tf.get_variable_scope().reuse


@program
def py_func_with_three_results(tf):
    def add(x, y):
        return x + y, x - y, np.dot(x, y)

    x, y = tf.constant([[1.0, 2.0], [3.0, 4.0]]), tf.constant([[0.0, 1.0], [1.0, 5.0]])
    with tf.Session() as session:
        return session.run(tf.py_func(add, [x, y], [tf.float32, tf.float32, tf.float32]))
