"""Dtypes, shapes, names, collections, variables and Session."""

import collections

import numpy as np

from tests.oracle.harness import fails, program, raised

DTYPES = (
    "float16 bfloat16 float32 float64 int8 int32 int64 uint8 uint64 bool string complex64 qint8"
)


@program
def dtypes(tf):
    flags = (
        "is_integer is_floating is_complex is_bool is_unsigned is_quantized name as_datatype_enum"
    )
    kinds = [getattr(tf, name) for name in DTYPES.split()]
    return (
        [
            [str(getattr(kind, flag)) for flag in flags.split()] + [repr(kind), str(kind)]
            for kind in kinds
        ],
        [
            tf.as_dtype(x).name
            for x in (np.float64, "float", 3, np.dtype("S3"), float, bool, np.bool_)
        ],
        [
            tf.float32 == np.float32,
            tf.int32 == "int64",
            tf.complex64.real_dtype.name,
            int(tf.int8.min),
        ],
        raised(lambda: tf.as_dtype("nothing")),
    )


@program
def shapes(tf):
    shape, unknown = tf.TensorShape([None, 3, 4]), tf.TensorShape(None)
    return (
        [
            str(s)
            for s in (
                shape,
                unknown,
                shape[1:],
                shape[0],
                tf.TensorShape([2]),
                shape.concatenate([5]),
            )
        ],
        [
            repr(shape),
            repr(unknown),
            repr(shape[1] * 2 + 1),
            repr(shape[0] * 2),
            repr(12 // shape[1]),
        ],
        [
            shape.ndims,
            shape.num_elements(),
            shape[1:].num_elements(),
            shape.as_list(),
            int(shape[-1]),
        ],
        [shape[1] == 3, shape[0] == 3, shape[1] < shape[2], shape[1:] == [3, 4], bool(unknown)],
        [
            shape.merge_with([2, None, 4]).as_list(),
            shape.is_compatible_with([1, 3]),
            list(range(shape[1])),
        ],
        str(shape.most_specific_compatible_shape([None, 3, 5])),
        [
            raised(f)
            for f in (
                unknown.as_list,
                lambda: len(unknown),
                lambda: shape.with_rank(2),
                lambda: tf.Dimension(-1),
                lambda: int(shape[0]),
                lambda: tf.Dimension(1.5),
            )
        ],
    )


@program
def names(tf):
    made = [tf.constant(1, name="a"), tf.constant(1, name="A"), tf.constant(1, name="a_2")]
    made.append(tf.constant(1, name="a"))
    with tf.name_scope("outer") as scope:
        made.append(made[0] + 1)
        with tf.name_scope(None):
            made.append(-made[0])
    with tf.name_scope("outer"):
        made.append(tf.constant(1))
    with tf.name_scope(scope):
        made.append(tf.Variable(1.0))
    ops = [[op.name, op.type] for op in tf.get_default_graph().get_operations()]
    return ops, [repr(x) for x in made], str(made[0]), repr(made[0].op), scope


@program
def lookups(tf):
    graph, x = tf.get_default_graph(), tf.placeholder(tf.float32, [None, 2], "x")
    y = tf.matmul(x, x, transpose_b=True)
    with tf.control_dependencies([y]):
        z = tf.no_op()
    tf.add_to_collection("things", x)
    tf.add_to_collection("things", y)
    return (
        graph.get_tensor_by_name("x:0") is x,
        [op.name for op in x.consumers() + z.control_inputs],
        [y.op.get_attr("transpose_b"), y.op.get_attr("T").name],
        [item.name for item in tf.get_collection("things", "Mat")],
        [raised(lambda n=n: graph.get_tensor_by_name(n)) for n in ("x", "x:1", "y:0", "x:y", 3)],
        [raised(lambda n=n: graph.get_operation_by_name(n)) for n in ("x:0", "y")],
    )


def in_two_graphs(tf):
    with tf.Graph().as_default():
        x = tf.constant(1)
    return x + tf.constant(1)


def finalized(tf):
    tf.get_default_graph().finalize()
    tf.constant(1)


fails("two graphs", in_two_graphs)
fails("finalized", finalized)
fails("invalid name", lambda tf: tf.constant(1, name="a b"))
fails("eval with no session", lambda tf: tf.constant(1).eval())
fails("set_shape mismatch", lambda tf: tf.zeros([2]).set_shape([3]))

Pair = collections.namedtuple("Pair", "left right")


@program
def fetches(tf):
    x = tf.constant([1, 2], name="x")
    nest = {"a": [x, (x[0], tf.no_op())], "b": Pair("x:0", "x"), "c": [], "d": tf.constant("é")}
    with tf.Session() as session:
        result = session.run(nest)
        kinds = [
            type(item).__name__
            for item in (result["a"], result["a"][1], result["a"][1][0], result["b"], result["d"])
        ]
        return result, kinds, x.eval(), session.make_callable(x + 1, [x])([5, 6])


@program
def feeds(tf):
    x, y = tf.placeholder(tf.float32, [None], "x"), tf.placeholder_with_default(2.0, [])
    middle, text = x * y, tf.placeholder(tf.string)
    with tf.Session() as session:
        return [
            session.run(middle + 1, {x: [1, 2]}),
            session.run(middle + 1, {"x:0": np.arange(6)[::2], y: 3}),
            session.run(middle + 1, {middle: [7]}),
            session.run([x, middle], {(x, y): (np.ones(1), 5)}),
            session.run(tf.identity(text), {text: ["é", b"\x00"]}),
        ]


@program
def bad_runs(tf):
    x, count = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.int32)
    session = tf.Session()
    errors = [
        raised(lambda run=run: session.run(*run))
        for run in [
            [x + 1],
            [x, {x: [1, 2]}],
            [x, {x: [[1, 2, 3]]}],
            [x, {x: [[1, 2], [3]]}],
            [x, {x: [["a", "b"]]}],
            [x, {x: tf.zeros([1, 2])}],
            [x, {"nothing:0": 1}],
            [x, {3: 1}],
            [count, {count: 2**40}],
            [None],
            [np.ones(2)],
            ["nothing:0"],
            [tf.Variable(1.0) + 1],
            [tf.assign_add(tf.Variable(1), 1)],
        ]
    ]
    session.close()
    return (
        errors,
        raised(lambda: session.run(x)),
        raised(lambda: tf.Session(graph=tf.Graph()).run("a")),
    )


