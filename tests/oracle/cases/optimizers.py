"""Every optimizer step for step, dense and sparse; schedules; moving averages."""

import numpy as np

from tests.oracle.harness import case, f32, fails, i32, program, raised

OPTIMIZERS = {
    "descent": lambda tf: tf.train.GradientDescentOptimizer(0.05),
    "momentum": lambda tf: tf.train.MomentumOptimizer(lambda: 0.05, lambda: 0.8),
    "nesterov": lambda tf: tf.train.MomentumOptimizer(0.05, 0.8, use_nesterov=True),
    "adam": lambda tf: tf.train.AdamOptimizer(tf.constant(0.1), 0.8, 0.9, 0.01),
    "adagrad": lambda tf: tf.train.AdagradOptimizer(0.3, 0.2),
    "adadelta": lambda tf: tf.train.AdadeltaOptimizer(1.0, 0.9, 1e-3),
    "rmsprop": lambda tf: tf.train.RMSPropOptimizer(0.1, momentum=0.5),
    "centered": lambda tf: tf.train.RMSPropOptimizer(0.1, 0.8, 0.5, 1e-3, centered=True),
    "ftrl": lambda tf: tf.train.FtrlOptimizer(0.5, -0.5, 0.2, 0.9, 0.1, accum_name="a"),
    "shrinking ftrl": lambda tf: tf.train.FtrlOptimizer(
        0.5, -0.3, l2_shrinkage_regularization_strength=0.2
    ),
    "proximal descent": lambda tf: tf.train.ProximalGradientDescentOptimizer(0.1, 0.9, 0.3),
    "proximal adagrad": lambda tf: tf.train.ProximalAdagradOptimizer(0.2, 0.1, 0.9, 0.3),
    "dual averaging": lambda tf: tf.train.AdagradDAOptimizer(
        0.5, tf.train.get_or_create_global_step(), 0.1, 0.2, 0.1
    ),
    "lazy adam": lambda tf: tf.contrib.opt.LazyAdamOptimizer(0.1, 0.8, 0.9),
    "nadam": lambda tf: tf.contrib.opt.NadamOptimizer(0.1, 0.8, 0.9),
    "adamax": lambda tf: tf.contrib.opt.AdaMaxOptimizer(0.1),
}
BATCHES = [[0, 3, 0, 0], [1, 3, 3, 4], [], [4, 0, 1, 1]]


def state(tf, session):
    return [(v.name, session.run(v)) for v in tf.global_variables()]


def train(tf, make, dtype="float32", batches=BATCHES, linear=False, **options):
    """Trains an embedding, whose gradient is sparse, and a vector, whose gradient is dense."""
    random = np.random.RandomState(0)
    table = tf.Variable(random.uniform(-1, 1, (6, 3)).astype(dtype), name="table", **options)
    bias = tf.Variable(random.uniform(-1, 1, 3).astype(dtype), name="bias", **options)
    ids, optimizer = tf.placeholder(tf.int32, [None]), make(tf)
    y = tf.gather(table, ids) + bias
    loss = tf.reduce_sum(y * ([0.5, -1, 2] if linear else y))
    # TensorFlow would race to read and write the variables, but for the gate.
    step = tf.train.get_or_create_global_step()
    op = optimizer.minimize(loss, step, gate_gradients=optimizer.GATE_GRAPH)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        losses = []
        for batch in batches:
            losses.append(session.run(loss, {ids: batch}))
            session.run(op, {ids: batch})
        names = [v.name for v in optimizer.variables()]
        return losses, state(tf, session), op.name, optimizer.get_slot_names(), names


def trains(name, make, tolerance=5, **options):
    def function(tf):
        return train(tf, make, **options)

    function.__name__ = name
    program(function, tolerance=tolerance)


for name, make in OPTIMIZERS.items():
    trains(name, make)
trains("float64", OPTIMIZERS["rmsprop"], 100, dtype="float64", batches=BATCHES[:2])
trains("float16", OPTIMIZERS["adagrad"], dtype="float16", batches=BATCHES[:2])
trains("resource", OPTIMIZERS["adam"], use_resource=True)


