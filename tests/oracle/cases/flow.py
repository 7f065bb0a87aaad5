"""Conditionals, loops, TensorArrays and gradients that programs define."""

import collections

import numpy as np

from tests.oracle.harness import case as _case
from tests.oracle.harness import f32, fails, floats, i32, ints, program, raised, strings

Pair = collections.namedtuple("Pair", "first second")


def case(name, build, *inputs, **options):
    _case(name, build, *inputs, names=False, **options)


def run(tf, fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def branching(tf, x, y):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x) * y, lambda: x * x + tf.exp(y))


for sign in 1, -1:
    side = floats(3, 4, low=0.1 * sign, high=sign)
    case(f"cond {sign}", branching, side, floats(4), gradients=2)
    case(
        f"cond shapes differ {sign}",
        lambda tf, x: tf.reduce_sum(tf.cond(x[0, 0] > 0, lambda: tf.sin(x[:2]), lambda: tf.cos(x))),
        side,
        gradients=1,
    )
    case(
        f"cond nested {sign}",
        lambda tf, x, y: tf.cond(y[0] > 0, lambda: branching(tf, x, y) * x, lambda: x - y),
        side,
        floats(4, low=0.1),
        gradients=2,
    )
    case(
        f"cond gathers {sign}",
        lambda tf, x: tf.cond(x[0, 0] > 0, lambda: tf.gather(x, [2, 0, 2]), lambda: x * 0.5),
        side,
        gradients=1,
    )
for flag in True, False:
    case(
        f"cond flag {flag}",
        lambda tf, p, x: tf.cond(
            p, lambda: {"a": x * x, "b": (1, x)}, lambda: {"a": x, "b": (2, -x)}
        ),
        np.array(flag),
        floats(3),
        gradients=2,
    )
    case(
        f"cond strings {flag}",
        lambda tf, x, s: tf.cond(tf.equal(x > 0, True), lambda: s + "!", lambda: s),
        f32(flag),
        strings([b"a", b"b"]),
    )
    case(
        f"cond guards a failure {flag}",
        lambda tf, i, x: tf.cond(i < 3, lambda: tf.gather(x, i), lambda: tf.gather(x, i - 9)),
        i32(1 if flag else 5),
        floats(3),
    )
for number in -1, 0, 1, 2, 7:
    case(
        f"switch_case {number}",
        lambda tf, i, x: [
            tf.switch_case(i, [lambda: x, lambda: x * x, lambda: -x]),
            tf.switch_case(i, {1: lambda: x + 1, 0: lambda: x * 3}, lambda: tf.exp(x)),
        ],
        i32(number),
        floats(2),
        gradients=1,
        oracle=2,
    )
    for name, options in [("plain", {}), ("exclusive", {"exclusive": True})]:
        case(
            f"case {name} {number}",
            lambda tf, i, x, options=options: tf.case(
                [(i > 1, lambda: x * 2), (i > 5, lambda: x * 3), (i < 0, lambda: -x)], **options
            ),
            i32(number),
            floats(2),
        )


def power(tf, x, n):
    return tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, tf.sin(y) * x), [0, x])[1]


def until_large(tf, x):
    return tf.while_loop(lambda y: tf.reduce_sum(y) < 50, lambda y: y * 1.05 + x * 0.01, [x])


def growing(tf, x):
    return tf.while_loop(
        lambda i, y: i < 3,
        lambda i, y: (i + 1, tf.concat([y, tf.tanh(y[-1:]) * x], 0)),
        [0, tf.placeholder_with_default(x, [None, None])],
        [tf.TensorShape([]), tf.TensorShape([None, None])],
    )[1]


def nested_loops(tf, x, n):
    def outer(i, y):
        inner = tf.while_loop(lambda j, z: j < i, lambda j, z: (j + 1, tf.tanh(z) * x + y), [0, y])
        return i + 1, inner[1] * 0.5

    return tf.while_loop(lambda i, y: i < n, outer, [0, x])[1]


