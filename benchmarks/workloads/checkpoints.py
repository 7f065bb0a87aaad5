"""Saving and restoring: a few large variables, and many small ones."""

import tempfile

from benchmarks.workloads import Workload


def _workload(action, name, count, size):
    def build(tf, session):
        variables = [tf.Variable(tf.fill([size], float(at))) for at in range(count)]
        saver, last = tf.train.Saver(), variables[-1][-1]
        session.run(tf.global_variables_initializer())
        folder = tempfile.TemporaryDirectory()

        def save():
            saver.save(session, folder.name + "/model")
            return session.run(last)

        def restore():
            saver.restore(session, folder.name + "/model")
            return session.run(last)

        save()
        return save if action == "save" else restore

    return Workload(f"{action}, {name}", build)


WORKLOADS = [
    _workload(action, *model)
    for action in ("save", "restore")
    for model in [
        ("16 variables of 16 MB", 16, 1 << 22),
        ("500 variables of 4 kB", 500, 1 << 10),
        ("1 GB", 16, 1 << 24),
    ]
]
