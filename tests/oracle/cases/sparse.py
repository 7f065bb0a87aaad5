"""Sparse tensors and sets."""

import numpy as np

from tests.oracle.harness import (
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


def i64(values):
    return np.array(values, np.int64)


A = i64([[0, 1], [0, 3], [2, 0], [2, 1], [2, 4], [3, 2]])
B = i64([[0, 0], [0, 3], [1, 2], [2, 4], [3, 4]])
SHUFFLED = A[[4, 0, 5, 2, 1, 3]]
STRAY = i64([[0, 1], [0, 3], [2, 0], [2, 1], [2, 5], [4, 2]])
NONE = np.zeros((0, 2), np.int64)
CUBE = i64([[0, 0, 1], [0, 2, 0], [0, 2, 3], [1, 0, 1], [1, 1, 2]])
SHAPE = i64([4, 5])
WORDS = strings([b"a", b"b\0", b"", b"\xff", b"e", b"f"])
USUAL = {
    "": (A, floats(6), SHAPE),
    " of nothing": (NONE, floats(0), SHAPE),
    " of a cube": (CUBE, floats(5, dtype="float64"), i64([2, 3, 4])),
}


def sparse(name, build, *inputs, **options):
    """A case whose first three inputs make one sparse tensor."""

    def whole(tf, indices, values, shape, *others):
        return build(tf, tf.SparseTensor(indices, values, shape), *others)

    case(name, whole, *inputs, **options)


def usual(name, build, **options):
    for label, parts in USUAL.items():
        sparse(name + label, build, *parts, **options)


def to_dense(tf, x):
    return tf.sparse.to_dense(x)


usual("to_dense", to_dense, gradients=2)
sparse("to_dense strings", lambda tf, x: tf.sparse.to_dense(x, "-"), A, WORDS, SHAPE)
sparse("to_dense unordered", to_dense, SHUFFLED, floats(6), SHAPE)
sparse("to_dense repeated", to_dense, A[[0, 0]], floats(2), SHAPE)
sparse("to_dense stray", to_dense, STRAY, floats(6), SHAPE)
for label, indices in ("unordered", A[[4, 0, 5, 2, 0, 3]]), ("stray", STRAY):
    sparse(
        "to_dense unchecked " + label,
        lambda tf, x: tf.sparse_tensor_to_dense(x, 7, False),
        *(indices, ints(6), SHAPE),
    )
for label, inputs in {
    "matrix": (A, SHAPE, floats(6), floats()),
    "one value": (i32([1, 3]), i32([5]), ints(), ints()),
    "one index": (i32(2), i32([4]), ints(), ints()),
    "wrong rank": (A, i64([4]), floats(6), floats()),
    "wrong count": (A, SHAPE, floats(5), floats()),
}.items():
    case("sparse_to_dense " + label, lambda tf, *x: tf.sparse_to_dense(*x), *inputs, gradients=1)
case("from_dense", lambda tf, x: tf.sparse.from_dense(x), f32([[0, 2], [NAN, 0]]), gradients=1)
case("eye", lambda tf: [tf.sparse.eye(3), tf.sparse.eye(4, 2, tf.int32)], names=False)
sparse(
    "to_indicator",
    lambda tf, x: tf.sparse.to_indicator(x, 7),
    *(A, i64([6, 1, 3, 3, 0, 2]), SHAPE),
    names=False,
)
sparse("cast", lambda tf, x: tf.cast(x, tf.int32), A, floats(6), SHAPE)
sparse("shape", lambda tf, x: [tf.shape(x), tf.size(x), tf.rank(x)], A, ints(6), SHAPE, names=False)

for a in False, True:
    for b in False, True:

        def build(tf, x, y, a=a, b=b):
            return tf.sparse_tensor_dense_matmul(x, y, a, b)

        for width in 1, 3, 83:
            dense = floats(*(4 if a else 5, width)[:: -1 if b else 1])
            name = f"matmul {a:d}{b:d} by {width}"
            sparse(name, build, SHUFFLED, floats(6), SHAPE, dense, gradients=1 + (width == 3))
for label, inputs in {
    "float64": (A, floats(6, dtype="float64"), SHAPE, floats(5, 37, dtype="float64")),
    "int32": (A, ints(6), SHAPE, ints(5, 4)),
    "complex": (A, complexes(6), SHAPE, complexes(5, 2)),
    "repeated": (A[[0, 0, 1]], floats(3), SHAPE, floats(5, 2)),
    "nothing": (NONE, floats(0), SHAPE, floats(5, 2)),
    "stray": (STRAY, floats(6), SHAPE, floats(5, 2)),
    "negative": (-A, floats(6), SHAPE, floats(5, 2)),
    "mismatch": (A, floats(6), SHAPE, floats(4, 2)),
}.items():
    sparse("matmul " + label, lambda tf, x, y: tf.sparse.sparse_dense_matmul(x, y), *inputs)
case(
    "sparse_matmul",
    lambda tf, a, b: tf.sparse_matmul(a, b, transpose_b=True, a_is_sparse=True),
    *(floats(3, 4), floats(2, 4)),
    gradients=1,
)

for label, dense in {"full": (4, 5), "row": (5,), "column": (4, 1), "wrong": (3, 5)}.items():
    parts = A, floats(6), SHAPE, floats(*dense, low=0.5)
    sparse("times " + label, lambda tf, x, y: x * y, *parts, gradients=2)
    sparse("over " + label, lambda tf, x, y: x / y, *parts, gradients=1)
sparse("times a number", lambda tf, x: x * 2, A, floats(6), SHAPE)
sparse("over integers", lambda tf, x, y: x / y, A, ints(6), SHAPE, ints(5, low=1))
sparse("div", lambda tf, x, y: x.__div__(y), A, ints(6), SHAPE, ints(5, low=1))
sparse("times stray", lambda tf, x, y: x * y, STRAY, floats(6), SHAPE, floats(4, 5))
for label, parts in {
    "": (A, floats(6), SHAPE, floats(4, 5)),
    " stray": (STRAY, floats(6), SHAPE, floats(4, 5)),
    " mismatch": (A, floats(6), SHAPE, floats(5, 5)),
}.items():
    sparse("add dense" + label, lambda tf, x, y: tf.sparse_add(y, x), *parts, gradients=1)
for name in "add", "maximum", "minimum":

    def build(tf, x, *y, name=name):
        return getattr(tf.sparse, name)(x, tf.SparseTensor(*y))

    gradients = name == "add"
    sparse(name, build, A, floats(6), SHAPE, B, floats(5), SHAPE, gradients=gradients)
    sparse(name + " of nothing", build, NONE, ints(0), SHAPE, B, ints(5), SHAPE)
    sparse(name + " unordered", build, SHUFFLED, ints(6), SHAPE, B, ints(5), SHAPE)
    sparse(name + " mismatch", build, A, ints(6), SHAPE, B, ints(5), i64([4, 6]))
sparse(
    "add with a threshold",
    lambda tf, x, *y: tf.sparse_add(x, tf.SparseTensor(*y), 0.5),
    *(A, f32([0.1, 1, 2, 3, 4, 5]), SHAPE, B, f32([0.2, -0.9, 1, 2, 3]), SHAPE),
    gradients=1,
)

for name in "reduce_sum", "reduce_max", "reduce_sum_sparse", "reduce_max_sparse":

    def build(tf, x, name=name):
        reduce = getattr(tf.sparse, name)
        return [reduce(x), reduce(x, 0), reduce(x, -1, True), reduce(x, [0, 1], keep_dims=True)]

    usual(name, build, gradients=name == "reduce_sum")
    sparse(name + " unordered", build, SHUFFLED, ints(6), SHAPE)
    sparse(name + " bad axis", lambda tf, x, n=name: getattr(tf.sparse, n)(x, 2), *USUAL[""])
usual("softmax", lambda tf, x: tf.sparse_softmax(x), gradients=1)
sparse("softmax of a vector", lambda tf, x: tf.sparse_softmax(x), A[:2, 1:], floats(2), SHAPE[1:])


def reorder(tf, x):
    return tf.sparse_reorder(x)


usual("reorder", reorder, gradients=1)
sparse("reorder shuffled", reorder, SHUFFLED, floats(6), SHAPE, gradients=1)
sparse("reorder strings", reorder, SHUFFLED, WORDS, SHAPE)
usual("transpose", lambda tf, x: tf.sparse_transpose(x), gradients=1, names=False)
sparse(
    "transpose by",
    lambda tf, x: tf.sparse.transpose(x, [1, 2, 0]),
    *USUAL[" of a cube"],
    names=False,
)
usual("reshape", lambda tf, x: [tf.sparse_reshape(x, s) for s in ([-1], [2, -1, 2])], gradients=1)
for label, shape in {"too few": [3, 5], "uneven": [3, -1], "two gaps": [-1, -1]}.items():
    sparse("reshape " + label, lambda tf, x, s: tf.sparse_reshape(x, s), *USUAL[""], i32(shape))
sparse(
    "expand_dims",
    lambda tf, x: [
        tf.sparse.expand_dims(tf.SparseTensor(x.indices, x.values, [4, 5]), axis)
        for axis in (None, 0, 1, -2)
    ],
    *USUAL[""],
    names=False,
)
usual("reset_shape", lambda tf, x: tf.sparse_reset_shape(x), names=False)
for label, shape in {"larger": [5, 5], "smaller": [4, 4]}.items():
    parts = (*USUAL[""], i32(shape))
    sparse(
        "reset_shape " + label, lambda tf, x, s: tf.sparse_reset_shape(x, s), *parts, names=False
    )
sparse(
    "merge",
    lambda tf, x, y: tf.sparse_merge(x, tf.SparseTensor(x.indices, y, x.dense_shape), 7),
    *(A, i32([6, 1, 3, 4, 0, 2]), SHAPE, floats(6)),
    gradients=1,
    names=False,
)


def fill(tf, x, default):
    return tf.sparse_fill_empty_rows(x, default)


sparse("fill_empty_rows", fill, A, floats(6), i64([6, 5]), floats(), gradients=1)
sparse("fill_empty_rows shuffled", fill, SHUFFLED, WORDS, SHAPE, strings(b"-"))
sparse("fill_empty_rows of nothing", fill, NONE, floats(0), SHAPE, floats(), gradients=1)
sparse("fill_empty_rows stray", fill, STRAY, ints(6), SHAPE, ints())

sparse(
    "retain",
    lambda tf, x, keep: tf.sparse_retain(x, keep),
    *(*USUAL[""], np.arange(6) % 3 > 0),
    gradients=1,
    names=False,
)
for label, box in {
    "inside": ([1, 1], [2, 3]),
    "overhanging": ([2, 0], [9, 9]),
    "outside": ([4, 0], [1, 1]),
    "wrong rank": ([0], [1]),
}.items():
    parts = (*USUAL[""], *map(i64, box))
    sparse("slice " + label, lambda tf, *x: tf.sparse_slice(*x), *parts, gradients=1)
for axis, count in (0, 2), (1, 3), (1, 6):

    def build(tf, x, axis=axis, count=count):
        return tf.sparse_split(sp_input=x, num_split=count, axis=axis)

    sparse(f"split {axis} in {count}", build, *USUAL[""])
for label, axis, shape, expand in [
    ("rows", 0, [6, 5], False),
    ("columns", -1, [4, 7], False),
    ("expanding", 1, [6, 7], True),
    ("mismatch", 1, [6, 7], False),
]:

    def build(tf, x, *y, axis=axis, expand=expand):
        return tf.sparse_concat(axis, [x, tf.SparseTensor(*y), x], expand_nonconcat_dim=expand)

    sparse("concat " + label, build, *USUAL[""], B, floats(5), i64(shape), gradients=1)
case(
    "mask",
    lambda tf, x: tf.sparse_mask(tf.IndexedSlices(x, tf.constant([7, 2, 5])), [2, 9]),
    floats(3, 2),
    names=False,
)


def crosses(tf, x, words, numbers):
    inputs = [words, x, numbers]
    hashed = [tf.sparse.cross_hashed(inputs), tf.sparse.cross_hashed(inputs, 1000, 12345)]
    return [tf.sparse.cross(inputs), hashed, tf.sparse.cross([x, x])]


sparse("cross", crosses, A, WORDS, SHAPE, strings([[b"p", b"q"]] * 4), ints(4, 2))


def set_operations(tf, a, b):
    sets = tf.sets
    return [sets.union(a, b), sets.intersection(a, b), sets.difference(a, b, False)]


case("sets", set_operations, ints(2, 3, 6, low=-3, high=4), ints(2, 3, 4, low=-3, high=4))
case("sets of nothing", set_operations, ints(2, 0), ints(2, 0))
case("sets of extremes", set_operations, i64([[2**63 - 1, -(2**63), 0]]), i64([[5, -(2**63)]]))
case("sets of strings", set_operations, WORDS.reshape(2, 3), strings([[b"a"], [b"z"]]))
case("sets mismatch", set_operations, ints(2, 3), ints(3, 3))
sparse(
    "sets dense with sparse",
    lambda tf, b, a: set_operations(tf, a, b),
    A,
    ints(6),
    SHAPE,
    ints(4, 9),
)
sparse(
    "sets sparse",
    lambda tf, a, *b: [set_operations(tf, a, tf.SparseTensor(*b)), tf.sets.size(a)],
    *(A, i32([1, 1, 3, 2, 3, 0]), SHAPE, B, ints(5, low=0, high=4), SHAPE),
)
sparse("sets unordered", lambda tf, a: tf.sets.size(a), SHUFFLED, ints(6), SHAPE)


@program
def placeholders(tf):
    holders = [tf.sparse_placeholder(tf.float32, shape, "x") for shape in (None, [None, 5], [4, 5])]
    seen = [[str(part.shape), part.name] for x in holders for part in (x.indices, x.dense_shape)]
    value = tf.SparseTensorValue(A, np.arange(6), SHAPE)
    with tf.Session() as session:
        fetched = session.run(holders[0], {holders[0]: value})
        dense = tf.sparse.to_dense(holders[1]).eval({holders[1]: tuple(value)})
        kind = type(holders[0].eval({holders[0]: value})).__name__
    return [seen, [str(x.shape) for x in holders], list(fetched), dense, kind]


@program
def static_shapes(tf):
    x = tf.SparseTensor(A, f32(range(6)), [4, 5])
    results = [
        tf.sparse_add(x, x),
        tf.sparse_concat(1, [x, x]),
        tf.sparse_reorder(x),
        tf.sparse_reshape(x, [-1, 2]),
        tf.sparse_reset_shape(x, [6, 6]),
        tf.sparse_tensor_dense_matmul(x, tf.ones([5, 2])),
        tf.sparse_tensor_to_dense(x),
        tf.sparse_transpose(x, [1, 0]),
        tf.convert_to_tensor_or_sparse_tensor(tf.SparseTensorValue(A, f32(range(6)), SHAPE)),
    ]
    errors = [
        raised(lambda: tf.sparse_reshape(x, [3, 3])),
        raised(lambda: tf.sparse_reset_shape(x, [3, 9])),
        raised(lambda: tf.sparse_split(x, 2, 0)),
        raised(lambda: tf.convert_to_tensor(x)),
        raised(lambda: tf.convert_to_tensor_or_sparse_tensor(x, tf.int32)),
    ]
    return [[str(y.shape) for y in results], errors, str(x)]


fails("too few values", lambda tf: tf.SparseTensor(A, [1, 2], SHAPE))
fails("flat indices", lambda tf: tf.SparseTensor([0, 1], [1, 2], [4]))
fails("a dense argument", lambda tf: tf.sparse_reorder(tf.ones([2])))
fails("adding two dense tensors", lambda tf: tf.sparse_add(tf.ones([2]), tf.ones([2])))
