"""Gathers, scatters, splits, padding and other rearrangements."""

import numpy as np

from tests.oracle.harness import (
    NAN,
    bools,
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

WORDS = strings([[b"a", b"bc", b""], [b"d", b"a", b"\x00\xff"]])


def below(limit, *shape, dtype="int32"):
    return ints(*shape, low=0, high=limit, dtype=dtype)


def unranked(tf, x):
    return tf.placeholder_with_default(x, None)


for axis in 0, 1, -1:
    case(
        f"gather {axis}",
        lambda tf, x, i, a=axis: tf.gather(x, i, axis=a) ** 2,
        floats(3, 4, 5),
        below(3, 2, 4),
        gradients=2,
    )
    case(f"split {axis}", lambda tf, x, a=axis: tf.split(x, 2, a)[1:], floats(2, 4, 6), gradients=1)
case(
    "gather one", lambda tf, x, i: tf.gather(x, i, name="g"), floats(3, 2), np.int64(2), gradients=1
)
case("gather none", lambda tf, x, i: tf.gather(x, i), floats(3, 2), i32([]), gradients=1)
case("gather from nothing", lambda tf, x, i: tf.gather(x, i), floats(0, 2), i32([0]))
case("gather too far", lambda tf, x, i: tf.gather(x, i), floats(3), i32([0, 3]))
case("gather negative", lambda tf, x, i: tf.gather(x, i, axis=1), floats(3, 2), i32([-1]))
case("gather a scalar", lambda tf, x: tf.gather(x, 0), floats())
case("gather a bad axis", lambda tf, x: tf.gather(x, 0, axis=2), floats(2, 2))
case("gather by floats", lambda tf, x: tf.gather(x, x), floats(2))
case("gather a fed axis", lambda tf, x, a: tf.gather(x, [1, 0, 1], axis=a), floats(2, 3), i32(1))
case("gather unranked", lambda tf, x: tf.gather(unranked(tf, x), [1, 1]), floats(2, 3), gradients=1)
case("gather many", lambda tf, x, i: tf.gather(x, i), floats(50), below(50, 1100), gradients=1)
for axis, batch in (1, 1), (2, 1), (2, 2):
    case(
        f"gather {axis} in batches of {batch}",
        lambda tf, x, i, a=axis, b=batch: tf.gather(x, i, axis=a, batch_dims=b),
        floats(2, 3, 4, 2),
        below(3, 2, 3, 2),
        gradients=1,
        oracle=2,
    )
case(
    "gather uneven batches",
    lambda tf, x, i: tf.gather(x, i, axis=1, batch_dims=1),
    floats(2, 3),
    below(3, 3, 2),
    oracle=2,
)
case(
    "batch_gather",
    lambda tf, x, i: tf.batch_gather(x, i),
    floats(2, 4, 3),
    below(4, 2, 5),
    gradients=1,
    names=False,
)
for depth in 0, 1, 2, 3, 4:
    case(
        f"gather_nd {depth} deep",
        lambda tf, x, i: tf.gather_nd(x, i),
        floats(3, 4, 3),
        below(3, 5, depth),
        gradients=depth > 0,
    )
case(
    "gather_nd nested",
    lambda tf, x, i: tf.gather_nd(x, i) ** 2,
    floats(3, 4, 2),
    below(3, 2, 3, 2, dtype="int64"),
    gradients=2,
)
case("gather_nd one", lambda tf, x, i: tf.gather_nd(x, i), floats(3, 2), i32([2, 1]))
case("gather_nd too far", lambda tf, x, i: tf.gather_nd(x, i), floats(3, 2), i32([[0, 1], [0, 2]]))
case(
    "gather_nd in batches",
    lambda tf, x, i: [tf.gather_nd(x, i, batch_dims=b) for b in (1, 2)],
    floats(2, 3, 4),
    below(3, 2, 3, 1),
    gradients=1,
    names=False,
)


@program
def gather_gradients_are_sparse(tf):
    x = tf.Variable(tf.ones([4, 2]))
    ys = tf.gather(x, [[3, 1]]), tf.gather_nd(x, [[2], [2]]), tf.gather(x, [1], axis=1)
    found = [tf.gradients(y, x)[0] for y in ys]
    with tf.Session() as session:
        session.run(x.initializer)
        return [type(dx).__name__ for dx in found], [list(dx) for dx in session.run(found[:2])]


case("boolean_mask", lambda tf, x, m: tf.boolean_mask(x, m), floats(6, 2), bools(6), gradients=1)
case(
    "boolean_mask inner",
    lambda tf, x, m: tf.boolean_mask(x, m, axis=1),
    floats(2, 3, 4, 2),
    bools(3, 4),
    gradients=1,
)
case("boolean_mask of nothing", lambda tf, x: tf.boolean_mask(x, x > 9), floats(2, 3), gradients=1)
case("boolean_mask a scalar", lambda tf, x: tf.boolean_mask(x, True), floats(2))
fails("boolean_mask a mismatch", lambda tf: tf.boolean_mask([1, 2], [True]))
case(
    "mask as an index",
    lambda tf, x: [x[x > 0], x[np.array([True, False, True])]],
    floats(3, 4),
    gradients=1,
)
for shape in (), (7,), (3, 5), (2, 3, 1, 4), (2, 0):
    case(
        f"where in {shape}",
        lambda tf, m: tf.where(m),
        bools(*shape),
    )
case(
    "where in numbers",
    lambda tf, x: [tf.where(x), tf.where_v2(tf.cast(x[:2], tf.int8))],
    f32([0, 1, -0.0, NAN]),
)
fails("where with x alone", lambda tf: tf.where([True], [1]))
case(
    "where_v2",
    lambda tf, m, x, y: tf.where_v2(m, x, y),
    bools(2, 1, 3),
    floats(4, 1),
    floats(),
    gradients=1,
)
case("where_v2 a mismatch", lambda tf, m, x: tf.where_v2(m, x, x), bools(2), floats(2, 3))
case(
    "sequence_mask",
    lambda tf, n: [tf.sequence_mask(n), tf.sequence_mask(n, 3, tf.float32)],
    ints(2, 3, low=-1, high=6, dtype="int64"),
    names=False,
)
case("sequence_mask of nothing", lambda tf, n: tf.sequence_mask(n), i32([]), oracle=2)

case("split by sizes", lambda tf, x: tf.split(x, [1, -1, 0, 2], 1), floats(2, 6), gradients=1)
case(
    "split by fed sizes",
    lambda tf, x, n: tf.split(x, n, num=2),
    floats(5, 2),
    i32([2, 3]),
    gradients=1,
)
case("split in one", lambda tf, x: tf.split(x, 1), floats(3), gradients=1)
case("split nothing", lambda tf, x: tf.split(x, 2), floats(0, 3))
case("split unevenly", lambda tf, x: tf.split(x, 2), floats(3))
case("split short", lambda tf, x: tf.split(x, [1, 1]), floats(3))
case("split two unknowns", lambda tf, x: tf.split(x, [-1, -1]), floats(3))
case("split by a tensor count", lambda tf, x: tf.split(x, tf.constant(2)), floats(4))
case("split a fed axis", lambda tf, x, a: tf.split(x, 2, a), floats(4, 2), i32(-1), gradients=1)
case("parallel_stack", lambda tf, x: tf.parallel_stack([x, x + 1]), floats(2, 3))

for mode in "CONSTANT", "REFLECT", "symmetric":
    case(
        "pad " + mode,
        lambda tf, x, m=mode: tf.pad(x, [[1, 2], [0, 0], [3, 1]], m) ** 2,
        floats(3, 2, 4),
        gradients=2,
    )
    case(
        "pad wide " + mode,
        lambda tf, x, m=mode: tf.pad(x, [[2, 1], [1, 3]], m),
        floats(30, 35),
        gradients=1,
    )
    case(
        "pad fed " + mode,
        lambda tf, x, p, m=mode: tf.pad(x, p, m),
        floats(2, 3),
        i32([[2, 2], [0, 3]]),
        gradients=1,
    )
    case("pad negative " + mode, lambda tf, x, m=mode: tf.pad(x, [[-1, 0]], m), floats(3))
case(
    "pad with a value",
    lambda tf, x, v: tf.pad(x, [[1, 0], [0, 2]], constant_values=v),
    floats(2, 2),
    floats(),
    gradients=1,
)
case("pad nothing", lambda tf, x: tf.pad(x, [[1, 0], [0, 2]]), floats(0, 2), gradients=1)
case("pad partly known", lambda tf, x, n: tf.pad(x, [[0, 0], [1, n]]), floats(2, 2), i32(2))
case("pad a wrong rank", lambda tf, x: tf.pad(x, [[1, 1]]), floats(2, 2))
fails("pad in no mode", lambda tf: tf.pad([1], [[1, 1]], "WRAP"))

case(
    "reverse",
    lambda tf, x: [tf.reverse(x, [0, -1]), tf.reverse_v2(x, [])],
    floats(2, 3, 4),
    gradients=1,
)
case("reverse twice", lambda tf, x: tf.reverse(x, [0, -2]), floats(2, 3))
case("reverse a bad axis", lambda tf, x, a: tf.reverse(x, a), floats(2), i32([1]))
case("reverse a scalar axis", lambda tf, x: tf.reverse(x, 0), floats(2))
case(
    "reverse_sequence",
    lambda tf, x, n: [
        tf.reverse_sequence(x, n, 1),
        tf.reverse_sequence(x, n, seq_dim=0, batch_dim=2),
    ],
    floats(4, 5, 4),
    i32([0, 4, 2, 3]),
    gradients=1,
)
case(
    "reverse_sequence too long",
    lambda tf, x, n: tf.reverse_sequence(x, n, 1),
    floats(1, 2),
    i32([3]),
)
case(
    "reverse_sequence a mismatch",
    lambda tf, x, n: tf.reverse_sequence(x, n, 1),
    floats(2, 2),
    i32([1]),
)
case(
    "roll",
    lambda tf, x: [tf.roll(x, 2, 0), tf.roll(x, [-7, 1, 1], [1, 0, 0]), tf.roll(x, 5, -1)],
    floats(3, 5),
    gradients=1,
)
case("roll fed", lambda tf, x, s: tf.roll(x, s, [0, 1]), floats(3, 5), i32([-4, 12]), gradients=1)
case("roll a bad axis", lambda tf, x: tf.roll(x, 1, 1), floats(3))

case(
    "scatter_nd",
    lambda tf, i, u: tf.scatter_nd(i, u, [3, 3, 2]) ** 2,
    below(3, 9, 2),
    floats(9, 2),
    gradients=2,
)
case(
    "scatter_nd elements",
    lambda tf, i, u: tf.scatter_nd(i, u, [4]),
    below(4, 2, 20, 1),
    ints(2, 20),
)
case("scatter_nd too far", lambda tf, i, u: tf.scatter_nd(i, u, [4]), i32([[4]]), floats(1))
case(
    "scatter_nd a mismatch", lambda tf, i, u: tf.scatter_nd(i, u, [4, 2]), i32([[1]]), floats(1, 3)
)
for kind in "update", "add", "sub":
    case(
        "tensor_scatter_" + kind,
        lambda tf, x, i, u, k=kind: getattr(tf, "tensor_scatter_" + k)(x, i, u),
        floats(4, 3),
        i32([[3], [0]]),
        floats(2, 3),
        gradients=1,
    )


def scattering(function, start, indices, updates):
    def run(tf):
        x = tf.Variable(start)
        feeds = {tf.placeholder(array.dtype, array.shape): array for array in (indices, updates)}
        step = getattr(tf, function)(x, *feeds)
        with tf.Session() as session:
            session.run(x.initializer)
            return (
                step.op.type,
                step.dtype.name,
                session.run(step, feeds),
                session.run(step, feeds),
                session.run(x),
            )

    run.__name__ = f"{function} {start.dtype} by {updates.shape}"
    program(run)


TABLE = np.arange(-40, 80, 10).reshape(4, 3)
for kind in "update", "add", "sub", "mul", "div", "min", "max":
    scattering("scatter_" + kind, f32(TABLE), i32([[3, 0, 3]]), f32(TABLE[None, :3] / 7 + 1))
    scattering("scatter_" + kind, i32(TABLE), np.array([0, 2, 0]), i32(3))
for kind in "update", "add", "sub":
    scattering("scatter_nd_" + kind, TABLE / 2, i32([[3, 0], [1, 2]]), np.array([0.5, 7]))
scattering("scatter_update", WORDS, i32([1]), WORDS[:1])
scattering("scatter_add", TABLE.astype("float16"), i32([1]), np.ones((1, 3), "float16"))
scattering("batch_scatter_update", f32(TABLE), i32([[0], [2], [1], [1]]), f32([[1], [2], [3], [4]]))


@program
def scatter_errors(tf):
    x, at = tf.Variable([1.0, 2.0]), tf.placeholder(tf.int32)
    with tf.Session() as session:
        return [
            raised(lambda: session.run(tf.scatter_add(x, [0], [1.0]))),
            session.run(x.initializer),
            raised(lambda: session.run(tf.scatter_update(x, at, [1.0]), {at: [2]})),
            raised(lambda: session.run(tf.scatter_update(x, at, [1.0]), {at: [0, 1]})),
            raised(lambda: session.run(tf.scatter_nd_add(x, at, [1.0]), {at: [[-1]]})),
            raised(lambda: tf.scatter_add(x, [0], [[1.0]])),
            session.run(x),
        ]


@program
def sliced_assignment(tf):
    x, at = tf.Variable(f32(TABLE)), tf.placeholder(tf.int32, [])
    steps = [
        x[1:3].assign(tf.zeros([2, 3])),
        x[at, ::-1].assign([1, 2, 3]),
        x[at:, 0].assign([8, 9], name="tail"),
        x[0, 0].assign(x[3, 2]),
        x[2:2].assign(tf.zeros([0, 3])),
        tf.strided_slice(x, [0], [1], var=x).assign([[4, 5, 6]], "head"),
    ]
    with tf.Session() as session:
        session.run(x.initializer)
        return (
            [(step.name, session.run(step, {at: 2}).copy()) for step in steps],
            raised(lambda: session.run(x[0].assign(1.0))),
            raised(lambda: session.run(steps[1], {at: 4})),
            raised(lambda: tf.constant([1])[0].assign(1)),
        )


for dtype in "int64", "uint8", "float32", "float64", "float16":
    case(
        "unique " + dtype,
        lambda tf, x: [tf.unique(x), tf.unique_with_counts(x, tf.int64)],
        ints(30, low=0, dtype=dtype),
    )
case("unique NaN and zero", lambda tf, x: tf.unique_with_counts(x), f32([NAN, -0.0, 1, NAN, 0, 1]))
case("unique nothing", lambda tf, x: tf.unique_with_counts(x), i32([]))
case(
    "unique strings",
    lambda tf, x: [tf.unique(tf.reshape(x, [-1])), tf.setdiff1d(x[0], x[1])],
    WORDS,
)
case("unique a matrix", lambda tf, x: tf.unique(x), ints(2, 2))
case(
    "setdiff1d",
    lambda tf, x, y: [tf.setdiff1d(x, y), tf.setdiff1d(x, y[:0], tf.int64)],
    ints(20),
    ints(9),
)
case(
    "dynamic_partition",
    lambda tf, x, p: tf.dynamic_partition(x, p, 4),
    floats(2, 5, 2),
    below(3, 2, 5),
    gradients=1,
)
case(
    "dynamic_partition a scalar",
    lambda tf, x: tf.dynamic_partition(x, 1, 2),
    floats(2),
    gradients=1,
)
case(
    "dynamic_partition too far",
    lambda tf, x, p: tf.dynamic_partition(x, p, 2),
    floats(2),
    i32([0, 2]),
)
case(
    "dynamic_stitch",
    lambda tf, i, x, y: tf.dynamic_stitch([i, 1, [0]], [x, y, [y]]),
    i32([[3, 0], [2, 4]]),
    floats(2, 2, 3),
    floats(3),
    gradients=1,
)
case(
    "dynamic_stitch constants",
    lambda tf, x: tf.dynamic_stitch([[2, 0], [1, 2]], [x, -x]),
    floats(2),
    gradients=1,
)
case(
    "dynamic_stitch negative", lambda tf, i, x: tf.dynamic_stitch([i], [x]), i32([-1, 0]), floats(2)
)
fails("dynamic_stitch uneven", lambda tf: tf.dynamic_stitch([[0], [1]], [[1.0]]))

case(
    "meshgrid",
    lambda tf, x, y: [tf.meshgrid(x, y, x), tf.meshgrid(x, y, indexing="ij"), tf.meshgrid(x)],
    floats(2),
    floats(3),
    gradients=1,
    names=False,
)
fails("meshgrid indexing", lambda tf: tf.meshgrid([1], indexing="yx"))
case(
    "repeat",
    lambda tf, x: [tf.repeat(x, 2), tf.repeat(x, 3, -1)],
    floats(2, 3),
    gradients=1,
    names=False,
    oracle=2,
)
case(
    "repeat unevenly",
    lambda tf, x, n: tf.repeat(x, n, 1),
    floats(2, 3),
    i32([2, 0, 3]),
    gradients=1,
    names=False,
)
fails("repeat a mismatch", lambda tf: tf.repeat([1, 2], [1, 2, 3]))
case(
    "searchsorted",
    lambda tf, s, v: [tf.searchsorted(s, v), tf.searchsorted(s, v, "right", tf.int64)],
    f32([[0, 1, 1, 4, 6], [-3, 2, 2, 2, 3]]),
    ints(2, 70, dtype="float32"),
)
case(
    "searchsorted NaN",
    lambda tf, s, v: [tf.searchsorted(s, v, side) for side in ("left", "right")],
    f32([1, 2]),
    f32([NAN]),
)
case(
    "unravel_index",
    lambda tf, i, d: [tf.unravel_index(i, d), tf.unravel_index(i[0], d)],
    below(24, 5),
    i32([2, 3, 4]),
)
case("unravel_index too far", lambda tf, i: tf.unravel_index(i, [2, 2]), i32([4]), oracle=2)

case("shape_n", lambda tf, x: tf.shape_n([x, x[0]], tf.int64), floats(2, 3))
case(
    "identity_n", lambda tf, x, i: tf.identity_n([x, i, x * 2])[:2], floats(2), ints(3), gradients=1
)
case("guarantee_const", lambda tf, x: tf.guarantee_const(x), floats(2))
case("ensure_shape", lambda tf, x: tf.ensure_shape(x, [None, 3]), floats(2, 3), gradients=1)
case("ensure_shape a mismatch", lambda tf, x: tf.ensure_shape(x, [3]), floats(2))
case(
    "broadcast_dynamic_shape",
    lambda tf, a, b: tf.broadcast_dynamic_shape(a, b),
    i32([2, 1, 0]),
    i32([3, 1]),
)
case(
    "broadcast_dynamic_shape a mismatch", lambda tf, a: tf.broadcast_dynamic_shape(a, [3]), i32([2])
)


@program
def static_broadcasts(tf):
    def both(*shapes):
        return tf.broadcast_static_shape(*map(tf.TensorShape, shapes))

    return (
        both([None, 1, None, 2], [3, 1, None]).as_list(),
        both(None, [1]).ndims,
        raised(lambda: both([2], [3])),
    )


case(
    "space_to_batch_nd",
    lambda tf, x: tf.space_to_batch_nd(x, [2, 3], [[1, 0], [1, 1]]),
    floats(2, 3, 4, 2),
    gradients=1,
)
case(
    "space_to_batch",
    lambda tf, x: tf.space_to_batch(x, [[0, 0], [2, 0]], 2),
    floats(1, 4, 2, 3),
    gradients=1,
)
case("space_to_batch unevenly", lambda tf, x: tf.space_to_batch_nd(x, [2], [[0, 0]]), floats(1, 3))
case(
    "batch_to_space_nd",
    lambda tf, x, c: tf.batch_to_space_nd(x, [3], c),
    floats(6, 2, 2, 2),
    i32([[1, 2]]),
    gradients=1,
)
case(
    "batch_to_space",
    lambda tf, x: tf.batch_to_space(x, [[0, 1], [0, 0]], 2),
    floats(8, 2, 3, 1),
    gradients=1,
)
case("batch_to_space unevenly", lambda tf, x: tf.batch_to_space_nd(x, [2], [[0, 0]]), floats(3, 3))
case(
    "required paddings",
    lambda tf, s: [
        tf.required_space_to_batch_paddings(s, [2, 3]),
        tf.required_space_to_batch_paddings(s, [4, 3], [[1, 1], [0, 2]]),
    ],
    i32([5, 6]),
)
case("space_to_depth", lambda tf, x: tf.space_to_depth(x, 2), floats(2, 4, 6, 3), gradients=1)
case("depth_to_space", lambda tf, x: tf.depth_to_space(x, 3), floats(2, 1, 2, 18), gradients=1)
case("depth_to_space unevenly", lambda tf, x: tf.depth_to_space(x, 2), floats(1, 1, 1, 6))
for size, stride, rate, padding in (
    (3, 1, 1, "SAME"),
    (3, 2, 2, "SAME"),
    (2, 3, 1, "VALID"),
    (4, 3, 1, "VALID"),
):
    case(
        f"image patches {size} {stride} {rate} {padding}",
        lambda tf, x, k=size, s=stride, r=rate, p=padding: tf.extract_image_patches(
            x, [1, k, 2, 1], [1, s, 2, 1], [1, r, 1, 1], p
        ),
        floats(2, 7, 5, 2),
        gradients=1,
        oracle=2,
    )
case(
    "image patches across channels",
    lambda tf, x: tf.extract_image_patches(x, [1, 1, 1, 2], [1] * 4, [1] * 4, "SAME"),
    floats(1, 2, 2, 2),
)
case(
    "volume patches",
    lambda tf, x: tf.extract_volume_patches(
        tf.ensure_shape(x, [1, 3, 4, 3, 2]), [1, 2, 2, 3, 1], [1, 1, 2, 2, 1], "SAME"
    ),
    floats(1, 3, 4, 3, 2),
)

for label, x in {
    "strings": WORDS,
    "booleans": bools(2, 3),
    "complex": complexes(2, 3, dtype="complex128"),
    "half": floats(2, 3, dtype="float16"),
    "bytes": ints(2, 3, dtype="int8"),
}.items():
    case(
        "moving " + label,
        lambda tf, x, i: [
            tf.gather(x, i, axis=1),
            tf.gather_nd(x, [i]),
            tf.split(x, [1, 2], 1),
            tf.reverse(x, [1]),
            tf.pad(x, [[1, 0], [0, 1]], constant_values=x[0, 1]),
            tf.boolean_mask(x, i > 0),
            tf.where(i > 0, x, x[::-1]),
            tf.where_v2(i > 0, x[:, :2], x[0, 2]),
            tf.dynamic_stitch([i], [x]),
            tf.dynamic_partition(x, i, 2),
            tf.roll(x, i, [1, 0]),
            tf.tile(x, [1, 2]),
            tf.zeros_like(x),
        ],
        x,
        i32([1, 0]),
        names=False,
        oracle=2,
    )
case(
    "mirroring strings",
    lambda tf, x: [tf.pad(x, [[1, 0], [1, 2]], "REFLECT"), tf.pad(x, [[0, 1], [0, 0]])],
    WORDS,
)
