"""Runs under mpiexec. Each check compares the job with one process on the joined batch."""

import contextlib
import os
import sys

import horovod.tensorflow as hvd
import horovod.tensorflow.keras as keras_hvd
import numpy as np
import pytest
import tensorflow as tf

from numbatf.collectives import job
from numbatf.runtime.modes import v2_behavior
from numbatf_kernels import threads

hvd.init()
RANK, SIZE = hvd.rank(), hvd.size()
RANDOM = np.random.default_rng(0)
X, IDS = RANDOM.normal(size=(8, 200)).astype("float32"), RANDOM.integers(0, 6, 8)
OWN = slice(RANK * 8 // SIZE, (RANK + 1) * 8 // SIZE)
same = np.testing.assert_array_equal


def close(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-5)


def graph_training(rows, wrap, hooks, seed, embeds):
    with tf.Graph().as_default():
        tf.set_random_seed(seed)
        x, ids = tf.placeholder(tf.float32, [None, 200]), tf.placeholder(tf.int64, [None])
        hidden = tf.layers.dense(x, 700, tf.tanh)
        if embeds:
            hidden += tf.gather(tf.get_variable("table", [6, 700]), ids)
        loss = tf.reduce_mean(tf.square(tf.layers.dense(tf.layers.dense(hidden, 100), 1) - 1))
        optimizer = wrap(tf.train.MomentumOptimizer(0.01, 0.5))
        pairs = optimizer.compute_gradients(loss)
        assert sum(isinstance(gradient, tf.IndexedSlices) for gradient, _ in pairs) == embeds
        step = optimizer.apply_gradients(pairs)
        with tf.train.MonitoredSession(hooks=hooks) as session:
            for _ in range(3):
                session.run(step, {x: X[rows], ids: IDS[rows]})
            (stage,) = list(session._tf_sess()._plans.values())[-1].stages.values()
            return session.run(tf.trainable_variables()), stage


def check_graphs():
    for embeds in True, False:
        hooks = [hvd.BroadcastGlobalVariablesHook(0)]
        found, stage = graph_training(OWN, hvd.DistributedOptimizer, hooks, RANK, embeds)
        close(found, graph_training(slice(None), lambda plain: plain, [], 0, embeds)[0])
        same(*hvd.allgather_object(found[0])[:2])
    assert stage.next is None, "a dense step is one plan"
    if job.current().slots is None:
        titles = [title.split("  ")[0] for title in stage._program.titles]
        between = titles[titles.index("start allreduce") : titles.index("finish allreduce")]
        assert "advance allreduce" in between and any("allreduce" not in x for x in between)
        assert titles.count("start allreduce") == 3


def check_collectives():
    total = SIZE * (SIZE + 1) // 2
    long = np.arange(600_001, dtype="float32")  # more than goes through shared memory at once
    same(hvd.allreduce(long * (RANK + 1), op=hvd.Sum), long * total)
    same(hvd.allreduce(np.int32([RANK + 1]), op=hvd.Sum), [total])
    same(hvd.allreduce(RANK + 1.0, compression=hvd.Compression.fp16), total / SIZE)
    same(hvd.allreduce(RANK, op=hvd.Max), SIZE - 1)
    same(hvd.allgather(tf.fill([RANK], RANK)), np.repeat(range(SIZE), range(SIZE)))
    same(hvd.broadcast([f"é{RANK}", ""], 1), ["é1".encode(), b""])
    assert hvd.broadcast_object({"rank": RANK}, 1) == {"rank": 1}
    assert keras_hvd.allreduce(float(RANK)) == (SIZE - 1) / 2
    x = tf.constant([1.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = hvd.allgather(x) * (RANK + 1) + hvd.broadcast(x, 0) / SIZE
    same(hvd.DistributedGradientTape(tape).gradient(y, x), [total + 1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="different shapes"):
        hvd.broadcast(tf.zeros([RANK + 1]), 0)


def fitted(rows, batch, scope, wrap, callbacks, seed):
    tf.keras.utils.set_random_seed(seed)
    with scope:
        model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[200])])
        model.compile(wrap(tf.keras.optimizers.SGD(0.01)), "mse")
    history = model.fit(X[rows], X[rows, :2], batch, 2, 0, callbacks, shuffle=False).history
    return [history["loss"], *model.get_weights()]


def check_keras():
    plain, everything = contextlib.nullcontext(), slice(None)
    wanted = fitted(everything, 8, plain, lambda x: x, [], 0)
    own = keras_hvd.callbacks
    callbacks = [own.BroadcastGlobalVariablesCallback(0), own.MetricAverageCallback()]
    close(fitted(OWN, 8, plain, keras_hvd.DistributedOptimizer, callbacks, RANK), wanted)
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    assert strategy.cluster_resolver.task_id == RANK
    close(fitted(everything, 8, strategy.scope(), lambda x: x, [], RANK), wanted)
    batches = strategy.experimental_distribute_dataset(tf.data.Dataset.range(5).batch(4))
    assert [strategy.gather(x, 0).numpy().tolist() for x in batches] == [[0, 1, 2, 3], [4]]
    warmup = own.LearningRateWarmupCallback(0.01, 2)
    fitted(OWN, 8, plain, keras_hvd.DistributedOptimizer, [warmup], 0)
    close([warmup.model.history.history["lr"]], [[0.01 * (1 + SIZE) / 2 / SIZE, 0.01]])


def check_custom_step():
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        weight, mean = tf.Variable(float(RANK)), tf.keras.metrics.Mean()
        optimizer = tf.keras.optimizers.SGD(1.0)

    @tf.function
    def step():
        x = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.float32)
        mean.update_state(x)
        optimizer.apply_gradients([(x, weight)])

    strategy.run(step)
    same([weight, mean.result()], [-sum(range(SIZE)), (SIZE - 1) / 2])
    scaling = tf.keras.mixed_precision.LossScaleOptimizer(tf.keras.optimizers.SGD(1.0))
    hvd.DistributedOptimizer(scaling).apply_gradients(
        [(tf.constant([1, np.inf][RANK > 0], tf.float32), weight)]
    )
    same(weight, -sum(range(SIZE)))


def check_all():
    assert threads.available() <= max(os.cpu_count() // hvd.local_size(), 1)
    check_graphs()
    with v2_behavior():
        check_keras()
    check_eager()


def check_eager():
    with v2_behavior():
        check_collectives()
        check_custom_step()


def check_leaving():
    with v2_behavior():
        for _ in range(2 - RANK):
            hvd.allreduce(1.0)


def check_sizes():
    with v2_behavior():
        hvd.allreduce(tf.zeros([RANK + 1]))


if "apart" in sys.argv:
    job.current().slots = None  # as when the ranks are on several machines
globals()[f"check_{sys.argv[1]}"]()
print("passed")
