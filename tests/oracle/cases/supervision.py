"""Coordinator, hooks, monitored sessions, Supervisor, and slim's and contrib's loops."""

import functools
import glob
import logging
import os
import re
import threading

import numpy as np

from tests.oracle.cases.checkpoints import in_folder
from tests.oracle.harness import program, raised

ROWS = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)


def _loss(tf):
    weights = tf.get_variable("weights", initializer=[[1.0], [-2.0], [0.5]])
    loss = tf.reduce_mean(tf.square(tf.matmul(ROWS, weights) - 1), name="error")
    tf.summary.scalar("loss", loss)
    return loss


def _minimized(tf, loss):
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    return optimizer.minimize(loss, tf.train.get_or_create_global_step())


def _files(folder):
    return sorted(name for name in os.listdir(folder) if "tfevents" not in name)


def _events(tf, folder):
    """The steps of the summaries and of the session logs, in each folder's files together."""
    tf.summary.FileWriterCache.clear()
    paths = glob.glob(os.path.join(folder, "*tfevents*"))
    events = [event for path in paths for event in tf.train.summary_iterator(path)]
    values = [(value.tag, event.step) for event in events for value in event.summary.value]
    logs = [(e.session_log.status, e.step) for e in events if e.HasField("session_log")]
    return sorted(values), sorted(logs)


def _recorder(tf, calls, fetches=None, feeds=None):
    class Recorder(tf.train.SessionRunHook):
        def begin(self):
            calls.append("begin")

        def after_create_session(self, session, coord):
            calls.append(["created", session.graph.finalized, coord.should_stop()])

        def before_run(self, run_context):
            calls.append(["before", run_context.original_args.feed_dict is None])
            return tf.train.SessionRunArgs(fetches, feeds)

        def after_run(self, run_context, run_values):
            calls.append(["after", run_values.results, run_values.options.trace_level])

        def end(self, session):
            calls.append("end")

    return Recorder()


@program
def coordinating(tf):
    def joined(error, **options):
        coord = tf.train.Coordinator(**options)

        def fail():
            with coord.stop_on_exception():
                raise error

        threads = [threading.Thread(target=target) for target in (coord.wait_for_stop, fail)]
        for thread in threads:
            thread.start()
        return [raised(lambda: coord.join(threads)), coord.should_stop(), coord.joined]

    end = tf.errors.OutOfRangeError(None, None, "end")
    seen = [joined(KeyError()), joined(end), joined(end, clean_stop_exception_types=[KeyError])]
    coord, rounds, release = tf.train.Coordinator(), [], threading.Event()
    seen.append(coord.wait_for_stop(0.001))
    tf.train.LooperThread.loop(
        coord, 0.001, lambda n: rounds.append(n) or len(rounds) < 3 or coord.request_stop(), [7]
    )
    coord.join()
    coord.clear_stop()
    seen += [rounds, coord.should_stop(), tf.train.start_queue_runners(tf.Session(), coord)]
    straggler = threading.Thread(target=release.wait)
    straggler.start()
    coord.request_stop()
    seen += [raised(functools.partial(coord.join, [straggler], 0.01, lax)) for lax in (False, True)]
    release.set()
    return seen


@program
def hooks_in_order(tf):
    x, y, calls = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, []), []
    total, final = x + y, tf.train.FinalOpsHook({"x": x}, {x: 9})
    hooks = [_recorder(tf, calls, {"x": x}), tf.train.FeedFnHook(lambda: {y: 10}), final]
    with tf.train.MonitoredSession(hooks=hooks) as session:
        calls += [session.run([total], {x: 1}), raised(lambda: session.run(x, {x: 1, y: 2}))]
        calls += [raised(tf.no_op), session.should_stop()]
        calls.append(session.run_step_fn(lambda step_context: step_context.session.run(x, {x: 5})))
        session.run_step_fn(lambda step_context: step_context.request_stop())
        calls.append("not reached")
    calls += [
        session.should_stop(),
        final.final_ops_values,
        raised(tf.no_op),
    ]

    def failing():
        with tf.train.SingularMonitoredSession([_recorder(tf, calls)]) as session:
            session.raw_session().run(x)

    calls.append(raised(failing))
    return calls


