"""Variable scopes, get_variable, templates, partitions and initializers."""

import numpy as np

from tests.oracle.harness import fails, program, raised


def names(tf):
    return [v.name for v in tf.global_variables()]


def run(tf, fetches):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return session.run(fetches)


def where(tf):
    scope = tf.get_variable_scope()
    return [scope.name, scope.original_name_scope, str(scope.reuse), tf.no_op().name]


@program
def scope_names(tf):
    seen = [where(tf)]
    root = tf.get_variable_scope()
    with tf.name_scope("n"), tf.variable_scope("a") as a:
        seen.append(where(tf))
        tf.get_variable("v", [1]), tf.Variable(1.0, name="v")
        with tf.variable_scope("b") as b:
            seen.append(where(tf))
        for target in root, "", "c/", "d/e", b:
            with tf.variable_scope(target):
                seen.append(where(tf) + [tf.get_variable("w", []).name])
    for target in "a", a, b, root, "":
        for auxiliary in True, False:
            with tf.name_scope("m"), tf.variable_scope(target, auxiliary_name_scope=auxiliary):
                seen.append(where(tf))
    with tf.variable_op_scope([], None, "old"), tf.op_scope([], None, "older"):
        seen.append(where(tf))
    tf.constant(1, name="taken")
    tf.get_variable("taken", [])
    return seen, names(tf), [v.name for v in a.global_variables() + b.trainable_variables()]


@program
def default_names(tf):
    def layer():
        with tf.variable_scope(None, "layer"):
            return where(tf)

    seen = [layer(), layer()]
    for _ in range(2):
        with tf.variable_scope("outer") as outer:
            seen += [layer(), layer()]
    for _ in range(2):
        with tf.variable_scope(outer):
            seen += [layer(), layer()]
    for target in tf.get_variable_scope(), "":
        with tf.variable_scope(target):
            seen.append(layer())
        seen.append(layer())
    return seen


@program
def reuse(tf):
    seen = []
    with tf.variable_scope("a") as a:
        v = tf.get_variable("v", [2])
        seen.append(raised(lambda: tf.get_variable("v", [2])))
    for mode in True, tf.AUTO_REUSE:
        with tf.variable_scope("a", reuse=mode):
            seen.append(tf.get_variable("v") is v and tf.get_variable("v", [None]) is v)
            seen.append(raised(lambda: tf.get_variable("v", [3])))
            seen.append(raised(lambda: tf.get_variable("v", dtype=tf.int32)))
            seen.append(raised(lambda: tf.get_variable("new", [3])))
            for inner in False, None, True, tf.AUTO_REUSE:
                for target in "b", a:
                    with tf.variable_scope(target, reuse=inner):
                        seen.append(where(tf))
    with tf.variable_scope(a):
        tf.get_variable_scope().reuse_variables()
        seen.append(tf.get_variable("v") is v)
    return seen, a.reuse, names(tf)


@program
def inherited_defaults(tf):
    def penalty(v):
        return tf.reduce_sum(v * v)

    options = {"regularizer": penalty, "dtype": tf.float64, "constraint": abs}
    for _ in range(2):
        with tf.variable_scope(
            "a", None, None, tf.ones_initializer, reuse=tf.AUTO_REUSE, **options
        ):
            with tf.name_scope("n"), tf.variable_scope("b"):
                made = [
                    tf.get_variable("v", 3),
                    tf.get_variable("w", [2], regularizer=tf.no_regularizer, trainable=False),
                    tf.get_variable("x", [1], tf.float32, tf.constant_initializer(3)),
                    tf.get_local_variable("y", [], collections=["mine"]),
                ]
            step = tf.train.get_or_create_global_step()
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    return (
        [[v.name, v.dtype.name, v.trainable, v.constraint is abs] for v in made + [step]],
        [x.name for x in losses + tf.local_variables() + tf.get_collection("mine")],
        run(tf, made + losses),
    )


@program
def initial_values(tf):
    tf.set_random_seed(7)
    made = [
        tf.get_variable("glorot", [3, 4]),
        tf.get_variable("large", [40, 30], initializer=tf.zeros_initializer()),
        tf.get_variable("scalar", []),
        tf.get_variable("ints", [2], tf.int32),
        tf.get_variable("bools", [2], tf.bool),
        tf.get_variable("strings", [2], tf.string),
        tf.get_variable("array", initializer=np.arange(3)),
        tf.get_variable("list", dtype=tf.float32, initializer=[1.0, 2.0]),
        tf.get_variable("tensor", initializer=tf.random_normal([2])),
        tf.get_variable("thunk", initializer=lambda: tf.ones([2], tf.int64)),
        tf.get_variable("own", [2], None, lambda shape, dtype, partition_info: tf.ones(shape)),
        tf.get_variable("filter", [2, 2, 1, 3]),
    ]
    ops = [op.name for op in tf.get_default_graph().get_operations()]
    made.append(tf.get_variable("copy", initializer=made[0].initialized_value()))
    return ops, [v.dtype.name for v in made], run(tf, made)