def collatz(tf, n, x):
    def step(n, y):
        is_even = tf.equal(n % 2, 0)
        return tf.cond(is_even, lambda: (n // 2, tf.sin(y)), lambda: (3 * n + 1, y * x))

    return tf.while_loop(lambda n, y: n > 1, step, (n, x))


for turns in 0, 1, 5, 40:
    case(f"while {turns}", power, floats(2, 3), i32(turns), gradients=1)
case("while until", until_large, floats(4, low=0.5), gradients=1, tolerance=4)
case("while grows", lambda tf, x: tf.reduce_sum(growing(tf, x) ** 2), floats(1, 3), gradients=1)
case("while nested", nested_loops, floats(3), i32(4), gradients=1)
case("while with cond", collatz, i32(27), floats(3, low=0.9, high=1.1), gradients=1, tolerance=8)
case(
    "while swaps",
    lambda tf, a, b: tf.while_loop(
        lambda i, p: i < 5,
        lambda i, p: (i + 1, Pair(p.second, p.first + p.second)),
        (0, Pair(a, b)),
    ),
    floats(2),
    floats(2),
    gradients=1,
)
case(
    "while rotates",
    lambda tf, a, b: tf.while_loop(
        lambda i, *_: i < 4, lambda i, a, b, c: (i + 1, b, tf.reverse(c, [0]), a), (0, a, b, a)
    ),
    floats(3),
    floats(3),
    gradients=1,
)
case(
    "while counts down",
    lambda tf, x: tf.while_loop(lambda i, y: i >= 0, lambda i, y: (i - 2, y * x[i]), (4, x[0])),
    floats(5, 2),
    gradients=1,
)
case(
    "while limited",
    lambda tf, x, n: tf.while_loop(lambda y: y < 1e9, lambda y: y * x, [x], maximum_iterations=n),
    f32(1.5),
    i32(6),
    gradients=1,
)
case(
    "while gathers",
    lambda tf, table, ids: tf.while_loop(
        lambda i, y: i < 3,
        lambda i, y: (i + 1, y * tf.reduce_sum(tf.gather(table, ids[i]))),
        (0, 1.0),
    ),
    floats(5, 2),
    ints(3, 2, low=0, high=5),
    gradients=1,
)
case(
    "while slices by its counter",
    lambda tf, x: tf.while_loop(
        lambda i, y: i < 4, lambda i, y: (i + 1, y + tf.reduce_sum(x[:i] ** 2)), (0, 0.0)
    ),
    floats(4),
    gradients=1,
)
case(
    "while takes a size from outside",
    lambda tf, x, n: tf.while_loop(
        lambda i, y: i < 3, lambda i, y: (i + 1, y * tf.reduce_sum(tf.ones([n]) * x)), (0, x)
    ),
    floats(),
    i32(3),
    gradients=1,
)
case(
    "while no back_prop",
    lambda tf, x: x * tf.while_loop(lambda y: y < 9, lambda y: y * 2, [x], back_prop=False),
    f32(1),
    gradients=1,
)
case(
    "while fails in a turn",
    lambda tf, x: tf.while_loop(lambda i, y: i < 9, lambda i, y: (i + 1, y + x[i]), (0, 0.0)),
    floats(3),
)
case(
    "while strings",
    lambda tf, s: tf.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t + s), (0, s)),
    strings(b"ab"),
)


def recurrent(tf, xs, w, h):
    return tf.scan(lambda h, x: tf.tanh(tf.matmul(tf.concat([x, h], 1), w)), xs, h)