def own_optimizer(tf):
    class Signs(tf.train.Optimizer):
        def __init__(self):
            super().__init__(False, "Signs")

        def _create_slots(self, var_list):
            self._create_non_slot_variable(0.5, "scale", var_list[0])
            for v in var_list:
                self._zeros_slot(v, "sum", self._name)
                self._get_or_make_slot(v, tf.ones(v.shape), "one", "One")
                twos = tf.constant_initializer(2)
                self._get_or_make_slot_with_initializer(v, twos, v.shape, tf.float32, "two", "Two")

        def _prepare(self):
            self._rate = self._get_non_slot_variable("scale", tf.get_default_graph()) * 0.1

        def _apply_dense(self, grad, var):
            total = tf.assign_add(self.get_slot(var, "sum"), grad * grad)
            return tf.assign_sub(var, self._rate * grad / tf.sqrt(total))

        def _apply_sparse(self, grad, var):
            squares = tf.scatter_add(self.get_slot(var, "sum"), grad.indices, grad.values**2)
            return tf.group(squares, tf.scatter_sub(var, grad.indices, tf.sign(grad.values) / 8))

        def _resource_apply_dense(self, grad, var):
            return var.assign_sub(grad / 16)

        def _resource_apply_sparse(self, grad, var, indices):
            return tf.scatter_sub(var, indices, tf.sign(grad) / 4)

    return Signs()


def own_adam(tf):
    class Blunt(tf.train.AdamOptimizer):
        def _apply_sparse(self, grad, var):
            return tf.scatter_sub(var, grad.indices, tf.sign(grad.values) * self._lr_t)

    return Blunt(0.1, 0.8, 0.9)


trains("a subclass", own_optimizer)
trains("a subclass with resources", own_optimizer, use_resource=True)
trains("a subclass of adam", own_adam)
# TensorFlow's decay races with the gradient, so these gradients must not depend on the weights.
trains("adamw", lambda tf: tf.contrib.opt.AdamWOptimizer(0.1, 0.1, 0.8, 0.9), linear=True)
trains("momentumw", lambda tf: tf.contrib.opt.MomentumWOptimizer(0.1, 0.05, 0.8), linear=True)
trains(
    "extended",
    lambda tf: tf.contrib.opt.extend_with_decoupled_weight_decay(tf.train.RMSPropOptimizer)(
        0.1, learning_rate=0.1
    ),
    linear=True,
)


@program
def names_of_slots(tf):
    with tf.variable_scope("net"):
        w = tf.get_variable("w", [2])
        with tf.name_scope("inner"):
            first = tf.train.AdamOptimizer().minimize(w * w)
    with tf.name_scope("train"):
        second = tf.train.AdamOptimizer().minimize(w * w)
    again = tf.train.RMSPropOptimizer(0.1)
    ops = [first, second, again.minimize(w * w), again.minimize(w + w, name="more")]
    parts = tf.get_variable("p", [4, 2], partitioner=tf.fixed_size_partitioner(2))
    third = tf.train.AdamOptimizer()
    third.minimize(tf.reduce_sum(parts), var_list=list(parts))
    info = third.get_slot(list(parts)[1], "v")._save_slice_info
    names = [[item.name for item in items] for items in (ops, tf.global_variables())]
    return names, info.full_name, info.spec, len(tf.get_collection(tf.GraphKeys.TRAIN_OP))


@program
def unusual_variables(tf):
    loose = tf.Variable(tf.placeholder_with_default([1.0, 2.0], None), validate_shape=False)
    vector, rate = tf.Variable([1.0, 2.0, 3.0]), tf.placeholder(tf.float32)
    rows = tf.IndexedSlices(tf.constant([1.0, 2.0]), tf.constant([2, 2], tf.int64))
    ops = [
        tf.train.RMSPropOptimizer(rate).minimize(loose * loose, var_list=[loose]),
        tf.train.AdagradOptimizer(rate).apply_gradients([(rows, vector)]),
    ]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(ops, {rate: 0.5})
        stray = raised(lambda: session.run(ops[1], {rate: 0.5, rows.indices: [3, 3]}))
        return state(tf, session), stray