@program
def seeded_initializers(tf):
    tf.set_random_seed(3)
    init = tf.initializers
    chosen = [
        init.constant([1, 2, 3]),
        init.ones(),
        init.random_uniform(-1, 3),
        init.random_normal(1, 2),
        init.truncated_normal(stddev=0.1, seed=4),
        init.uniform_unit_scaling(1.4),
        init.glorot_normal(),
        init.he_normal(),
        init.he_uniform(),
        init.lecun_normal(),
        init.lecun_uniform(),
        init.variance_scaling(3, "fan_out", "untruncated_normal"),
        init.variance_scaling(distribution="normal"),
    ]
    made = [
        tf.get_variable(f"v{at}_{len(shape)}", shape, initializer=one)
        for at, one in enumerate(chosen)
        for shape in ([5], [2, 3, 2])
    ]
    configs = [type(one).from_config(one.get_config()).get_config() for one in chosen]
    return run(tf, made), [str(sorted(config.items())) for config in configs]


@program(tolerance=10)
def matrix_initializers(tf):
    orthogonal = tf.orthogonal_initializer(2.0, seed=1)
    made = [orthogonal(shape) for shape in ([3, 3], [2, 5], [2, 2, 3])]
    return run(tf, made + [tf.initializers.identity(0.5)([2, 3])])


@program
def custom_getters(tf):
    seen = []

    def outer(getter, name, *args, **kwargs):
        seen.append(["outer", name, str(kwargs["reuse"]), kwargs["trainable"], sorted(kwargs)])
        return getter(name + "_o", *args, **kwargs)

    def inner(getter, name, shape=None, **kwargs):
        seen.append(["inner", name, list(shape)])
        return getter(name + "_i", shape=shape, **kwargs) + 1

    with tf.variable_scope("a", custom_getter=outer), tf.variable_scope("b", custom_getter=inner):
        stacked = tf.get_variable("v", [2])
        alone = tf.get_variable("w", [1], custom_getter=outer)
    return seen, stacked.name, alone.name, names(tf)


@program
def creators(tf):
    def frozen(next_creator, **kwargs):
        return next_creator(**dict(kwargs, trainable=False, name=kwargs["name"] + "_f"))

    def renamed(next_creator, **kwargs):
        return next_creator(**dict(kwargs, name=kwargs["name"] + "_r"))

    with tf.variable_creator_scope(frozen), tf.variable_creator_scope(renamed):
        tf.Variable(1.0, name="a"), tf.get_variable("b", [1])
    tf.Variable(1.0, name="c")
    tf.get_variable("d", [], synchronization=tf.VariableSynchronization.ON_READ)
    return names(tf), [v.name for v in tf.trainable_variables()]


@program
def resource_variables(tf):
    with tf.variable_scope("a", use_resource=True):
        made = [tf.get_variable("v", initializer=1.0), tf.Variable(2)]
    made += [tf.Variable(3.0, use_resource=True), tf.Variable(4.0)]
    return [v.dtype.name for v in made], run(tf, [v.assign_add(1) for v in made])


@program
def templates(tf):
    def scale(x, size):
        with tf.variable_scope(None, "layer"):
            return x * tf.get_variable("w", [size], initializer=tf.ones_initializer())

    first, second = (tf.make_template("t", scale, size=size) for size in (1, 2))
    early = tf.make_template("t", scale, create_scope_now_=True, size=3)
    unique = tf.make_template("t", scale, unique_name_="u", size=1)
    leaky = tf.make_template("leaky", lambda: tf.Variable(1.0))
    with tf.variable_scope("s"):
        outputs = [first(1.0), early(2.0), second(3.0), unique(1.0)]
    outputs += [first(4.0), early(5.0), second(6.0)]
    owned = [[t.variable_scope_name, [v.name for v in t.variables]] for t in (first, early)]
    return [y.name for y in outputs], names(tf), owned, raised(leaky), raised(leaky)


