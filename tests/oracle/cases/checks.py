"""Assertions, printing, py_func and the gradient checker."""

import collections
import os
import tempfile

import numpy as np

from tests.oracle.harness import (
    INF,
    NAN,
    case,
    complexes,
    f32,
    fails,
    floats,
    i32,
    ints,
    program,
    raised,
    strings,
)


def checked(name, **options):
    def build(tf, *tensors):
        with tf.control_dependencies([getattr(tf, name)(*tensors, **options)]):
            return tf.identity(tensors[0])

    return build


for name in ["equal", "none_equal", "less", "less_equal", "greater", "greater_equal", "near"]:
    for label, other in ("same", [1, 2]), ("more", 3), ("less", 0), ("nan", [NAN, 2]):
        case(f"{name}_{label}", checked("assert_" + name), f32([1, 2]), f32(other))
for name in ["positive", "negative", "non_positive", "non_negative"]:
    for label, values in ("zero", [0]), ("up", [1, 2]), ("down", [-1]), ("empty", []):
        case(f"{name}_{label}", checked("assert_" + name), i32(values))
case("equal_strings", checked("assert_equal"), strings([b"a"]), strings([b"a", b"a"]))
case("unequal_strings", checked("assert_equal"), strings([b"a"]), strings([b"a", b"b"]))
case("near_loosely", checked("assert_near", atol=5.0), floats(3), floats(3))
case("vector_condition", checked("Assert", data=["x"]), np.array([True, True]))

for dtype in "float16", "float32", "float64":
    case(
        "finite_" + dtype,
        lambda tf, x: tf.check_numerics(x, "m"),
        floats(5, dtype=dtype),
        gradients=2,
    )
for label, values in ("nan", [1, NAN]), ("inf", [-INF]), ("empty", []):
    case("numerics_" + label, lambda tf, x: tf.check_numerics(x, "m"), f32(values))
    case("verify_" + label, lambda tf, x: tf.verify_tensor_all_finite(x, "m"), f32(values))
case("numerics_gradient", lambda tf, x: tf.sqrt(tf.check_numerics(x, "m")), f32([0]), gradients=1)
case("numerics_of_ints", lambda tf, x: tf.check_numerics(x, "m"), ints(2))
case("print_passes", lambda tf, x: tf.Print(x, [x, "text"], first_n=0), floats(3), gradients=1)
for label, values in ("ties", [[1, 1], [2, 3]]), ("up", [1, 2]), ("down", [2, 1]), ("one", 1):
    case(
        "order_" + label,
        lambda tf, x: [tf.is_non_decreasing(x), tf.is_strictly_increasing(x)],
        i32(values),
    )


def message(session, fetch, feeds):
    try:
        session.run(fetch, feeds)
    except Exception as error:
        return [type(error).__name__, error.message.split("\n")[0]]


@program
def messages(tf):
    x, text = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.string)
    feeds = {x: np.arange(12).reshape(2, 2, 3) / 3, text: [b"a\n", b"\xff'"]}
    data = ["words", x, tf.shape(x), x > 1, tf.cast(x, tf.float64), tf.zeros([0, 2])]
    checks = [tf.Assert(tf.reduce_all(x > 1), data, limit) for limit in (None, 0, 1, 7, 99, -1)]
    checks += [tf.Assert(False, [text, 1]), tf.assert_less(x, 2.0, message="m")]
    checks += [tf.check_numerics(y, "m") for y in (x / 0, 1 / x, tf.sqrt(-x))]
    checks += [tf.assert_rank(x, 2), tf.assert_rank_in(x, [1, 4]), tf.assert_rank_at_least(x, 3)]
    with tf.Session() as session:
        return [message(session, check, feeds) for check in checks]


@program
def failed_assertion_stops_an_update(tf):
    v, x = tf.Variable(0.0), tf.placeholder(tf.float32, [])
    with tf.control_dependencies([tf.assert_positive(x)]):
        update = v.assign_add(x)
    with tf.Session() as session:
        session.run(v.initializer)
        return update.eval({x: 2}), raised(lambda: update.eval({x: -1})), v.eval()


