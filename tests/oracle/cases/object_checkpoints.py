"""tf.train.Checkpoint and CheckpointManager."""

import os

import numpy as np

from tests.oracle.folders import in_folder
from tests.oracle.harness import eager, raised


def net(tf, scale=1.0):
    module, shared = tf.Module(), tf.Variable(7.0 * scale)
    module.w = tf.Variable(np.arange(6.0).reshape(2, 3) * scale)
    module.items = [tf.Variable(1.0 * scale), 5, (shared, {"a/b.c": tf.Variable(2.0 * scale)})]
    module.inner = tf.Module()
    module.inner.shared, module.inner.text = shared, tf.Variable(["x" * int(scale), "é"])
    module.sizes = [1, 2]
    return module


def verdicts(status):
    checks = "assert_consumed", "assert_existing_objects_matched", "assert_nontrivial_match"
    return [raised(getattr(status.expect_partial(), check)) for check in checks]


@eager
@in_folder
def keys_and_values(tf):
    checkpoint = tf.train.Checkpoint(net=net(tf), step=tf.Variable(3))
    paths = [checkpoint.save("deep/run/ckpt") for _ in range(2)]
    again = tf.train.Checkpoint(net=net(tf, 0.0), step=tf.Variable(0))
    status = again.restore(tf.train.latest_checkpoint("deep/run"))
    with open("deep/run/checkpoint") as file:
        state = file.read()
    listed = tf.train.list_variables(paths[0])
    return paths, state, listed, again.net.variables, again.save_counter, verdicts(status)


@eager
@in_folder
def what_is_made_later_is_restored_then(tf):
    path = tf.train.Checkpoint(net=net(tf)).save("ckpt")
    root = tf.train.Checkpoint()
    status = root.restore(path)
    seen = [verdicts(status)]
    root.net = module = tf.Module()
    module.w = tf.Variable(np.zeros((2, 3)))
    module.items = []
    module.items.append(tf.Variable(0.0))
    module.items += [5, (tf.Variable(0.0), {"a/b.c": tf.Variable(0.0)})]
    seen.append(verdicts(status))
    module.inner = tf.Module()
    module.inner.text = tf.Variable(["", ""])
    seen.append(verdicts(status))
    module.extra = tf.Variable(9.0)
    return module.variables, len(module.items), seen, verdicts(status)


@eager
@in_folder
def a_root_and_its_company(tf):
    path = tf.train.Checkpoint(net(tf), step=tf.Variable(3)).save("ckpt")
    module, step = net(tf, 0.0), tf.Variable(0)
    status = tf.train.Checkpoint(root=module, step=step).restore(path)
    return tf.train.list_variables(path), module.variables, step, verdicts(status)


@eager
@in_folder
def write_and_read(tf):
    path = tf.train.Checkpoint(v=tf.Variable(2.0)).write("plain")
    first, second = (tf.train.Checkpoint(v=tf.Variable(0.0)) for _ in range(2))
    found = verdicts(first.read(path)), verdicts(second.restore(path))
    return sorted(os.listdir(".")), first.v, found, verdicts(second.restore(None))


@eager
@in_folder
def a_table(tf):
    tables = [tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1) for _ in range(2)]
    tables[0].insert(["a", "b"], tf.constant([4, 5], tf.int64))
    path = tf.train.Checkpoint(words=tables[0]).save("ckpt")
    status = tf.train.Checkpoint(words=tables[1]).restore(path)
    found = tables[1].lookup(tf.constant(["b", "c"]))
    return tf.train.list_variables(path), found, verdicts(status)


@eager
@in_folder
def the_slots_of_an_optimizer(tf):
    def step(root):
        root.optimizer.apply_gradients([(tf.constant([1.0, -2.0]), root.v)])

    first, second = (
        tf.train.Checkpoint(
            v=tf.Variable([1.0, 2.0]), optimizer=tf.compat.v1.train.AdamOptimizer(0.1)
        )
        for _ in range(2)
    )
    step(first)
    path = first.save("ckpt")
    status = second.restore(path)
    step(second)
    return tf.train.list_variables(path), second.v, verdicts(status)


@eager
@in_folder
def a_savers_checkpoint_goes_by_names(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        saved = [
            tf.compat.v1.Variable(value, name=name) for name, value in (("a", 1.0), ("b", 2.0))
        ]
        session.run(tf.compat.v1.global_variables_initializer())
        path = tf.compat.v1.train.Saver(saved).save(session, "./old")
    root = tf.train.Checkpoint(x=tf.Variable(0.0, name="a"))
    root.restore(path).assert_consumed()
    root.y = tf.Variable(0.0, name="b")
    return root.x, root.y


@eager
@in_folder
def in_a_graph(tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        root = v1.train.Checkpoint(v=v1.Variable(4.0))
        root.restore(None).initialize_or_restore(session)
        path = root.save("ckpt", session)
    with tf.Graph().as_default(), v1.Session() as session:
        root = v1.train.Checkpoint(v=v1.Variable(0.0), new=v1.Variable(5.0))
        root.restore(path).initialize_or_restore()
        return path, session.run([root.v, root.new, root.save_counter])


@eager
@in_folder
def a_manager_keeps_the_last_and_takes_over(tf):
    root = tf.train.Checkpoint(step=tf.Variable(0))
    manager = tf.train.CheckpointManager(root, "run", 2)
    seen = [manager.latest_checkpoint, manager.restore_or_initialize()]
    for number in None, None, 10:
        root.step.assign_add(1)
        seen.append(manager.save(number))
    again = tf.train.Checkpoint(step=tf.Variable(0))
    later = tf.train.CheckpointManager(
        again, "run", 2, step_counter=again.step, checkpoint_interval=2
    )
    seen += [later.checkpoints, later.restore_or_initialize()]
    for _ in range(3):
        seen.append(later.save())
        again.step.assign_add(1)
    return seen, later.checkpoints, sorted(os.listdir("run"))


@eager
@in_folder
def refusals(tf):
    path = tf.train.Checkpoint(v=tf.Variable([1.0, 2.0])).save("ckpt")
    keyed = tf.Module()
    keyed.table = {1: tf.Variable(0.0)}
    return [
        raised(lambda: tf.train.Checkpoint(v=3)),
        raised(lambda: tf.train.Checkpoint(v=tf.Variable([1.0])).restore(path).expect_partial()),
        raised(lambda: tf.train.Checkpoint().restore("absent")),
        raised(lambda: tf.train.Checkpoint(keyed).save("keyed")),
        raised(lambda: tf.train.CheckpointManager(tf.train.Checkpoint(), "run", 0)),
    ]