@program
def partitions(tf):
    tf.set_random_seed(1)
    rules = [
        tf.fixed_size_partitioner(3),
        tf.fixed_size_partitioner(9, axis=1),
        tf.variable_axis_size_partitioner(40),
        tf.variable_axis_size_partitioner(1, max_shards=2),
        tf.min_max_variable_partitioner(4, min_slice_size=30),
        tf.min_max_variable_partitioner(),
    ]
    made = [tf.get_variable(f"v{at}", [7, 3], partitioner=rule) for at, rule in enumerate(rules)]
    with tf.variable_scope("s", partitioner=rules[0]):
        made.append(tf.get_variable("c", [5], initializer=np.arange(5, dtype=np.float32)))
        tf.get_variable("scalar", [])
    with tf.variable_scope("s", reuse=True):
        same = tf.get_variable("c") is made[-1]
    old = tf.create_partitioned_variables([4, 2], [2, 1], tf.ones_initializer())
    specs = [[part._save_slice_info.spec for part in whole] for whole in made + [old]]
    wholes = [tf.convert_to_tensor(whole) for whole in made[:-1]]
    added = made[-1].assign_add(tf.ones([5]))
    return names(tf), same, specs, [x.name for x in wholes], run(tf, wholes + added)


@program
def readiness(tf):
    empty = tf.report_uninitialized_variables(), tf.assert_variables_initialized()
    a, _ = tf.Variable(1.0, name="a"), tf.get_local_variable("b", [2])
    report, check = tf.report_uninitialized_variables(), tf.assert_variables_initialized()
    with tf.Session() as session:
        seen = [session.run(empty[0]), empty[1], session.run(report)]
        session.run([a.initializer, tf.tables_initializer()])
        seen += [session.run(report), raised(check.eval)]
        session.run(tf.initializers.local_variables())
        return seen + [session.run(report), check.eval()]


@program
def count_up_to(tf):
    counter = tf.Variable(1)
    count = counter.count_up_to(3)
    with tf.Session() as session:
        session.run(counter.initializer)
        return count.eval(), count.eval(), raised(count.eval), counter.eval()


@program
def assigned_slices(tf):
    v, at = tf.Variable(np.zeros((3, 4), np.float32)), tf.placeholder(tf.int32, [])
    steps = [v[1].assign([1, 2, 3, 4]), v[::2, -1].assign([5, 6]), v[at, 1:3].assign(v[1, :2] + 7)]
    steps += [v[:, ::-1].assign(v * 2), v[at:, 0].assign([9])]
    with tf.Session() as session:
        session.run(v.initializer)
        seen = [session.run(step, {at: 2}) for step in steps]
        return seen, raised(v[0].assign([1, 2]).eval), steps[0].name


@program
def scatter_methods(tf):
    v, rows = tf.Variable(np.ones((3, 2))), tf.IndexedSlices(np.full((2, 2), 3.0), [2, 0])
    steps = [v.scatter_add(rows), v.scatter_sub(rows), v.scatter_update(rows)]
    steps += [v.scatter_nd_add([[1, 1]], [2]), v.scatter_nd_update([[0]], [[7, 8]])]
    with tf.Session() as session:
        session.run(v.initializer)
        return [session.run(step) for step in steps], raised(lambda: v.scatter_add(1))


@program
def variables_made_in_bodies(tf):
    def step(count, total):
        with tf.variable_scope("cell"):
            return count + 1, total + tf.get_variable("w", [], initializer=tf.ones_initializer())

    with tf.name_scope("n"), tf.variable_scope("loop"):
        total = tf.while_loop(lambda count, total: count < 3, step, [0, 0.0])[1]
        chosen = tf.cond(total > 0, lambda: tf.get_variable("v", [], tf.int32) + 1, lambda: 0)
    return names(tf), run(tf, [total, chosen])


def enter(scope):
    with scope:
        pass


fails("no_name", lambda tf: tf.variable_scope(None))
fails("bad_name", lambda tf: enter(tf.variable_scope(3)))
fails("invalid_name", lambda tf: enter(tf.variable_scope("a b")))
fails("reuse_by_default_name", lambda tf: enter(tf.variable_scope(None, "a", reuse=True)))
fails("no_shape", lambda tf: tf.get_variable("v"))
fails("partial_shape", lambda tf: tf.get_variable("v", [None, 2]))
fails("shape_and_value", lambda tf: tf.get_variable("v", [1], initializer=[1.0]))
fails("dtype_and_value", lambda tf: tf.get_variable("v", dtype=tf.int32, initializer=1.0))
fails("complex_default", lambda tf: tf.get_variable("v", [1], tf.complex64))
fails("long_constant", lambda tf: tf.constant_initializer([1, 2, 3])([2]))
fails("tensor_constant", lambda tf: tf.constant_initializer(tf.ones([2])))
fails("integer_normal", lambda tf: tf.random_normal_initializer(dtype=tf.int32))
fails("bad_mode", lambda tf: tf.variance_scaling_initializer(mode="FAN_IN"))
fails("orthogonal_vector", lambda tf: tf.orthogonal_initializer()([3]))
fails("two_axes", lambda tf: tf.get_variable("v", [4, 4], partitioner=lambda **_: [2, 2]))
fails("bad_aggregation", lambda tf: tf.get_variable("v", [1], aggregation="sum"))