@program
def clipped_and_decayed(tf):
    table, step = tf.Variable(np.eye(3, dtype="float32")), tf.Variable(0, trainable=False)
    optimizer = tf.train.MomentumOptimizer(tf.train.exponential_decay(0.5, step, 2, 0.5), 0.9)
    gradients = tf.gradients(tf.reduce_sum(tf.exp(tf.gather(table, [[0, 2], [2, 2]]))), [table])
    op = optimizer.apply_gradients(zip(tf.clip_by_global_norm(gradients, 1.0)[0], [table]), step)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [session.run(op) for _ in range(3)], state(tf, session)


@program
def chosen_weights_decay(tf):
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    optimizer = tf.contrib.opt.MomentumWOptimizer(0.25, 0.1, 0.5)
    op = optimizer.apply_gradients(optimizer.compute_gradients(a + b), decay_var_list=[b])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(op), state(tf, session)


@program(tolerance=100)
def scipy_minimizes(tf):
    x, y = tf.Variable([[3.0, -1.0]]), tf.Variable(2.0)
    goal, seen = tf.placeholder(tf.float32), []
    loss = tf.reduce_sum(tf.square(x - goal)) + tf.square(y)
    free = tf.contrib.opt.ScipyOptimizerInterface(loss, var_to_bounds={y: (0.5, 9)})
    held = tf.contrib.opt.ScipyOptimizerInterface(
        loss, [x], [x[0, 0] - 1], [x[0, 1] - 6], method="SLSQP"
    )
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        free.minimize(session, {goal: [4, 5]}, [loss], loss_callback=seen.append)
        first = state(tf, session)
        held.minimize(feed_dict={goal: [4, 5]})
        return seen[0], first, state(tf, session)


def applying(gradient, variable=lambda tf: tf.Variable(tf.ones([3, 2]))):
    def function(tf):
        tf.train.AdagradOptimizer(0.1).apply_gradients([(gradient(tf), variable(tf))])

    return function


def slices(*shape, count=2):
    return lambda tf: tf.IndexedSlices(tf.ones(shape), tf.range(count))


def constrained(tf):
    return tf.Variable(tf.ones([3, 2]), constraint=tf.abs)


def descending(tf, pairs):
    return tf.train.GradientDescentOptimizer(0.1).apply_gradients(pairs)


fails("a gradient of another shape", applying(lambda tf: tf.ones([2, 2])))
fails("a gradient of another dtype", applying(lambda tf: tf.ones([3, 2], tf.float64)))
fails("rows of another width", applying(slices(2, 3)))
fails("a sparse gradient with a constraint", applying(slices(2, 2), constrained))
fails("a gradient that is no tensor", applying(lambda tf: object()))
fails("only None", applying(lambda tf: None))
fails("a tensor to update", lambda tf: descending(tf, [(tf.ones([]), tf.ones([]))]))
fails("an integer loss", lambda tf: tf.train.AdamOptimizer().minimize(tf.Variable(1) * 2))
fails("a vector as rate", lambda tf: tf.train.AdamOptimizer([0.1]).minimize(tf.Variable(1.0)))
fails("an empty accumulator", lambda tf: tf.train.AdagradOptimizer(0.1, 0.0))
fails("a positive power", lambda tf: tf.train.FtrlOptimizer(0.1, 0.5))
fails("a negative penalty", lambda tf: tf.train.FtrlOptimizer(0.1, l1_regularization_strength=-1))
fails("no rule", lambda tf: tf.train.Optimizer(False, "Bare").minimize(tf.Variable(1.0)))

