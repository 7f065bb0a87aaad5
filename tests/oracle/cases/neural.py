"""Activations, normalization, embeddings and sampled losses."""

import numpy as np

from tests.oracle.cases.windows import nn
from tests.oracle.harness import SPECIAL, case, f32, fails, floats, i32, ints, program

for name in "relu6", "leaky_relu", "elu", "selu", "crelu", "softplus":
    # 1.15 has the wrong second derivative of selu.
    case(name, nn(name), floats(4, 9, low=-7, high=8), gradients=2, oracle=1 + (name == "selu"))
for name in "relu6", "leaky_relu", "elu", "selu":
    case(name + " special", nn(name), SPECIAL, oracle=2)
    case(name + " at the corners", nn(name), f32([0, 6]), gradients=1)
case("leaky_relu of integers", nn("leaky_relu", 0.5), ints(5))
case("leaky_relu rising", nn("leaky_relu", -0.5), floats(9), gradients=1)
case("swish", nn("swish"), floats(9), gradients=1, names=False)
case("relu_layer", nn("relu_layer"), floats(2, 3), floats(3, 4), floats(4), gradients=1)
case(
    "weighted cross-entropy",
    nn("weighted_cross_entropy_with_logits"),
    floats(2, 3, low=0, high=1),
    f32([[-200, -1, 200], [0.5, 3, -4]]),
    floats(3, low=0),
    gradients=2,
)
case(
    "weighted cross-entropy mismatch",
    nn("weighted_cross_entropy_with_logits", 2),
    floats(3),
    floats(3, 1),
)
case("log_poisson_loss", nn("log_poisson_loss"), floats(5, low=0, high=9), floats(5), gradients=1)
case("log_poisson_loss in full", nn("log_poisson_loss", True), f32([0, 0.5, 1, 2, 7]), floats(5))
case(
    "compute_average_loss",
    nn("compute_average_loss"),
    floats(4, 3),
    floats(4),
    gradients=1,
    names=False,
)
case(
    "compute_average_loss of a share", nn("compute_average_loss", None, 16), floats(4), names=False
)
case("scale_regularization_loss", nn("scale_regularization_loss"), floats(4), names=False)

IMAGES = floats(3, 4, 5, 6)
case("moments", nn("moments", [0, 1, 2]), IMAGES, gradients=2)
case("moments kept", nn("moments", -1, keep_dims=True), floats(3, 7), gradients=1)
case(
    "moments float16",
    nn("moments", [0]),
    floats(90, 2, low=100, high=200, dtype="float16"),
    names=False,
)
case("moments wrong axis", nn("moments", [2]), floats(3, 7))
case(
    "weighted_moments",
    lambda tf, x, w: tf.nn.weighted_moments(x, [0, 2], w),
    floats(2, 3, 4),
    floats(4, low=1),
    gradients=1,
)
for shift in None, 0.5:

    def build(tf, x, shift=shift):
        found = tf.nn.sufficient_statistics(x, [0, 2], shift)
        return found[:3], tf.nn.normalize_moments(*found)

    case(f"sufficient_statistics {shift}", build, floats(2, 3, 4), gradients=1)
case(
    "batch_normalization",
    nn("batch_normalization", 1e-3),
    floats(4, 3),
    floats(3),
    floats(3, low=0.5),
    floats(3),
    floats(3),
    gradients=2,
)
case(
    "batch_normalization bare",
    nn("batch_normalization", None, None, 0.1),
    floats(4, 3),
    floats(3),
    floats(3, low=0),
    gradients=1,
)
case(
    "global normalization",
    nn("batch_norm_with_global_normalization", 1e-3, False),
    IMAGES,
    floats(6),
    floats(6, low=0.5),
    floats(6),
    floats(6),
)


def inferring(tf, *tensors, **options):
    return tf.nn.fused_batch_norm(*tensors, is_training=False, **options)[0]


