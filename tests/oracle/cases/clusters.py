"""Servers in one process, on loopback."""

import numpy as np

from tests.oracle.harness import program, raised

X = np.random.RandomState(0).uniform(-1, 1, (6, 4)).astype("float32")


def cluster(tf):
    """TensorFlow's own `create_local_cluster` needs a package that it does not install."""
    if not hasattr(tf.train.Server, "stop"):
        import socket
        import sys
        import types

        def pick():
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                return probe.getsockname()[1]

        picker = types.SimpleNamespace(pick_unused_port=pick)
        module = sys.modules[tf.test.create_local_cluster.__module__]
        vars(module).update(portpicker=picker, _portpicker_import_error=None)
        sys.modules.setdefault("portpicker", picker)
    return tf.test.create_local_cluster(2, 2)


@program
def state_is_shared(tf):
    workers, _ = cluster(tf)
    with tf.device("/job:ps/task:1"):
        count, word = tf.Variable(1, name="count"), tf.Variable(["a", "é"], name="word")
        queue = tf.FIFOQueue(3, [tf.float32, tf.string], shared_name="queue")
    own = tf.Variable(5)
    first, second = (tf.Session(worker.target) for worker in workers)
    seen = [raised(lambda: first.run(count)), first.run(tf.report_uninitialized_variables())]
    first.run(tf.global_variables_initializer())
    with tf.control_dependencies([count.assign_add(2)]):
        after = count.read_value() * X
    seen += [second.run([after, word]), first.run(count), raised(lambda: second.run(own))]
    first.run(queue.enqueue([X, "x"]))
    seen += [second.run(queue.size()), second.run(queue.dequeue())]
    hurry = tf.RunOptions(timeout_in_ms=50)
    seen.append(raised(lambda: second.run(queue.dequeue(), options=hurry)))
    first.run(queue.close())
    seen.append(raised(lambda: second.run(queue.dequeue())))
    with tf.device("/job:absent"):
        stray = tf.random_uniform([2])
    return seen, raised(lambda: first.run(stray))


@program
def resetting(tf):
    server = tf.train.Server.create_local_server()
    plain = tf.Variable(1.0)
    with tf.container("other"):
        other = tf.Variable(2.0)
    old = tf.Session(server.target)
    old.run(tf.global_variables_initializer())
    tf.Session.reset(server.target, ["other"])
    new = tf.Session(server.target)
    seen = [raised(lambda: old.run(plain)), new.run(plain), raised(lambda: new.run(other))]
    tf.Session.reset(server.target)
    return seen, raised(lambda: tf.Session(server.target).run(plain))


@program(tolerance=30)
def training(tf):
    workers, _ = cluster(tf)
    x, ids = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.int32, [None])
    with tf.device(tf.train.replica_device_setter(2)):
        step = tf.train.get_or_create_global_step()
        table, weights = tf.Variable(X, name="table"), tf.Variable(X[:4], name="weights")
        with tf.device("/job:worker/task:1"):
            start = x + tf.nn.embedding_lookup(table, ids)
            hidden = tf.scan(lambda h, _: tf.tanh(tf.matmul(h, weights)), tf.range(3), start)
        loss = tf.reduce_mean(tf.square(hidden[-1] - 1))
        rate = tf.train.exponential_decay(0.1, step, 1, 0.5)
        train = tf.train.AdamOptimizer(rate).minimize(loss, step)
        best = tf.Variable(9.0, trainable=False, name="best")
        keep = tf.cond(loss < best, lambda: best.assign(loss), lambda: tf.identity(best))
    feeds = {x: X[:3], ids: [1, 5, 1]}
    with tf.Session(workers[0].target) as session:
        session.run(tf.global_variables_initializer())
        losses = [session.run([loss, train], feeds)[0] for _ in range(3)]
        devices = {v.op.name: v.device for v in tf.global_variables()}
        return losses, session.run(keep, feeds), session.run([table, weights, step]), devices


@program
def accumulators(tf):
    dense = tf.ConditionalAccumulator(tf.float32, [4])
    sparse = tf.SparseConditionalAccumulator(tf.float32, [6, 4])
    with tf.Session() as session:
        session.run(dense.set_global_step(2))
        for step in range(4):
            session.run(dense.apply_grad(X[step], step))
        seen = [session.run(dense.num_accumulated()), session.run(dense.take_grad(2))]
        session.run(dense.apply_grad(X[0], 2))
        session.run(sparse.apply_grad([0, 2], X[:2], [6, 4]))
        session.run(sparse.apply_grad([2, 5], X[2:4], [6, 4]))
        rows = session.run(sparse.take_indexed_slices_grad(2))
        seen += [session.run(dense.num_accumulated()), rows.indices, rows.values]
        return seen, raised(lambda: session.run(dense.take_grad(0)))
