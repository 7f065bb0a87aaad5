"""Reductions and products."""

from tests.oracle.harness import INF, NAN, bools, case, complexes, f32, floats, i32, ints

for name in ["reduce_sum", "reduce_mean", "reduce_max", "reduce_min"]:
    for label, options in [
        ("all", {}),
        ("rows", {"axis": -1}),
        ("columns", {"axis": 0, "keepdims": True}),
        ("outer", {"reduction_indices": [0, 2]}),
        ("middle", {"axis": [1], "keep_dims": True}),
        ("none", {"axis": []}),
    ]:

        def build(tf, x, name=name, options=options):
            return getattr(tf, name)(x, **options)

        case(name + " " + label, build, floats(3, 4, 11), gradients=1)

    def along(tf, x, axis=0, name=name):
        return getattr(tf, name)(x, axis)

    case(name + " int32", along, ints(5, 9))
    case(name + " of nothing", along, floats(0, 3))
    case(name + " of NaN", along, f32([[1, NAN, INF], [NAN, 2, -INF]]), oracle=2)
    case(name + " by a fed axis", along, floats(3, 4), i32(1), gradients=1)
    case(name + " bad axis", lambda tf, x, along=along: along(tf, x, 2), floats(3, 4))
case("reduce_max ties", lambda tf, x: tf.reduce_max(x, 1), f32([[1, 3, 3], [2, 2, 2]]), gradients=1)
case(
    "reduce_sum long",
    lambda tf, x: [tf.reduce_sum(x, a) for a in (None, 0)],
    floats(9000, 5, low=0),
)
case("reduce_all and any", lambda tf, x: [tf.reduce_all(x, 1), tf.reduce_any(x, 0)], bools(9, 3))

for name in ["argmax", "argmin"]:

    def build(tf, x, axis=None, name=name):
        return getattr(tf, name)(x, axis)

    case(name, build, floats(4, 19, 3), i32(1))
    case(name + " by default", build, floats(6, 5))
    case(name + " ties", build, ints(30, 12, low=0, high=3), i32(-1), oracle=2)
    case(name + " of NaN", build, f32([[NAN, NAN, 1], [2, NAN, NAN], [0, NAN, 3]]))
    case(name + " of nothing", build, floats(0, 3))
case("argmax int32", lambda tf, x: tf.argmax(x, 1, output_type=tf.int32), floats(3, 4))

for a in False, True:
    for b in False, True:

        def build(tf, x, y, a=a, b=b):
            return tf.matmul(x, y, a, b)

        left, right = (7, 5)[:: -1 if a else 1], (5, 19)[:: -1 if b else 1]
        label = f" {a:d}{b:d}"
        case("matmul" + label, build, floats(*left), floats(*right), gradients=2)
        case("batch matmul" + label, build, floats(2, 1, *left), floats(3, *right), gradients=1)
for label, left, right in [
    ("vector", floats(9, 20), floats(20, 1)),
    ("row", floats(1, 20), floats(20, 9)),
    ("outer", floats(6, 1), floats(1, 9)),
    ("no depth", floats(3, 0), floats(0, 4)),
    ("no rows", floats(0, 3), floats(3, 4)),
    ("float64", floats(4, 9, dtype="float64"), floats(9, 6, dtype="float64")),
    ("float16", floats(4, 3, dtype="float16"), floats(3, 6, dtype="float16")),
    ("complex", complexes(4, 3), complexes(3, 5)),
    ("int32", ints(4, 9), ints(9, 6)),
    ("mismatch", floats(2, 3), floats(4, 2)),
    ("of a vector", floats(3), floats(3, 2)),
    ("two dtypes", floats(2, 2), ints(2, 2)),
]:
    case("matmul " + label, lambda tf, x, y: tf.matmul(x, y), left, right, gradients=1)
case(
    "matmul adjoint",
    lambda tf, x, y: tf.matmul(x, y, adjoint_a=True),
    complexes(2, 3, 4),
    complexes(2, 3, 5),
    gradients=1,
)
case("matmul operator", lambda tf, x: x @ tf.transpose(x), floats(3, 4), gradients=1)