@program
def recovering_a_session(tf):
    count, calls = tf.Variable(0).assign_add(1), []

    class Abort(tf.train.SessionRunHook):
        def after_run(self, run_context, run_values):
            if len(calls) == 6:
                raise tf.errors.AbortedError(None, None, "once")

    with tf.train.MonitoredSession(hooks=[_recorder(tf, calls), Abort()]) as session:
        return [session.run(count) for _ in range(3)], calls


@program
@in_folder
def monitored_training(tf):
    def train(stop, **options):
        with tf.Graph().as_default():
            loss, losses = _loss(tf), []
            step = _minimized(tf, loss)
            scaffold = tf.train.Scaffold(init_fn=lambda scaffold, session: losses.append("fresh"))
            with tf.train.MonitoredTrainingSession(
                checkpoint_dir="run", scaffold=scaffold, hooks=[stop], **options
            ) as session:
                while not session.should_stop():
                    losses.append(session.run([loss, step])[0])
                losses.append(raised(lambda: session.run(loss)))
            return losses, _files("run"), _events(tf, "run")

    often = {"save_checkpoint_steps": 2, "save_summaries_steps": 1, "log_step_count_steps": 2}
    return [
        train(tf.train.StopAtStepHook(last_step=7), **often),
        train(tf.train.StopAtStepHook(num_steps=2))[:2],
        train(tf.train.StopAtStepHook(num_steps=1), save_checkpoint_secs=None)[:2],
    ]


@program
@in_folder
def listening_and_logging(tf):
    loss, calls = _loss(tf), []
    step = _minimized(tf, loss)

    class Listener(tf.train.CheckpointSaverListener):
        def before_save(self, session, value):
            calls.append(["before", value])

        def after_save(self, session, value):
            return value >= 4

        def end(self, session, value):
            calls.append(["end", value])

    def formatter(values):
        calls.append(values)
        return ""

    hooks = [
        tf.train.CheckpointSaverHook("run", save_steps=2, listeners=[Listener()]),
        tf.train.LoggingTensorHook({"loss": "error"}, 3, at_end=True, formatter=formatter),
        tf.train.LoggingTensorHook({"b": tf.constant([1e-9, 1]), "a": tf.constant(2)}, 2),
        tf.train.NanTensorHook(loss),
        tf.train.GlobalStepWaiterHook(0),
    ]
    logger, lines, handler = tf.get_logger(), [], logging.Handler()
    handler.emit = lambda record: lines.append(re.sub(r"\d\.\d+ sec", "", record.getMessage()))
    level, disabled = logger.level, logging.root.manager.disable
    logger.addHandler(handler), logger.setLevel(logging.INFO), logging.disable(0)
    try:
        with tf.train.MonitoredSession(hooks=hooks) as session:
            while not session.should_stop():
                session.run(step)
    finally:
        logger.removeHandler(handler), logger.setLevel(level), logging.disable(disabled)
    return calls, [line for line in lines if line.startswith("a = ")], _events(tf, "run")


@program
def bad_hooks(tf):
    train, nan = tf.train, tf.constant(np.nan)

    def run(*hooks, **options):
        with tf.train.SingularMonitoredSession(hooks, **options) as session:
            session.run(nan)
            return session.should_stop()

    seen = [
        raised(train.StopAtStepHook),
        raised(lambda: train.SecondOrStepTimer(1, 1)),
        raised(lambda: train.LoggingTensorHook([], every_n_iter=0)),
        raised(lambda: train.LoggingTensorHook([])),
        raised(lambda: train.SummarySaverHook(1)),
        raised(lambda: train.CheckpointSaverHook("a")),
        raised(lambda: train.Scaffold(copy_from_scaffold=1)),
        raised(lambda: run(train.StopAtStepHook(1))),
        raised(lambda: run(train.NanTensorHook(nan))),
        run(train.NanTensorHook(nan, False)),
    ]
    tf.Variable(1)  # too late for the init op in the collection, but not for this ready op
    scaffold = train.Scaffold(ready_op=tf.report_uninitialized_variables())
    return seen + [raised(lambda: run(scaffold=scaffold))]


