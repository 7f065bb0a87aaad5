"""The worked examples of the API notes that concern arrays."""

import numpy as np

from tests.oracle.harness import case, floats

CUBE = [[[1, 1, 1], [2, 2, 2]], [[3, 3, 3], [4, 4, 4]], [[5, 5, 5], [6, 6, 6]]]
NESTED = [[[[[1], [2]], [[3], [4]], [[5], [6]]]]]
FLAGS, NUMBERS = np.array([[1, 0, 0], [0, 1, 1]]), np.array([[3, 2, 3], [4, 5, 6]])
TABLE = [[1, 2, 3], [4, 5, 6]]

case("where", lambda tf: [tf.where(tf.equal(FLAGS, n), NUMBERS, 1 - NUMBERS) for n in (1, 0)])
case("where alone", lambda tf: tf.where(tf.constant([[True, False], [False, True]])))
case(
    "unique",
    lambda tf: [
        tf.unique(tf.constant([1, 2, 3, 3, 2, 4])),
        tf.unique([1, 2, 5, 3, 4, 5, 6, 7, 8, 3, 2])[0],
    ],
)
case("setdiff1d", lambda tf: tf.setdiff1d([2, 3, 1, 4, 2, 5], [2, 5, 6, 7, 8, 3, 9]))
case(
    "invert_permutation",
    lambda tf: tf.invert_permutation(tf.Variable([1, 2, 0, 3], dtype=tf.int32)),
)
case("gather", lambda tf, x: tf.gather(x, [[0, 2]]), floats(3, 2))
case(
    "stack",
    lambda tf, a, b: [tf.stack([a, b], axis=1), tf.unstack(tf.constant(TABLE), axis=0)],
    floats(3),
    floats(3),
)
case("like", lambda tf: [tf.zeros_like(TABLE), tf.ones_like(TABLE)])
case(
    "squeeze",
    lambda tf: [
        tf.shape(NESTED),
        tf.squeeze(NESTED, name="squeeze"),
        tf.squeeze(NESTED, [0, 1], name="squeeze"),
    ],
)
case("squeeze some", lambda tf, t: [tf.squeeze(t), tf.squeeze(t, [2, 4])], floats(1, 2, 1, 3, 1, 1))
case("expand_dims", lambda tf: tf.shape(tf.expand_dims(NESTED, 1)))
case(
    "reshape",
    lambda tf: [tf.reshape(tf.range(1, 10), shape) for shape in ([3, 3], [-1, 3], [3, -1], [-1])],
)
case(
    "slice",
    lambda tf: [tf.slice(CUBE, [1, 0, 0], size) for size in ([1, 1, 3], [1, 2, 3], [2, 1, 3])],
)
case("transpose", lambda tf, x: [tf.transpose(x), tf.transpose(x, perm=[1, 0])], floats(4, 4))