case("fused", nn("fused_batch_norm"), IMAGES, floats(6), floats(6), gradients=2, tolerance=5)
case(
    "fused inference",
    inferring,
    IMAGES,
    floats(6),
    floats(6),
    floats(6),
    floats(6, low=0.5),
    gradients=2,
)
case(
    "fused NCHW",
    nn("fused_batch_norm", data_format="NCHW"),
    IMAGES,
    floats(4),
    floats(4),
    gradients=2,
    oracle=2,
    tolerance=5,
)
case(
    "fused float16",
    nn("fused_batch_norm"),
    floats(2, 3, 3, 2, dtype="float16"),
    floats(2),
    floats(2),
    gradients=1,
)
case(
    "fused of one pixel",
    nn("fused_batch_norm", epsilon=0),
    floats(1, 1, 1, 2),
    floats(2),
    floats(2),
)
case(
    "fused far from zero",
    lambda tf, *x: tf.nn.fused_batch_norm(*x)[1:],
    floats(4, 3, 3, 2, low=999, high=1001),
    floats(2),
    floats(2),
)
fails("fused wrong channels", lambda tf: tf.nn.fused_batch_norm(tf.ones([2] * 4), [1.0], [1.0]))
case("fused wrong rank", nn("fused_batch_norm"), floats(3, 6), floats(6), floats(6))
case("fused training with a mean", nn("fused_batch_norm"), IMAGES, *[floats(6)] * 4)
fails("fused inference with no mean", lambda tf: inferring(tf, tf.ones([1] * 4), [1.0], [1.0]))
case("lrn", nn("lrn", 2, 2.0, 0.1, 0.75), floats(2, 2, 3, 7), gradients=1)
case("lrn defaults", nn("local_response_normalization"), floats(1, 2, 2, 3), gradients=1)
case("lrn any power", nn("lrn", 1, beta=0.3), floats(1, 2, 2, 20), gradients=1)
case("lrn wrong rank", nn("lrn"), floats(2, 3))

TABLE, IDS = floats(11, 4), ints(2, 5, low=0, high=11)
case("lookup", nn("embedding_lookup"), TABLE, IDS, gradients=2)
case("lookup clipped", nn("embedding_lookup", max_norm=2), floats(11, 2, 2), IDS, gradients=1)
case("lookup out of range", nn("embedding_lookup"), TABLE, i32([3, 11]))
case("lookup at floats", nn("embedding_lookup"), TABLE, f32([3]))
fails("lookup in nothing", lambda tf: tf.nn.embedding_lookup([], [0]))
for strategy in "mod", "div", "neither":
    case(
        "lookup in shards by " + strategy,
        lambda tf, ids, *shards, by=strategy: tf.nn.embedding_lookup(
            list(shards), ids, by, max_norm=2
        ),
        np.arange(11)[::-1].reshape(11, 1),
        floats(4, 3),
        floats(4, 3),
        floats(3, 3),
        gradients=1,
        names=False,
    )


@program
def lookup_has_a_sparse_gradient(tf):
    table = tf.get_variable(
        "table", [7, 2], initializer=tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(2)
    )
    found = tf.gradients(tf.nn.embedding_lookup(table, [6, 0, 1, 6], "div"), list(table))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return [(type(item).__name__, session.run([item.indices, item.values])) for item in found]


def bags(tf, values, indices=((0, 0), (0, 2), (1, 1), (2, 0), (2, 1)), shape=(3, 3)):
    return tf.SparseTensor(indices, values, shape)


def ragged(tf, values):
    return bags(tf, values, [(0, 0, 0), (0, 0, 1), (0, 1, 1), (1, 1, 0), (1, 1, 1)], (2, 2, 2))


for combiner in "sum", "mean", "sqrtn":

    def build(tf, table, ids, weights, combiner=combiner):
        return [
            tf.nn.embedding_lookup_sparse(table, bags(tf, ids), own, combiner=combiner)
            for own in (None, bags(tf, weights))
        ]

    def safely(tf, table, ids, weights, combiner=combiner):
        return [
            tf.nn.safe_embedding_lookup_sparse([table], ragged(tf, ids), own, combiner, default)
            for own, default in ((None, 2), (ragged(tf, weights), None))
        ]

    case(
        "sparse lookup " + combiner,
        build,
        TABLE,
        np.array([3, 1, 3, 0, 9]),
        floats(5, low=0.5),
        gradients=1,
    )
    case(
        "safe lookup " + combiner,
        safely,
        TABLE,
        np.array([3, 1, -1, 0, 9]),
        f32([1, 2, 3, -1, 0.5]),
        gradients=1,
        names=False,
    )
