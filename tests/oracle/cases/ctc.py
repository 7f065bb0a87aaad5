"""Connectionist temporal classification."""

import numpy as np

from tests.oracle.cases.windows import nn
from tests.oracle.harness import case, fails, floats, i32

LOGITS, LENGTHS = floats(12, 3, 5, low=-4, high=4), i32([12, 7, 3])
ROWS = [[0, 1, 1, 3, 2], [2, 2, 2], [3]]


def sparse(tf, rows):
    indices = [(item, at) for item, row in enumerate(rows) for at in range(len(row))]
    return tf.SparseTensor(
        indices, i32([label for row in rows for label in row]), [len(rows), max(map(len, rows))]
    )


def loss(rows, *options):
    return lambda tf, logits, lengths: tf.nn.ctc_loss(sparse(tf, rows), logits, lengths, *options)


for collapse in False, True:
    for merge in False, True:
        case(
            f"loss {collapse} {merge}",
            loss(ROWS, collapse, merge),
            LOGITS,
            LENGTHS,
            gradients=1,
            tolerance=5,
        )
case(
    "loss batch first",
    loss(ROWS, False, True, False, False),
    floats(3, 12, 5),
    LENGTHS,
    gradients=2,
    tolerance=5,
)
case("loss of sure logits", loss(ROWS), floats(12, 3, 5, low=-30, high=30), LENGTHS)
case("loss with no path", loss(ROWS), LOGITS, i32([12, 4, 3]), gradients=1, tolerance=5)
case("loss of no steps", loss(ROWS), LOGITS, i32([12, 0, 3]), gradients=1, tolerance=5)
case("loss of long labels", loss(ROWS), LOGITS, i32([4, 7, 3]))
case(
    "loss skips long labels",
    loss(ROWS, False, True, True),
    LOGITS,
    i32([4, 7, 3]),
    gradients=1,
    tolerance=5,
)
case("loss ends at a blank", loss([[1, 4], [2, 9, 4], [0]]), LOGITS, LENGTHS)
case("loss of a label after a blank", loss([[4, 1], [2], [0]]), LOGITS, LENGTHS)
case("loss of a negative label", loss([[-1], [2], [0]]), LOGITS, LENGTHS)
case("loss of too many rows", loss([[1], [2], [0], [1]]), LOGITS, LENGTHS)
case("loss past the end", loss(ROWS), LOGITS, i32([13, 7, 3]))
case("loss of too few lengths", loss(ROWS), LOGITS, i32([12, 7]))
case("loss of rank 2", loss(ROWS), floats(12, 5), LENGTHS)
case(
    "loss out of order",
    lambda tf, *given: tf.nn.ctc_loss(
        tf.SparseTensor([(1, 0), (0, 0), (2, 0)], [1] * 3, [3, 1]), *given
    ),
    LOGITS,
    LENGTHS,
)
fails("loss of dense labels", lambda tf: tf.nn.ctc_loss([[1]], tf.ones([2, 1, 3]), [2]))

PADDED, COUNTS = i32([[1, 4, 4, 3], [3, 1, 0, 0], [0, 0, 0, 0]]), i32([4, 2, 0])
case("v2 padded in time", nn("ctc_loss_v2"), PADDED, LOGITS, COUNTS, LENGTHS, names=False)
for blank in None, 2:
    case(
        f"v2 padded {blank}",
        nn("ctc_loss_v2", blank_index=blank),
        PADDED,
        LOGITS,
        COUNTS,
        i32([12] * 3),  # past an item's end, TensorFlow's gradient is wrongly not zero
        gradients=1,
        names=False,
        tolerance=10,
    )
case(
    "v2 sparse",
    lambda tf, x, n: tf.nn.ctc_loss_v2(sparse(tf, [[0, 4], [2], [4]]), x, None, n, blank_index=-2),
    LOGITS,
    LENGTHS,
    gradients=1,
    names=False,
    tolerance=5,
)
case(
    "collapse_repeated",
    nn("collapse_repeated"),
    i32([[1, 1, 3, 3, 1], [2, 0, 0, 4, 4]]),
    i32([5, 3]),
    names=False,
)
case("unique labels", nn("ctc_unique_labels"), i32([[3, 4, 4, 3], [2, 1, 0, 1]]), names=False)

for merge in False, True:
    case(f"greedy {merge}", nn("ctc_greedy_decoder", merge), LOGITS, i32([12, 0, 9]))
    case(f"beam {merge}", nn("ctc_beam_search_decoder", 20, 3, merge), LOGITS, LENGTHS)
for width in 1, 2, 5:
    case(
        f"beam of {width}",
        nn("ctc_beam_search_decoder_v2", width),
        floats(25, 12, 4),
        np.arange(3, 27, 2, dtype="int32"),
    )
case("beam of no steps", nn("ctc_beam_search_decoder"), LOGITS, i32([0, 0, 0]))
case("beam too narrow", nn("ctc_beam_search_decoder", 2, 3), LOGITS, LENGTHS)
case("greedy past the end", nn("ctc_greedy_decoder"), LOGITS, i32([13, 7, 3]))