@program
@in_folder
def managing_sessions(tf):
    w = tf.Variable(1.0)
    local = tf.Variable(w * 2, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    saver, ready = tf.train.Saver(), tf.report_uninitialized_variables()
    manager = tf.train.SessionManager(local.initializer, ready, recovery_wait_secs=0.01)
    seen = [manager.recover_session("", saver, "run", None, True, 0.02)[1]]
    session = manager.prepare_session("", w.initializer, init_fn=lambda session: w.load(4, session))
    saver.save(session, "run/m")
    session, found = manager.recover_session("", saver, "run")
    plain = tf.train.SessionManager(ready_op=tf.assert_variables_initialized())
    return seen + [
        found,
        session.run([w, local]),
        plain.recover_session("", saver, "run")[1],
        raised(lambda: plain.prepare_session("")),
        raised(lambda: plain.prepare_session("", w.initializer)),
        raised(lambda: plain.prepare_session("", None, saver, "run", "run/m")),
    ]


@program
@in_folder
def supervising(tf):
    def train(error):
        with tf.Graph().as_default():
            loss, seen = _loss(tf), []
            step = _minimized(tf, loss)
            sv = tf.train.Supervisor(logdir="run", save_summaries_secs=0, save_model_secs=0)

            def body():
                with sv.managed_session() as session:
                    seen.extend(session.run([loss, step])[0] for _ in range(2))
                    sv.summary_computed(session, session.run(sv.summary_op))
                    seen.append(sv.saver.save(session, sv.save_path, sv.global_step))
                    raise error

            return raised(body), seen, sv.should_stop(), raised(tf.no_op), _files("run")

    first = train(KeyError()), _events(tf, "run")
    return first, train(tf.errors.OutOfRangeError(None, None, "end"))


@program
def train_ops(tf):
    learning, training = tf.contrib.slim.learning, tf.contrib.training

    def trained(create, **options):
        with tf.Graph().as_default(), tf.Session() as session:
            table = tf.get_variable("table", initializer=ROWS)
            seen = tf.Variable(0, False, name="seen")
            tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, seen.assign_add(1))
            loss = _loss(tf) + tf.reduce_sum(tf.gather(table, [0, 2]) ** 2)
            options = {k: v(table) if k == "variables_to_train" else v for k, v in options.items()}
            step = create(loss, tf.train.MomentumOptimizer(0.1, 0.5), **options)
            session.run(tf.global_variables_initializer())
            losses = [session.run(step) for _ in range(3)]
            values = session.run({variable.name: variable for variable in tf.global_variables()})
            keys = tf.GraphKeys.SUMMARIES, tf.GraphKeys.TRAIN_OP
            return losses, values, [x.name for key in keys for x in tf.get_collection(key)]

    w, optimizer = tf.Variable(0.0), tf.train.GradientDescentOptimizer(1)
    infinite = learning.create_train_op(tf.log(w), optimizer)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return [
        trained(learning.create_train_op, summarize_gradients=True),
        trained(learning.create_train_op, clip_gradient_norm=1, gradient_multipliers={"table": 3}),
        trained(learning.create_train_op, global_step=None, update_ops=[], check_numerics=False),
        trained(training.create_train_op, transform_grads_fn=training.clip_gradient_norms_fn(0.5)),
        trained(training.create_train_op, variables_to_train=lambda table: [table]),
        [x.name for x in learning.add_gradients_summaries([(w * 2, w), (None, w)])],
        raised(lambda: session.run(infinite)),
        raised(lambda: learning.create_train_op(w * 2, optimizer, variables_to_train=[])),
        raised(lambda: learning.multiply_gradients([(None, w)], {w: 2})),
        raised(lambda: learning.multiply_gradients([(w, w)], {})),
        raised(lambda: learning.train(None, "run")),
        raised(lambda: learning.train(infinite, None, saver=tf.train.Saver())),
        raised(lambda: learning.train(infinite, None, number_of_steps=0)),
        raised(lambda: training.train(infinite, None)),
        raised(lambda: learning.train(infinite, None)),
    ]


