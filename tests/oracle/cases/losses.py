"""tf.losses."""

from tests.oracle.harness import case, f32, fails, floats, i32, ints, program, raised


def loss(function, **options):
    return lambda tf, z, y, *w: getattr(tf.losses, function)(
        z, y, **dict(zip(["weights"], w)), **options
    )


CHANCES, COLUMN = floats(3, 4, low=0.1, high=0.9), f32([[2], [0], [0.5]])
for name, options in {
    "absolute_difference": {},
    "mean_squared_error": {},
    "huber_loss": {"delta": 0.2},
    "log_loss": {},
    "hinge_loss": {},
    "cosine_distance": {"axis": 1},
    "sigmoid_cross_entropy": {"label_smoothing": 0.1},
}.items():
    case(name, loss(name, **options), CHANCES, CHANCES, COLUMN, gradients=1)
for label, weights in ("plain", ()), ("weighted", [COLUMN]), ("weightless", [f32(0)]):
    case(
        "pairwise " + label,
        loss("mean_pairwise_squared_error"),
        CHANCES,
        CHANCES,
        *weights,
        gradients=1,
        names=False,
    )
for reduction in (
    "none",
    "weighted_sum",
    "weighted_mean",
    "weighted_sum_over_batch_size",
    "weighted_sum_by_nonzero_weights",
    "neither",
):

    def build(tf, x, w, reduction=reduction):
        return [tf.losses.compute_weighted_loss(x, own, reduction=reduction) for own in (w, 0, 3)]

    case(reduction, build, CHANCES, COLUMN, gradients=1)

SQUARED, SOFTMAX = loss("mean_squared_error"), loss("softmax_cross_entropy")
SPARSE = loss("sparse_softmax_cross_entropy")
case("integer labels", SQUARED, ints(3, 4), floats(3, 4, dtype="float64"), gradients=1)
case("no examples", SQUARED, floats(0, 4), floats(0, 4))
case("labels as a column", SQUARED, floats(3, 1), floats(3))
case("weights of lower rank", SQUARED, CHANCES, CHANCES, floats(4))
case("weights of another size", SQUARED, CHANCES, CHANCES, floats(2, 4))
case("weights that would widen", SQUARED, floats(1, 4), floats(1, 4), floats(2, 4))
case("softmax", SOFTMAX, CHANCES, floats(3, 4), f32([1, 0, 2]), gradients=2)
case(
    "softmax smoothed",
    loss("softmax_cross_entropy", label_smoothing=0.2),
    ints(2, 3, 4, low=0, high=2),
    floats(2, 3, 4),
    gradients=1,
)
case("softmax float64", SOFTMAX, CHANCES, floats(3, 4, dtype="float64"), names=False, tolerance=1e6)
case("softmax of class numbers", SOFTMAX, i32([0, 1, 2]), floats(3, 4))
case("sparse", SPARSE, i32([0, 3, 2]), floats(3, 4), gradients=1)
case("sparse columns", SPARSE, i32([[0], [3], [2]]), floats(3, 4), COLUMN, gradients=1)
case("sparse of one-hot labels", SPARSE, ints(3, 4), floats(3, 4))
fails("no labels", lambda tf: tf.losses.mean_squared_error(None, [1.0]))
fails("no axis", lambda tf: tf.losses.cosine_distance([1.0], [1.0]))
fails("no losses", lambda tf: tf.losses.get_total_loss())


@program
def unknown_ranks(tf):
    z, y, w = tf.placeholder(tf.int32), tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    value, session = tf.losses.sparse_softmax_cross_entropy(z, y, w), tf.Session()

    def run(labels, weights):
        return session.run(value, {z: labels, y: [[1, 2], [5, 3]], w: weights})

    return (
        run([0, 1], 2),
        run([[0], [1]], [1, 3]),
        run([0, 1], [[0], [3]]),
        raised(lambda: run([0, 1], [1, 2, 3])),
    )


@program
def collections(tf):
    nothing = tf.losses.get_regularization_loss()
    with tf.name_scope("head"):
        tf.losses.mean_squared_error([1.0], [3.0])
    tf.losses.absolute_difference([1.0], [9.0], loss_collection=None)
    tf.losses.hinge_loss([1.0], [-2.0], scope="margin", loss_collection="others")
    tf.losses.add_loss(tf.constant(0.5, name="extra"))
    tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, tf.constant(0.25))
    totals = [
        nothing,
        tf.losses.get_regularization_loss(),
        tf.losses.get_total_loss(),
        tf.losses.get_total_loss(False),
        tf.losses.get_total_loss(scope="head"),
    ]
    listed = tf.losses.get_losses() + tf.losses.get_losses(loss_collection="others")
    return (
        [item.name for item in listed + totals],
        tf.Session().run(totals),
        tf.losses.Reduction.all(),
    )