case("scan", recurrent, floats(5, 2, 3), floats(7, 4), floats(2, 4), gradients=1)
case("scan sums", lambda tf, x: tf.scan(tf.add, x), ints(5, 2))
case("scan back", lambda tf, x: tf.scan(tf.multiply, x, reverse=True), floats(4, 2), gradients=1)
case(
    "scan nests",
    lambda tf, x, y: tf.scan(lambda a, b: (a[1] * b[0], a[0] + b[1]), (x, y), (x[0], y[0])),
    floats(4),
    floats(4),
    gradients=1,
)
case("foldl", lambda tf, x: tf.foldl(lambda a, b: a * 0.5 + b * a, x), floats(4, 2), gradients=1)
case("foldr", lambda tf, x: tf.foldr(lambda a, b: a * 2 - b, x, x[0]), floats(4, 2), gradients=1)
case(
    "map", lambda tf, x: tf.map_fn(lambda r: r / tf.reduce_sum(r * r), x), floats(3, 4), gradients=1
)
case("map empty", lambda tf, x: tf.map_fn(lambda r: tf.reshape(r, [2]), x), floats(0, 2))
case(
    "map map",
    lambda tf, x: tf.map_fn(lambda r: tf.map_fn(lambda v: v * r[0], r), x),
    floats(3, 2),
    gradients=1,
)
case(
    "map dtypes",
    lambda tf, x, n: tf.map_fn(lambda p: (p[1] > 0, p[0] * 2), (x, n), (tf.bool, tf.float32)),
    floats(3, 2),
    ints(3),
)
case("map strings", lambda tf, s: tf.map_fn(lambda t: t + t, s), strings([b"a", b"bc"]))
case(
    "map masks",
    lambda tf, x: tf.map_fn(lambda r: tf.reduce_sum(tf.boolean_mask(r, r > 0) ** 2), x),
    floats(4, 5),
    gradients=1,
)
case("map wrong dtype", lambda tf, x: tf.map_fn(lambda r: tf.cast(r, tf.int32), x), floats(3))
case("map scalar", lambda tf, x: tf.map_fn(tf.exp, x), floats())
case(
    "vectorized_map",
    lambda tf, x: tf.vectorized_map(lambda r: (r * r, r[0]), x),
    floats(3, 2),
    gradients=1,
)


def filled(tf, x, n, **options):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, **options)

    def step(i, y, array):
        return i + 1, y * x, tf.cond(i > 0, lambda: array.write(i - 1, y), lambda: array)

    array = tf.while_loop(lambda i, *_: i < n, step, (0, x, array))[2]
    return array.stack(), array.size()


def ragged(tf, x):
    array = tf.TensorArray(tf.float32, 3, infer_shape=False, clear_after_read=False)
    array = tf.while_loop(
        lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x[:i] * 2)), (0, array)
    )[1]
    return array.concat(), array.read(1), array.read(0)


def new(tf, size=3, **options):
    return tf.TensorArray(tf.float32, size, clear_after_read=False, **options)


case("array grows", filled, floats(2, low=0.9, high=1.1), i32(40), gradients=1, tolerance=4)
case(
    "array grows, shapes not inferred",
    lambda tf, x, n: filled(tf, x, n, infer_shape=False),
    floats(2),
    i32(4),
    gradients=1,
)
case("array ragged", ragged, floats(3, 2), gradients=1)
case(
    "array gathers",
    lambda tf, x, i: new(tf).scatter([2, 0, 1], x).gather(i),
    floats(3, 2),
    i32([1, 1, 2]),
    gradients=1,
)
case("array concat", lambda tf, x: new(tf).unstack(x).concat(), floats(3, 2, 2), gradients=1)
case(
    "array split",
    lambda tf, x: [new(tf, infer_shape=False).split(x, [1, 0, 3]).read(at) for at in (0, 1, 2)],
    floats(4, 2),
    gradients=1,
)
case(
    "array split evenly", lambda tf, x: new(tf).split(x, [2, 2, 2]).stack(), floats(6), gradients=1
)
case("array unwritten", lambda tf, x: new(tf, element_shape=[2]).write(1, x).stack(), floats(2))
case("array reads past its end", lambda tf, x, i: new(tf).unstack(x).read(i), floats(3), i32(3))
case("array writes past its end", lambda tf, x, i: new(tf).write(i, x).read(0), floats(2), i32(3))
case("array shapes differ", lambda tf, x: new(tf, 2).write(0, x).write(1, x[1:]).stack(), floats(3))
case("array read before any write", lambda tf, i: new(tf).read(i), i32(0))


@program(oracle=2)
def second_gradients_through_loops(tf):
    """TensorFlow 1.15's loops have only first gradients, so the answer is from unrolled ones."""
    x = tf.placeholder(tf.float32, [3])

    def step(y, row):
        return tf.cond(y[0] > 0, lambda: tf.sin(y) * x * row, lambda: y * y + x)

    rows = f32([1, -2, 0.5, 3])
    if tf.__name__.startswith("numbatf"):
        y = tf.scan(step, tf.constant(rows), x)
    else:
        y = [x]
        for row in rows:
            z = y[-1]
            y.append(tf.where(tf.fill([3], z[0] > 0), tf.sin(z) * x * row, z * z + x))
        y = tf.stack(y[1:])
    found = [y]
    for _ in range(3):
        found += tf.gradients(found[-1] ** 2, x)
    return run(tf, found, {x: [0.5, -0.4, 0.3]})