STEPS = i32([0, 1, 5, 9, 10, 11, 20, 29, 30, 31, 70, 100])
SCHEDULES = {
    "exponential": lambda t, step: t.exponential_decay(0.1, step, 10, 0.5),
    "staircase": lambda t, step: t.exponential_decay(0.1, step, 10, 0.5, True, "rate"),
    "natural": lambda t, step: t.natural_exp_decay(0.1, step, 10, 0.5, staircase=True),
    "inverse time": lambda t, step: t.inverse_time_decay(0.1, step, 10, 0.5),
    "polynomial": lambda t, step: t.polynomial_decay(0.1, step, 30, 0.01, 2),
    "cosine": lambda t, step: t.cosine_decay(0.1, step, 30, 0.1),
    "restarts": lambda t, step: t.cosine_decay_restarts(0.1, step, 10, 2.0, 0.5, 0.1),
    "even restarts": lambda t, step: t.cosine_decay_restarts(0.1, step, 10, 1.0),
    "linear cosine": lambda t, step: t.linear_cosine_decay(0.1, step, 40, 1.5, 0.2, 0.01),
    "float64": lambda t, step: t.exponential_decay(np.float64(0.1), step, 10, 0.9),
}
for name, schedule in SCHEDULES.items():
    case(name + " schedule", lambda tf, step, f=schedule: f(tf.train, step), STEPS)


@program
def schedules_that_branch(tf):
    step = tf.placeholder(tf.int64, [])
    rates = [
        tf.train.piecewise_constant(step, [9, 30], [1.0, 0.5, tf.constant(0.1)]),
        tf.train.piecewise_constant_decay(step, [10], [[1, 2], [3, 4]]),
        tf.train.noisy_linear_cosine_decay(0.1, step, 40, 0.0),
        tf.train.polynomial_decay(0.1, step, 10, 0.01, 0.5, cycle=True),
    ]
    with tf.Session() as session:
        return [session.run(rates, {step: at}) for at in STEPS]


fails("no step", lambda tf: tf.train.exponential_decay(0.1, None, 10, 0.5))
fails("too few values", lambda tf: tf.train.piecewise_constant(1, [1, 2], [1.0, 2.0]))
fails("mixed values", lambda tf: tf.train.piecewise_constant(1, [1], [1.0, 2]))
fails("boundaries of another dtype", lambda tf: tf.train.piecewise_constant(1, [1.0], [1.0, 2.0]))


def averaging(tf, **options):
    with tf.variable_scope("net"):
        w, x = tf.Variable([1.0, 2.0], name="w"), tf.placeholder(tf.float32, [2], "x")
        averages = tf.train.ExponentialMovingAverage(0.9, **options)
        inside = averages.apply([x])
    frozen, before = tf.Variable(5.0, False, name="frozen"), averages.average_name(w)
    with tf.control_dependencies([w.assign_add(x)]):
        op = averages.apply()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for values in f32([[1, 2], [-3, 0.5], [4, 4]]):
            session.run([inside, op], {x: values})
        restored = {name: v.name for name, v in averages.variables_to_restore().items()}
        names = op.name, before, averages.average(w).name, averages.average(frozen), restored
        return state(tf, session), names, [v.name for v in tf.moving_average_variables()]


@program
def moving_average(tf):
    return averaging(tf)


@program
def debiased_average(tf):
    return averaging(tf, num_updates=tf.constant(30), zero_debias=True, name="ema")


fails(
    "an average of integers", lambda tf: tf.train.ExponentialMovingAverage(0.9).apply([tf.range(2)])
)


@program(tolerance=5)
def steps_inside_branches_and_loops(tf):
    table, go = tf.Variable(tf.eye(3), name="table"), tf.placeholder(tf.bool, [])
    optimizer, averages = tf.train.AdamOptimizer(0.1), tf.train.ExponentialMovingAverage(0.5)
    pairs = optimizer.compute_gradients(tf.reduce_sum(tf.exp(tf.gather(table, [2, 0, 2]))))
    total = tf.reduce_sum(table)
    branches = [
        tf.cond(go, lambda: optimizer.apply_gradients(pairs), tf.no_op),
        tf.cond(go, lambda: averages.apply([total]), tf.no_op),
    ]

    def body(i):
        rows = tf.IndexedSlices(tf.ones([2, 3]), tf.stack([i, 1]))
        with tf.control_dependencies(
            [tf.train.AdagradOptimizer(0.1).apply_gradients([(rows, table)])]
        ):
            return i + 1

    loop = tf.while_loop(lambda i: i < 3, body, [0], parallel_iterations=1)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for choice in True, False, True:
            for op in branches:
                session.run(op, {go: choice})
        session.run(loop)
        return state(tf, session)