fails(
    "sparse lookup of dense ids",
    lambda tf: tf.nn.embedding_lookup_sparse(tf.ones([2, 2]), [0], None),
)


def sampled(function, num_true, drawn=(2, 0, 5, 2), **options):
    def build(tf, weights, biases, labels, inputs):
        counts = np.linspace(0.2, 0.9, 3 * num_true, dtype="float32").reshape(3, num_true)
        sample = np.array(drawn), counts, f32([0.5, 0.9, 0.1, 0.5])
        return getattr(tf.nn, function)(
            weights, biases, labels, inputs, 4, 11, num_true, sample, **options
        )

    return build


for name in "nce_loss", "sampled_softmax_loss":
    for remove in False, True:
        case(
            f"{name} {remove}",
            sampled(name, 2, remove_accidental_hits=remove),
            TABLE,
            floats(11),
            i32([[0, 7], [2, 5], [9, 9]]),
            floats(3, 4),
            gradients=1,
            names=False,
        )
    case(name + " flat labels", nn(name, 4, 11), TABLE, floats(11), i32([1, 2, 3]), floats(3, 4))
    case(name + " wrong width", nn(name, 4, 11), TABLE, floats(11), i32([[1], [2]]), floats(2, 5))
    case(
        name + " unknown class",
        nn(name, 4, 11),
        TABLE,
        floats(11),
        i32([[1], [11]]),
        floats(2, 4),
        names=False,
    )
case(
    "sampled_softmax_loss seeded",
    nn("sampled_softmax_loss", 5, 11, seed=3),
    TABLE,
    floats(11),
    i32([[1], [0], [8]]),
    floats(3, 4),
    names=False,
)


@program
def skip_gram(tf):
    random = np.random.RandomState(0)
    words, contexts = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int64, [None, 1])
    with tf.name_scope("model"):
        embeddings = tf.Variable(f32(random.uniform(-1, 1, (30, 6))), name="embeddings")
        weights = tf.Variable(f32(random.normal(0, 0.4, (30, 6))))
        biases = tf.Variable(tf.zeros([30]))
    sample = tf.nn.log_uniform_candidate_sampler(contexts, 1, 5, True, 30, seed=7)
    vectors = tf.nn.embedding_lookup(embeddings, words)
    loss = tf.reduce_mean(
        tf.nn.nce_loss(weights, biases, contexts, vectors, 5, 30, sampled_values=sample)
    )
    optimizer = tf.train.GradientDescentOptimizer(0.5)
    pairs = optimizer.compute_gradients(loss)
    step = optimizer.apply_gradients(pairs)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        batches = [
            {words: random.randint(0, 30, 8), contexts: random.randint(0, 30, (8, 1))}
            for _ in range(12)
        ]
        losses = [session.run([loss, step], batch)[0] for batch in batches]
        return losses, [(v.name, type(g).__name__, session.run(v)) for g, v in pairs]


def imported(kind, **attrs):
    """An op from a GraphDef as old as the first Inception's."""

    def build(tf, *tensors):
        graph = tf.GraphDef()
        graph.versions.producer = 8
        names = [f"x{at}" for at in range(len(tensors))]
        for name, tensor in zip(names, tensors):
            graph.node.add(name=name, op="Placeholder").attr[
                "dtype"
            ].type = tensor.dtype.as_datatype_enum
        node = graph.node.add(name="y", op=kind, input=names)
        for name, fields in dict(attrs, T={"type": 1}).items():
            node.attr[name].CopyFrom(tf.AttrValue(**fields))
        return tf.import_graph_def(graph, dict(zip(names, tensors)), ["y:0"])

    return build


