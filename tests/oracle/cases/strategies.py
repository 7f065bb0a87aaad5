"""tf.distribute on one machine."""

import numpy as np

from tests.oracle.harness import eager, program, raised

X = np.random.RandomState(0).uniform(-1, 1, (12, 3)).astype("float32")
Y = X[:, :1] - X[:, 1:2]
# With soft placement TensorFlow gives each of these a replica, though there is one CPU.
TWO = ["CPU:0", "CPU:1"]


def mirrored(tf, devices=TWO):
    return tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())


def kinds(tf):
    return [
        tf.distribute.get_strategy(),
        tf.distribute.OneDeviceStrategy("/cpu:0"),
        tf.distribute.MirroredStrategy(["CPU:0"]),
        tf.distribute.experimental.CentralStorageStrategy(["CPU:0"]),
        mirrored(tf),
    ]


@eager
def contexts(tf):
    def state():
        d = tf.distribute
        return d.has_strategy(), d.in_cross_replica_context(), d.get_replica_context() is None

    def who():
        context = tf.distribute.get_replica_context()
        seen.append((state(), context.num_replicas_in_sync))
        return context.replica_id_in_sync_group + 1

    seen = []
    for strategy in kinds(tf):
        with strategy.scope():
            seen.append((state(), tf.distribute.get_strategy() is strategy))
        ids = strategy.run(who)
        seen.append((strategy.num_replicas_in_sync, strategy.experimental_local_results(ids)))
    with strategy.scope():
        mixed = raised(lambda: tf.distribute.OneDeviceStrategy("/cpu:0").scope().__enter__())
    return seen, state(), mixed


@eager
def reductions(tf):
    found = []
    for strategy in kinds(tf):
        rows = strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(X[context.replica_id_in_sync_group :: 2])
        )
        doubled = strategy.run(lambda x: 2 * x, (rows,))
        for how in tf.distribute.ReduceOp.SUM, "mean":
            found += [strategy.reduce(how, doubled, axis) for axis in (None, 0, 1)]
        found += [strategy.gather(doubled, axis) for axis in (0, 1)]
    return found


@eager
def replicas_meet(tf):
    strategy = mirrored(tf)

    def step():
        context = tf.distribute.get_replica_context()
        x = tf.cast([context.replica_id_in_sync_group + 1], tf.float32)
        total = context.all_reduce("sum", {"a": x, "b": x * x})
        merged = context.merge_call(lambda s, y: s.reduce("mean", y, None), (x,))
        return total["a"] * x, total["b"], context.all_gather(x, 0), merged

    def uneven():
        context = tf.distribute.get_replica_context()
        if context.replica_id_in_sync_group == 0:
            context.merge_call(lambda s: None)

    ways = (
        strategy.run(step),
        strategy.run(tf.function(step)),
        tf.function(lambda: strategy.run(step))(),
    )
    failures = raised(lambda: strategy.run(uneven)), raised(lambda: strategy.run(lambda: 1 / 0))
    return [[strategy.experimental_local_results(y) for y in way] for way in ways], failures


@eager
def datasets(tf):
    found = []
    for strategy in kinds(tf)[1:]:
        whole = tf.data.Dataset.range(11).batch(4).map(lambda x: {"x": x})
        shared = strategy.experimental_distribute_dataset(whole)
        own = strategy.distribute_datasets_from_function(
            lambda context: tf.data.Dataset.range(5).batch(context.get_per_replica_batch_size(4))
        )
        found.append([strategy.experimental_local_results(batch["x"]) for batch in shared])
        found.append([strategy.experimental_local_results(batch) for batch in own])

        @tf.function
        def total(dataset, iterator, strategy=strategy):
            result = strategy.reduce("sum", next(iterator), 0)
            for batch in dataset:
                result += strategy.reduce("sum", strategy.run(tf.square, (batch["x"],)), 0)
            return result

        found.append(total(shared, iter(own)))
    return found


@eager
def aggregations(tf):
    strategy, how = mirrored(tf), tf.VariableAggregation
    with strategy.scope():
        variables = [
            tf.Variable(1.0, aggregation=each)
            for each in (how.NONE, how.SUM, how.MEAN, how.ONLY_FIRST_REPLICA)
        ]
        mean = tf.keras.metrics.Mean()

    def step():
        x = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group + 2, tf.float32)
        mean.update_state(x)
        for variable in variables:
            variable.assign_add(x * variable)

    strategy.run(step)
    tf.function(lambda: strategy.run(step))()
    return [variable.numpy() for variable in variables], mean.result()


def network(tf):
    keras, start = tf.keras, tf.keras.initializers.Constant(X[:3])
    layers = [
        keras.layers.Dense(3, "tanh", kernel_initializer=start, kernel_regularizer="l2"),
        keras.layers.BatchNormalization(momentum=0.5),
        keras.layers.Dense(1, kernel_initializer="ones"),
    ]
    return keras.Sequential([keras.Input((3,)), *layers])


@eager(tolerance=30)
def custom_loop(tf):
    strategy = mirrored(tf)
    with strategy.scope():
        model, optimizer = network(tf), tf.keras.optimizers.SGD(0.1, momentum=0.5)

    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.nn.compute_average_loss(tf.square(model(x, training=True) - y)[:, 0])
            loss += tf.nn.scale_regularization_loss(tf.add_n(model.losses))
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    train = tf.function(lambda batch: strategy.reduce("sum", strategy.run(step, batch), None))
    batches = tf.data.Dataset.from_tensor_slices((X, Y)).batch(6)
    losses = [train(batch) for batch in strategy.experimental_distribute_dataset(batches)]
    return losses, model.get_weights(), optimizer.iterations.numpy()


@eager(tolerance=30)
def fit(tf):
    found = []
    for devices in TWO[:1], TWO:
        strategy = mirrored(tf, devices)
        with strategy.scope():
            model = network(tf)
            model.compile(tf.keras.optimizers.SGD(0.1), "mse", ["mae"])
        history = model.fit(X, Y, 6, 2, 0, shuffle=False).history
        # TensorFlow's replicas each keep moving averages of their own until they are set.
        model.set_weights(model.get_weights())
        batches = tf.data.Dataset.from_tensor_slices((X, Y)).batch(6)
        shared = strategy.experimental_distribute_dataset(batches)
        scores = model.evaluate(shared, steps=2, verbose=0)
        logs = np.float32([history["loss"], history["mae"], scores])
        found.append((logs, model.predict(X, 6, verbose=0), model.get_weights()))
        found.append(model.distribute_strategy is strategy)
    return found


@program
def in_a_graph(tf):
    strategy = mirrored(tf)
    with strategy.scope():
        optimizer = tf.train.GradientDescentOptimizer(0.1)

        def step(batch):
            weights = tf.get_variable("weights", initializer=X[:3, :1])
            loss = tf.reduce_sum(tf.square(tf.matmul(batch[0], weights) - batch[1]))
            with tf.control_dependencies([optimizer.minimize(loss)]):
                return tf.identity(loss)

        iterator = strategy.make_dataset_iterator(
            tf.data.Dataset.from_tensor_slices((X, Y)).batch(4, drop_remainder=True)
        )
        losses = strategy.experimental_run_v2(step, (iterator.get_next(),))
        loss = strategy.reduce(tf.distribute.ReduceOp.SUM, losses)
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        session.run([tf.global_variables_initializer(), iterator.initialize()])
        return [session.run(loss) for _ in range(3)], len(tf.trainable_variables())