@program
def first_bad_tensor_is_named(tf):
    x = tf.placeholder(tf.float32, [2])
    tf.exp(tf.log(x * tf.Variable(1.0)) * 2)
    check = tf.add_check_numerics_ops()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [message(session, check, {x: [1, last]}) for last in (1, 0, -1)]


@program
def static_checks(tf):
    matrix, one = tf.zeros([2, 3]), tf.constant(1)
    attempts = [
        lambda: tf.assert_equal(1, 2),
        lambda: tf.assert_equal("a", "b"),
        lambda: tf.assert_equal(one + 1, 3),
        lambda: tf.assert_equal(tf.shape(matrix), [2, 4]),
        lambda: tf.assert_equal(one, 1.0),
        lambda: tf.assert_positive([1, -1]),
        lambda: tf.assert_rank(matrix, 1),
        lambda: tf.assert_rank(matrix, 2),
        lambda: tf.assert_rank(matrix, [2]),
        lambda: tf.assert_rank(matrix, 2.0),
        lambda: tf.assert_rank_at_least(matrix, 3),
        lambda: tf.assert_rank_in(matrix, [1, 2]),
        lambda: tf.assert_scalar(matrix),
        lambda: tf.assert_integer(matrix),
        lambda: tf.assert_type(one, tf.int64),
        lambda: tf.assert_same_float_dtype([matrix], tf.float64),
        lambda: tf.assert_same_float_dtype([one]),
        lambda: tf.assert_proper_iterable(matrix),
        lambda: tf.assert_proper_iterable([matrix]),
    ]
    numeric = [tf.is_numeric_tensor(x) for x in (one, 1, tf.constant("a"), tf.constant(True))]
    return list(map(raised, attempts)), numeric, tf.assert_same_float_dtype().name


@program
def shapes(tf):
    values = np.zeros((2, 3)), np.zeros(3), np.zeros(())
    specs = [
        ["NM", "M", []],
        ["NM", "N", None],
        [(2, None), (3,), (1,)],
        [(..., 3), "*.", "K"],
        ["NN", None, None],
        ["N", None, None],
        [("N", ...), None, None],
        [None, [], None],
    ]
    seen = []
    with tf.Session() as session:
        for known in True, False:
            xs = [tf.placeholder(tf.float64, x.shape if known else None) for x in values]

            def attempt(spec, xs=xs):
                check = tf.debugging.assert_shapes(list(zip(xs, spec)))
                session.run(check, dict(zip(xs, values)))

            seen += [raised(lambda spec=spec: attempt(spec)) for spec in specs]
    return seen


@program
def printed(tf):
    cube, pair = tf.reshape(tf.range(24.0) / 3, [2, 3, 4]), collections.namedtuple("Pair", "a b")
    lines = [
        [cube, tf.range(10), tf.reshape(tf.range(64), [8, 8])],
        [tf.constant("plain\ttext")],
        ["text {}", tf.constant(["a\n", "b"]), tf.constant("q"), tf.constant([True]), None, 1.5],
        [{"b": cube[0, 0], "a": [1, "x", (tf.constant(2),)]}, pair(cube[0, 0, 1], 2)],
        [tf.constant([1e-7, 1e10, NAN, -INF, 1234567.0]), tf.constant(0.1, tf.float64) / 3],
        [tf.SparseTensor([[0]], [1.0], [2]), tf.zeros([0, 2]), np.arange(3), tf.Variable(2)],
        [],
    ]
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        path = os.path.join(folder, "log")
        session.run(tf.global_variables_initializer())
        for options in {}, {"summarize": 1, "sep": ", ", "end": ";"}, {"summarize": -1}:
            for line in lines:
                session.run(tf.print(*line, output_stream="file://" + path, **options))
        with open(path) as file:
            return file.read().split("\n")


