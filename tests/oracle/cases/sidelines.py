"""slim's networks, contrib's distributions, k-means, and what programs import from deep paths."""

import importlib
import zlib

import numpy as np

from tests.oracle.harness import case, f32, floats, i32, program


def deep(tf, path):
    return importlib.import_module(tf.__name__.partition("_")[0] + "." + path)


def digest(items):
    return zlib.crc32(repr(items).encode())


def network(module, name, side, scope, **options):
    """The variables, end points and ops that hold a network's meaning, without running it."""

    def structure(tf):
        nets = deep(tf, "contrib.slim.python.slim.nets." + module)
        images = tf.placeholder(tf.float32, [1, side, side, 3])
        with tf.contrib.slim.arg_scope(getattr(nets, scope)()):
            out, ends = getattr(nets, name)(images, **options)
        windows = [
            [op.name, op.get_attr("strides"), op.get_attr("padding")]
            for op in tf.get_default_graph().get_operations()
            if op.type in ("Conv2D", "MaxPool", "AvgPool") and "output_stride" not in options
        ]
        return [
            out.name,
            out.shape.as_list(),
            digest([(v.name, v.shape.as_list()) for v in tf.global_variables()]),
            digest([(key, x.shape.as_list()) for key, x in ends.items()]),
            digest(windows),
            [len(tf.get_collection(key)) for key in ("regularization_losses", "update_ops")],
        ]

    structure.__name__ = name
    program(structure)


network("vgg", "vgg_16", 224, "vgg_arg_scope")
network("alexnet", "alexnet_v2", 224, "alexnet_v2_arg_scope", num_classes=5)
network("overfeat", "overfeat", 231, "overfeat_arg_scope", spatial_squeeze=False)
network("resnet_v1", "resnet_v1_50", 65, "resnet_arg_scope", num_classes=5, is_training=False)
network("resnet_v2", "resnet_v2_50", 65, "resnet_arg_scope", output_stride=8, is_training=False)
network("inception_v1", "inception_v1", 224, "inception_v1_arg_scope", is_training=False)
network("inception_v2", "inception_v2", 112, "inception_v2_arg_scope", depth_multiplier=0.5)
network("inception_v3", "inception_v3", 299, "inception_v3_arg_scope", is_training=False)


def patterned(shape, dtype=None, partition_info=None):
    return np.sin(np.arange(np.prod(shape), dtype="float32")).reshape(shape) / 2


def run(tf, fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


@program
def cudnn_compatible_cells(tf):
    found = []
    for kind in "CudnnCompatibleGRUCell", "CudnnCompatibleLSTMCell":
        with tf.variable_scope(kind, initializer=patterned):
            cell = getattr(tf.contrib.cudnn_rnn, kind)(3)
            found.append(
                tf.nn.dynamic_rnn(cell, tf.constant(patterned([2, 3, 4])), dtype="float32")[0]
            )
    return run(tf, found), [v.name for v in tf.global_variables()]


def fixed(name, build):
    def values(tf):
        return run(tf, build(tf, tf.contrib.distributions))

    values.__name__ = name
    program(values, tolerance=10)


LOC, SCALE = patterned([2, 3]), 1 + patterned([3])
LOWER = patterned([2, 3, 3]) + 2 * np.eye(3, dtype="float32")
POINTS = patterned([4, 2, 3])[::-1]
SHARES = f32([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]])


def summary(tf, made, x, *statistics):
    shapes = made.batch_shape_tensor(), made.event_shape_tensor(), tf.shape(made.sample([5, 1]))
    return [made.log_prob(x), shapes] + [getattr(made, each)() for each in statistics]


def normals(tf, d):
    covariance = LOWER @ LOWER.transpose(0, 2, 1)
    kinds = [
        d.MultivariateNormalDiag(LOC, SCALE),
        d.MultivariateNormalDiag(-LOC, scale_identity_multiplier=2.0),
        d.MultivariateNormalTriL(LOC[::-1], LOWER),
        d.MultivariateNormalFullCovariance(LOC, covariance),
    ]
    found = [summary(tf, each, POINTS, "entropy", "mean") for each in kinds]
    found.append([d.MultivariateNormalDiag(LOC, 1 + LOC).stddev(), kinds[2].stddev()])
    pairs = (0, 1), (2, 3)
    return found, kinds[3].covariance(), [d.kl_divergence(kinds[a], kinds[b]) for a, b in pairs]