case("BiasAddV1", imported("BiasAddV1"), IMAGES, floats(6), gradients=1)
case(
    "MaxPoolV2",
    lambda tf, x: imported("MaxPoolV2", padding={"s": b"SAME"})(
        tf, x, *[tf.constant([1, 2, 3, 1])] * 2
    ),
    IMAGES,
    gradients=1,
)
for scales in False, True:
    build = imported(
        "BatchNormWithGlobalNormalization",
        variance_epsilon={"f": 0.25},
        scale_after_normalization={"b": scales},
    )
    case(
        f"BatchNormWithGlobalNormalization {scales}",
        build,
        IMAGES,
        *[floats(6, low=0.5)] * 4,
        gradients=1,
    )


@program
def arguments_may_be_variables_and_arrays(tf):
    array = np.linspace(-1, 2, 24, dtype="float32").reshape(2, 2, 2, 3)
    x, v = tf.Variable(array), tf.Variable([0.5, 1.0, 2.0])
    table, ids = tf.Variable(array.reshape(8, 3)), tf.Variable([[7], [0]])
    found = [
        [tf.nn.moments(x, axes) for axes in ((1, 2), None)],
        tf.nn.moments(x, tf.constant([0, 1]), keep_dims=True),
        tf.nn.batch_normalization(x, v, v, v, v, 1e-5),
        tf.nn.batch_normalization(x, 0.5, 2.0, 0.0, 1.0, 1e-5),
        tf.nn.fused_batch_norm(x, v, v),
        tf.nn.fused_batch_norm(array, v, v, v, v, is_training=False)[0],
        tf.nn.embedding_lookup(array, 1),
        tf.nn.embedding_lookup(table, ids, max_norm=1.0),
        tf.nn.embedding_lookup(v, [2, 0], max_norm=1.0),
        tf.nn.embedding_lookup(tf.constant(["a", "b"]), [1, 1, 0]),
        tf.nn.embedding_lookup([table, table], 3),
        tf.nn.sampled_softmax_loss(table, tf.zeros([8]), ids, table[:2], 3, 8, seed=1),
        tf.nn.leaky_relu(v, np.float32(0.1)),
        tf.nn.dropout(x, 0.5, x.shape, seed=2),
        tf.nn.dropout(x, tf.placeholder_with_default(1.0, None)),
        tf.nn.weighted_cross_entropy_with_logits(v, v, np.array([1.0, 2.0, 3.0])),
        tf.losses.mean_squared_error(array, x, tf.Variable(2)),
        tf.losses.absolute_difference([True, False, True], v, [True, True, False]),
        tf.losses.sparse_softmax_cross_entropy(np.array([1, 0]), table[:2], np.array([1.0, 0.0])),
        tf.losses.softmax_cross_entropy([[0, 1, 0]], table[:1]),
        tf.losses.compute_weighted_loss(v, v),
    ]
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run(found)


@program(tolerance=10)
def gradient_penalty(tf):
    random = np.random.RandomState(0)
    x = tf.constant(f32(random.randn(3, 4, 4, 2)))
    weights = [
        tf.Variable(f32(random.randn(*shape))) for shape in ([3, 3, 2, 3], [3], [2, 2, 3, 1])
    ]
    y = tf.nn.fused_batch_norm(tf.nn.conv2d(x, weights[0], 1, "SAME"), weights[1], weights[1])[0]
    y = tf.nn.avg_pool(tf.nn.max_pool(tf.nn.leaky_relu(y), 3, 2, "SAME"), 2, 1, "SAME")
    score = tf.nn.elu(tf.nn.depthwise_conv2d(y, weights[2], [1] * 4, "VALID"))
    slopes = tf.sqrt(tf.reduce_sum(tf.square(tf.gradients(score, x)[0]), [1, 2, 3]))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run(tf.gradients(tf.reduce_mean(tf.square(slopes - 1)), weights))


case("fused of no images", nn("fused_batch_norm"), floats(0, 2, 2, 3), floats(3), floats(3))
case("lookup of no ids", nn("embedding_lookup"), TABLE, ints(0, 2), gradients=1)