fails("print_to_nowhere", lambda tf: tf.print(1, output_stream="elsewhere"))
fails("print_keyword", lambda tf: tf.print(1, colour="red"))

case(
    "py_func",
    lambda tf, x: tf.py_func(lambda a: np.sinh(a), [x], tf.float32),
    floats(2, 3),
    gradients=1,
)
case(
    "py_func_stateless",
    lambda tf, x: tf.py_func(lambda z: z.conj(), [x], [x.dtype], False),
    complexes(2),
)
case("py_func_two", lambda tf, x: tf.numpy_function(divmod, [x, 3], [tf.int32] * 2), ints(4))
case("py_func_text", lambda tf, x: tf.py_func(lambda s: s + b"\0", [x], tf.string), strings(b"a"))
case(
    "py_func_texts",
    lambda tf, x: tf.py_func(lambda s: s[::-1], [x], tf.string),
    strings([b"a", b""]),
)
for label, result, kind in [
    ("float", 1.0, "float64"),
    ("int", 1, "int64"),
    ("bool", True, "bool"),
    ("unicode", np.array(["e", "ab"]), "string"),
    ("wrong_dtype", 1.0, "float32"),
    ("too_many", [1.0, 2.0], "float64"),
    ("nested", [[1.0, 2.0]], "float64"),
    ("none", None, "float32"),
    ("object", {}, "string"),
]:
    case("returns_" + label, lambda tf, y=result, kind=kind: tf.py_func(lambda: y, [], kind))


@program
def py_func_calls(tf):
    seen, x = [], tf.placeholder(tf.float32)

    def throw(kind):
        def function():
            raise kind("no")

        return tf.py_func(function, [], [])

    record = tf.py_func(lambda *xs: seen.append([type(x).__name__ for x in xs]), [x, [1], "s"], [])
    kinds = ValueError, TypeError, StopIteration, MemoryError, NotImplementedError, KeyError
    with tf.Session():
        record.run({x: 1}), record.run({x: [1]})
        return seen, record.type, [raised(throw(kind).run) for kind in kinds]


@program(tolerance=1000)
def gradient_checker(tf):
    x, z = tf.placeholder(tf.float64, [2, 2]), tf.placeholder(tf.complex128, [2])
    w, start = tf.constant([[1.0], [2.0]], tf.float64), np.array([[1.0, 2.0], [3.0, 4.0]])
    y, test = tf.matmul(x * x, w), tf.test
    with tf.Session():
        return (
            test.compute_gradient(x, [2, 2], y, [2, 1], start),
            test.compute_gradient(z, [2], z * z, [2], np.array([1 + 2j, 3j])),
            test.compute_gradient(w, [2, 1], y, [2, 1], start[:, :1], extra_feed_dict={x: start}),
            test.compute_gradient_error([x], [[2, 2]], y, [2, 1]) < 1e-8,
            test.compute_gradient_error(x, [2, 2], x * tf.stop_gradient(x), [2, 2], start),
        )


@program
def checks_in_bodies(tf):
    limit, seen = tf.placeholder(tf.int32, []), []

    def step(count):
        note = tf.py_func(lambda value: seen.append(int(value)), [count], [])
        with tf.control_dependencies([tf.assert_less(count, 3, message="far")]):
            checked = tf.identity(count)
        with tf.control_dependencies([note]):
            return checked + 1

    def refuse():
        with tf.control_dependencies([tf.Assert(False, ["never"])]):
            return tf.identity(limit)

    loop = tf.while_loop(lambda count: count < limit, step, [0], parallel_iterations=1)
    branch = tf.cond(limit > 3, refuse, lambda: limit)
    with tf.Session() as session:
        passed = session.run([loop, branch], {limit: 3}), list(seen)
        return passed, [raised(lambda y=y: y.eval({limit: 5})) for y in (loop, branch)]