def choices(tf, d):
    hard = d.OneHotCategorical(LOC)
    return [
        summary(tf, hard, i32([0, 1, 0]), "entropy", "mode"),
        d.kl_divergence(hard, d.OneHotCategorical(probs=SHARES)),
        summary(tf, d.RelaxedOneHotCategorical(0.5, LOC), SHARES),
        summary(tf, d.ExpRelaxedOneHotCategorical(0.5, probs=SHARES), np.log(SHARES)),
        summary(tf, d.RelaxedBernoulli(0.5, LOC), SHARES),
        d.RelaxedOneHotCategorical(0.5, LOC).sample(2, seed=1),
    ]


def compounds(tf, d):
    joint, chooser = d.Independent(d.Normal(LOC, SCALE), 1), d.Categorical(probs=SHARES)
    listed = [d.MultivariateNormalDiag(LOC * k, SCALE) for k in (1, 2, -1)]
    return [
        summary(tf, joint, POINTS, "entropy", "mean"),
        d.kl_divergence(joint, d.Independent(d.Normal(-LOC, 2.0), 1)),
        summary(tf, d.Mixture(chooser, listed), POINTS, "mean"),
        summary(tf, d.MixtureSameFamily(chooser, d.Normal(LOC, SCALE)), POINTS[..., 0], "variance"),
    ]


for build in normals, choices, compounds:
    fixed(build.__name__, build)


@program(tolerance=10)
def k_means(tf):
    rows, found = np.random.RandomState(0).normal(size=[20, 3]).astype("float32"), []
    for metric in "squared_euclidean", "cosine":
        with tf.Graph().as_default(), tf.Session() as session:
            model = tf.contrib.factorization.KMeans(tf.constant(rows), 3, rows[:3], metric)
            distances, nearest, scores, is_chosen, start, step = model.training_graph()
            session.run(tf.global_variables_initializer())
            found.append(session.run(is_chosen))
            for op in start, step, step, start:
                session.run(op)
            found.append(session.run([distances, nearest, scores, is_chosen]))
    return found


@program
def switch_and_merge(tf):
    flow, pick = deep(tf, "python.ops.control_flow_ops"), tf.placeholder(tf.int32, [])
    x = tf.constant([1.0, 2.0])
    for _ in range(2):
        x, at = flow.merge([flow.switch(x, tf.equal(pick, k))[1] * (k + 2) for k in range(3)])
    return [run(tf, [x, at], {pick: k}) for k in range(3)]


def gradient_ops(tf, x, dy):
    made = deep(tf, "python.ops.gen_nn_ops")
    y = tf.nn.max_pool(x, 2, 2, "VALID")
    window = [y.op.get_attr(name) for name in ("ksize", "strides", "padding")]
    return made.relu_grad(dy, y), made.max_pool_grad(x, y, dy, *window)


case("gradient_ops", gradient_ops, floats(1, 4, 4, 2), floats(1, 2, 2, 2), names=False)


def wide_windows(name, x, w, stride, padding, dilation=1):
    """Convolutions whose input gradients are spread from one product."""

    def build(tf, x, w):
        return tf.nn.convolution(x, w, padding, stride, dilation)

    case(name, build, floats(*x), floats(*w), gradients=1, names=False, tolerance=10)


wide_windows("window_of_whole_rows", [2, 6, 9, 1], [3, 9, 1, 8], 1, "VALID")
wide_windows("window_on_one_channel", [2, 7, 6, 1], [4, 5, 1, 32], 2, "SAME")
wide_windows("window_that_leaves_a_margin", [1, 10, 2], [7, 2, 32], 2, "VALID")


def sparse_dropout(tf, dense):
    values = tf.constant([1, -2, 3, np.nan])
    matrix = tf.SparseTensor([[0, 0], [0, 2], [1, 1], [2, 2]], values, [3, 3])
    return tf.sparse.sparse_dense_matmul(tf.sparse.retain(matrix, values > 0) * 2.0, dense)


case("sparse_dropout", sparse_dropout, floats(3, 2), gradients=1)


@program
def seeds_after_sparse_dropout(tf):
    tf.set_random_seed(1)
    sparse_dropout(tf, tf.ones([3, 2]))
    return run(tf, tf.random_uniform([2]))