@program
def variables(tf):
    a = tf.Variable([1.0, 2.0], name="a")
    b = tf.Variable(a.initialized_value() * 2, trainable=False)
    c = tf.Variable(a + b, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    loose = tf.Variable([0], validate_shape=False)
    with tf.Session() as session:
        seen = [session.run(tf.is_variable_initialized(a))]
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        seen += [session.run([a, b, c]), session.run(a.assign_add([1, 1])), a.assign_sub(b).eval()]
        a.load([5, 6])
        session.run(tf.assign(loose, [1, 2, 3], validate_shape=False))
        seen += [a.eval(), session.run(loose * 2), session.run(a * 2, {a: [0, 1]}), a.eval()]
    groups = tf.global_variables(), tf.trainable_variables(), tf.local_variables()
    return (
        seen,
        [[v.name for v in group] for group in groups],
        repr(a),
        raised(lambda: a.assign([1.0])),
    )


@program
def reads_follow_dependencies(tf):
    v = tf.Variable(1.0)
    doubled = v * 2
    with tf.control_dependencies([doubled]):
        step = v.assign_add(1.0)
    with tf.control_dependencies([step]):
        after = v + 10
    with tf.Session() as session:
        v.initializer.run()
        return [session.run([doubled, after, step, v]) for _ in range(3)]


@program
def gradients(tf):
    x, y = tf.constant(2.0), tf.constant([1.0, 3.0])
    z = x * y
    w = z * z + x
    with tf.Session() as session:
        return (
            session.run(tf.gradients(w, [x, y, z, w])),
            session.run(tf.gradients([w, z], [x], [[1.0, 0.0], None])),
            session.run(tf.gradients(w, [x, z], stop_gradients=[z])),
            session.run(tf.gradients(x, [y], unconnected_gradients="zero")),
            tf.gradients(x, [y]) + tf.gradients(tf.to_float(tf.argmax(y)), y),
        )