@program
def variables_in_branches_and_loops(tf):
    v, p = tf.Variable(1.0), tf.placeholder(tf.float32, [])
    choice = tf.cond(p > 0, lambda: v.assign_add(p), lambda: tf.identity(v))

    def step(i):
        with tf.control_dependencies([v.assign(v * 2)]):
            return i + 1

    loop = tf.while_loop(lambda i: i < 3, step, [0])
    either = tf.cond(p > 0, lambda: tf.group(v.assign_sub(1.0)), tf.no_op)
    seen = []
    with tf.Session() as session:
        session.run(v.initializer)
        for fetch, value in (choice, -1), (choice, 2), (loop, 0), (either, 1), (either, -1):
            seen += [session.run(fetch, {p: value}), session.run(v)]
    return seen


@program
def only_what_is_fetched_runs(tf):
    v, unfed = tf.Variable(0), tf.placeholder(tf.int32, [])
    a, _ = tf.cond(tf.constant(True), lambda: (5, v.assign_add(unfed)), lambda: (6, 7))
    i, _ = tf.while_loop(lambda i, j: i < 3, lambda i, j: (i + 1, v.assign_add(unfed)), (0, unfed))
    with tf.Session() as session:
        session.run(v.initializer)
        return session.run([a, i]), session.run(v)


@program
def an_outer_op_runs_whatever_the_branch(tf):
    v = tf.Variable(0)
    bump = v.assign_add(1)

    def waits():
        with tf.control_dependencies([bump]):
            return tf.identity(v) + 10

    result = tf.cond(tf.placeholder_with_default(False, []), waits, lambda: 0)
    with tf.Session() as session:
        session.run(v.initializer)
        return session.run(result), session.run(v)


@program
def an_update_made_in_a_branch_is_used_outside(tf):
    v, flag = tf.Variable(0.0), tf.placeholder(tf.bool)

    def training():
        tf.add_to_collection("updates", v.assign_add(1.0))
        return 1.0

    y = tf.cond(flag, training, lambda: 0.0)
    with tf.control_dependencies(tf.get_collection("updates")):
        z = y + 1
    with tf.Session() as session:
        session.run(v.initializer)
        seen = [session.run(z, {flag: True}), session.run(y, {flag: False}), session.run(v)]
        return seen, raised(lambda: session.run(z, {flag: False}))


@program
def training_inside_a_loop(tf):
    w = tf.get_variable("w", initializer=f32([1, 2]), use_resource=True)

    def step(i):
        train = tf.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_sum(w * w))
        with tf.control_dependencies([train]):
            return i + 1

    loop = tf.while_loop(lambda i: i < 5, step, [0], parallel_iterations=1)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(loop)
        return session.run(w), [v.name for v in tf.global_variables()]


@program
def a_variable_made_in_a_loop(tf):
    def step(total, x):
        with tf.variable_scope("cell"):
            return total * tf.get_variable("w", [2], initializer=tf.constant_initializer(2)) + x

    y = tf.scan(step, tf.ones([3, 2]))
    (w,) = tf.trainable_variables()
    return w.name, run(tf, [y, tf.gradients(y, w)])


@program
def random_values_differ_from_turn_to_turn(tf):
    tf.set_random_seed(1)
    draws = tf.map_fn(lambda _: tf.random_uniform([2]) - tf.random_uniform([2]), tf.zeros(6))
    with tf.Session() as session:
        return len(set(np.ravel([session.run(draws), session.run(draws)])))


@program
def names_and_unpacking(tf):
    p = tf.placeholder(tf.bool, [])
    one, strict = tf.cond(p, lambda: [1], lambda: [2]), tf.cond(p, lambda: [1], lambda: [2], True)
    i = tf.while_loop(lambda i: i < 1, lambda i: i + 1, [0], name="loop")
    same = tf.while_loop(lambda i: i < 1, lambda i: i + 1, (0,), return_same_structure=True)
    return one.name, strict[0].name, i.name, type(same).__name__, same[0].name


