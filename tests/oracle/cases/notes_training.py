"""The notes' worked examples of learning rates and TensorBoard."""

import glob
import tempfile

from tests.oracle.harness import program


@program
def decayed_learning_rate(tf):
    rates = [tf.train.exponential_decay(0.1, 150, 100, 0.96, stairs) for stairs in (False, True)]
    with tf.Session() as session:
        return session.run(rates)


def written(tf, folder):
    (path,) = glob.glob(folder + "/*")
    return list(tf.train.summary_iterator(path))


@program
def a_graph_with_name_scopes(tf):
    with tf.name_scope("Scope_A"):
        b = tf.multiply(tf.add(1, 2, name="A_add"), 3, name="A_mul")
    with tf.name_scope("Scope_B"):
        d = tf.multiply(tf.add(4, 5, name="B_add"), 6, name="B_mul")
    tf.add(b, d, name="output")
    with tempfile.TemporaryDirectory() as folder:
        tf.summary.FileWriter(folder, graph=tf.get_default_graph()).close()
        nodes = tf.GraphDef.FromString(written(tf, folder)[1].graph_def).node
    return [(node.name, node.op, list(node.input)) for node in nodes]


@program
def loss_and_weights(tf):
    weights = tf.Variable([1.0, -2.0])
    loss = tf.reduce_sum(tf.square(weights))
    tf.summary.scalar("loss", loss)
    tf.summary.histogram("/weights", weights)
    merged, train = tf.summary.merge_all(), tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        with tf.summary.FileWriter(folder, session.graph) as writer:
            for step in range(3):
                session.run(train)
                writer.add_summary(session.run(merged), step)
        return [
            (event.step, event.summary.SerializeToString()) for event in written(tf, folder)[-3:]
        ]