@program
@in_folder
def slim_loops(tf):
    slim, training, seen = tf.contrib.slim, tf.contrib.training, []

    def train(run, limit=100):
        with tf.Graph().as_default():
            batches = tf.Variable(0, False, [tf.GraphKeys.LOCAL_VARIABLES])
            with tf.control_dependencies([batches.count_up_to(limit)]):
                loss = _loss(tf) * 1
            seen.append(run(slim.learning.create_train_op(loss, tf.train.AdamOptimizer(0.1))))
            seen.append(tf.train.latest_checkpoint("run"))

    def evaluate(run, place, **options):
        with tf.Graph().as_default():
            loss = _loss(tf)
            tf.train.get_or_create_global_step()
            total = tf.Variable(0.0, False, [tf.GraphKeys.LOCAL_VARIABLES])
            fetches = {"eval_op": total.assign_add(loss), "final_op": total}
            seen.append(run("", place, "eval", 3, **fetches, **options))

    def started(session):
        seen.append("fresh")

    loop = functools.partial(slim.learning.train, save_summaries_secs=0, save_interval_secs=0)
    train(lambda op: loop(op, None, number_of_steps=2))
    train(lambda op: loop(op, "run", number_of_steps=4, init_fn=started))
    train(lambda op: loop(op, "run", number_of_steps=6, init_fn=started))
    evaluate(slim.evaluation.evaluate_once, "run/model.ckpt-4")
    evaluate(slim.evaluation.evaluation_loop, "run", max_number_of_evaluations=1)
    evaluate(slim.evaluation.evaluation_loop, "run", eval_interval_secs=0, timeout=0)
    evaluate(slim.evaluation.evaluation_loop, "none", timeout=0)
    train(lambda op: training.train(op, "run", hooks=[tf.train.StopAtStepHook(2)]))
    train(lambda op: loop(op, None), limit=3)
    return seen, sorted(set(_events(tf, "eval")[0]))


@program
def hyperparameters(tf):
    def changed(change):
        values = tf.contrib.training.HParams(
            n=1, rate=0.5, on=False, name="a", sizes=[1], none=None
        )
        return raised(lambda: change(values)) or [values.to_json(sort_keys=True), repr(values)]

    texts = [
        "",
        "n=3, rate=1e-3,on=true,name=b c,sizes=[4, 5],",
        "on=0,rate=2,name=,sizes=[]",
        *["n=1.5", "n=[1]", "sizes=1", "sizes[0]=1", "other=1", "n=1,n=2", "n", "on=maybe"],
    ]
    pairs = [("rate", 2), ("n", 2.0), ("n", True), ("on", 1), ("name", 1), ("none", 1), ("x", 1)]
    plain = tf.contrib.training.HParams(a=1)
    return [
        [changed(lambda values: values.parse(text)) for text in texts],  # noqa: B023
        [changed(lambda values: values.set_hparam(*pair)) for pair in pairs],  # noqa: B023
        changed(lambda values: values.parse_json('{"sizes": [2, 3]}').del_hparam("n")),
        changed(lambda values: values.add_hparam("n", 2)),
        changed(lambda values: values.add_hparam("empty", [])),
        [plain.a, plain.get("a"), plain.get("b", 2), "a" in plain, plain.values()],
        tf.contrib.training.parse_values("a[1]=2,a[3]=4,b=1", {"a": int}, True),
    ]


@program
def clusters(tf):
    cluster = tf.train.ClusterSpec({"ps": ["a:1", "b:1"], "worker": {1: "c:1"}})
    with tf.device(
        tf.train.replica_device_setter(cluster=cluster, worker_device="/job:worker/task:1")
    ):
        made = [tf.Variable(1.0) for _ in range(3)]
        with tf.device("/cpu:0"):
            made += [tf.Variable(1.0), made[0] + 1]
    server = tf.train.ServerDef(cluster=cluster.as_cluster_def(), job_name="ps", protocol="grpc")
    return [
        [x.device for x in made],
        sorted(map(str, cluster.as_dict().items())),
        cluster.job_tasks("worker"),
        tf.train.ClusterSpec(server.cluster).task_address("ps", 1),
        (server.job_name, server.protocol),
        tf.train.replica_device_setter(),
        raised(lambda: cluster.num_tasks("chief")),
    ]