def leaked(tf):
    inner = []
    tf.while_loop(lambda i: i < 1, lambda i: inner.append(i + 1) or inner[0], [0])
    return inner[0]


fails("cond on a Python bool", lambda tf: tf.cond(True, lambda: 1, lambda: 2))
fails("cond on a vector", lambda tf: tf.cond(tf.constant([True, False]), lambda: 1, lambda: 2))
fails("cond on a number", lambda tf: tf.cond(tf.constant(1), lambda: 1, lambda: 2))
fails("cond on tensors", lambda tf: tf.cond(tf.constant(True), tf.constant(1), tf.constant(2)))
fails("cond dtypes differ", lambda tf: tf.cond(tf.constant(True), lambda: 1, lambda: 2.0))
fails(
    "cond counts differ", lambda tf: tf.cond(tf.constant(True), lambda: (1, 2), lambda: (1, 2, 3))
)
fails("cond returns nothing", lambda tf: tf.cond(tf.constant(True), lambda: None, lambda: None))
fails(
    "while shape changes", lambda tf: tf.while_loop(lambda x: True, lambda x: x[1:], [tf.ones(3)])
)
fails("while count changes", lambda tf: tf.while_loop(lambda x: x < 1, lambda x: (x, x), [0]))
fails("while has no variables", lambda tf: tf.while_loop(lambda: True, lambda: (), []))
fails("a loop's tensor is used outside", lambda tf: leaked(tf) + 1)
fails("a loop's tensor is fetched", lambda tf: run(tf, leaked(tf)))


def clipped(tf, x):
    @tf.custom_gradient
    def soft(x):
        return tf.round(x), lambda dy: tf.clip_by_value(dy * x, -1, 1)

    return soft(x) * x


def straight_through(tf, x):
    with tf.get_default_graph().gradient_override_map({"Round": "Identity", "Sign": "Identity"}):
        return tf.round(x) * tf.sign(x)


case("custom_gradient", clipped, floats(5), gradients=2)
case(
    "custom_gradient in a loop",
    lambda tf, x: tf.map_fn(lambda r: clipped(tf, r), x),
    floats(3, 2),
    gradients=1,
)
case("override by an op's gradient", straight_through, floats(5), gradients=1)
case(
    "grad_pass_through",
    lambda tf, x: tf.grad_pass_through(tf.floor)(x) * x,
    floats(4),
    gradients=1,
    oracle=2,
)
case(
    "recompute_grad",
    lambda tf, x: tf.recompute_grad(tf.sin)(x) * x,
    floats(4),
    gradients=1,
    oracle=2,
)
case(
    "hessians",
    lambda tf, x, y: tf.hessians(tf.sin(x * y) * x[::-1], [x, y]),
    floats(2, 2),
    floats(2),
)


@program
def registered_gradients(tf):
    name = f"Doubled{id(tf.get_default_graph())}{np.random.randint(2**31)}"
    tf.RegisterGradient(name)(lambda op, dy: 2 * dy * op.inputs[0])
    x = tf.constant([1.0, -2.0])
    with tf.get_default_graph().gradient_override_map({"PyFunc": name, "Relu": name}):
        y = tf.py_func(lambda x: x * x, [x], tf.float32) + tf.nn.relu(x)
    with tf.get_default_graph().gradient_override_map({"Exp": "Unheard"}):
        z = tf.exp(x)
    errors = raised(lambda: tf.gradients(z, x)), raised(lambda: tf.RegisterGradient(name)(print))
    return run(tf, tf.gradients(y, x)), errors


@program
def custom_gradient_with_variables(tf):
    w = tf.get_variable("w", initializer=3.0, use_resource=True)

    @tf.custom_gradient
    def scaled(x):
        return x * w, lambda dy, variables=None: (dy * 7, [dy * x * 10 for _ in variables])

    x = tf.constant(2.0)
    return run(tf, tf.gradients(scaled(x), [x, w]))
