"""Activations, cross-entropies, convolution and pooling."""

import numpy as np

from tests.oracle.harness import INF, SPECIAL, case, f32, fails, floats, i32, ints

case("relu", lambda tf, x: tf.nn.relu(x), floats(5, 7), gradients=2)
case("relu special", lambda tf, x: tf.nn.relu(x), SPECIAL, oracle=2)
case("bias_add", lambda tf, x, b: tf.nn.bias_add(x, b), floats(2, 3, 5), floats(5), gradients=2)
case(
    "bias_add NCHW",
    lambda tf, x, b: tf.nn.bias_add(x, b, "NCHW"),
    floats(2, 3, 4, 5),
    floats(3),
    gradients=1,
)
case("bias_add mismatch", lambda tf, x, b: tf.nn.bias_add(x, b), floats(2, 3), floats(1))
case(
    "xw_plus_b",
    lambda tf, x, w, b: tf.nn.xw_plus_b(x, w, b),
    floats(2, 3),
    floats(3, 4),
    floats(4),
    gradients=1,
)
case("l2_loss", lambda tf, x: tf.nn.l2_loss(x), floats(4, 5), gradients=1)
for name in "softmax", "log_softmax":
    case(name, lambda tf, x, n=name: getattr(tf.nn, n)(x), floats(4, 10), gradients=2)
    case(
        name + " axis",
        lambda tf, x, n=name: getattr(tf.nn, n)(x, 1),
        floats(2, 3, 4),
        gradients=1,
        names=False,
    )
    case(
        name + " extremes",
        lambda tf, x, n=name: getattr(tf.nn, n)(x),
        f32([[1e4, 0, -INF], [-1e4, -1e4, -1e4]]),
    )
case("dropout", lambda tf, x: tf.nn.dropout(x, 0.6, seed=3), floats(5, 9))
case(
    "dropout fed",
    lambda tf, x, p: tf.nn.dropout(x, p, [5, 1], seed=3),
    floats(5, 9),
    f32(0.5),
    names=False,
)
case("dropout of nothing", lambda tf, x: tf.nn.dropout(x, rate=0), floats(3))
fails("dropout keeps nothing", lambda tf: tf.nn.dropout([1.0], 0))


def dense(tf, z, y):
    return tf.nn.softmax_cross_entropy_with_logits(labels=y, logits=z)


def sparse(tf, z, y):
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=z)


case("dense", dense, floats(6, 10), floats(6, 10, low=0, high=0.2), gradients=2, names=False)
case(
    "dense 3-D", dense, floats(2, 3, 4), floats(2, 3, 4, low=0, high=0.5), gradients=1, names=False
)
case("dense mismatch", dense, floats(6, 10), floats(6, 9), names=False)
case(
    "dense v2 axis",
    lambda tf, z, y: tf.nn.softmax_cross_entropy_with_logits_v2(y, z, 1),
    floats(2, 3, 4),
    floats(2, 3, 4, low=0, high=0.5),
    gradients=1,
    names=False,
)
fails("dense unnamed", lambda tf: tf.nn.softmax_cross_entropy_with_logits([[1.0]], [[1.0]]))
case("sparse", sparse, floats(6, 10), ints(6, low=0, high=10, dtype="int64"), gradients=1)
case("sparse 3-D", sparse, floats(2, 3, 4), ints(2, 3, low=0, high=4), gradients=1, names=False)
case("sparse 3-D mismatch", sparse, floats(2, 3, 4), ints(3, 2, low=0, high=4), names=False)
case("sparse large logits", sparse, f32([[1e4, -1e4, -INF]]), i32([1]))
case("sparse label too high", sparse, floats(2, 3), i32([0, 3]))
case("sparse label negative", sparse, floats(2, 3), i32([-1, 0]))
case("sparse one-hot labels", sparse, floats(2, 3), ints(2, 3))
case("sparse float labels", sparse, floats(2, 3), floats(2))
case("sparse too few labels", sparse, floats(3, 3), i32([0, 1]))
case(
    "sigmoid cross-entropy",
    lambda tf, z, y: tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=z),
    f32([-200, -1, 0, 0.5, 200]),
    floats(5, low=0, high=1),
    gradients=1,
)


def conv(*arguments, **options):
    return lambda tf, x, w: tf.nn.conv2d(x, w, *arguments, **options)


for padding in "SAME", "VALID":
    for strides in 1, 2, [1, 3, 2, 1]:
        label = f"conv2d {padding} {strides}"
        case(label, conv(strides, padding), floats(2, 9, 8, 3), floats(3, 2, 3, 5), gradients=2)
    case(
        "conv2d dilated " + padding,
        conv(1, padding, dilations=[1, 2, 3, 1]),
        floats(1, 9, 10, 2),
        floats(3, 3, 2, 17),
        oracle=2,
    )
case(
    "conv2d strided and dilated",
    conv(2, "SAME", dilations=3),
    floats(1, 9, 8, 2),
    floats(3, 2, 2, 3),
    oracle=2,
)
case(
    "conv2d explicit",
    conv(2, [[0, 0], [2, 0], [1, 3], [0, 0]]),
    floats(1, 5, 6, 2),
    floats(3, 3, 2, 4),
    gradients=1,
)
case("conv2d 1x1 skipping", conv(3, "SAME"), floats(2, 7, 7, 4), floats(1, 1, 4, 2), gradients=1)
case(
    "conv2d wider than the image",
    conv(1, "SAME"),
    floats(1, 2, 3, 1),
    floats(5, 5, 1, 2),
    gradients=1,
)
case(
    "conv2d float64",
    conv(1, "SAME"),
    floats(1, 4, 4, 2, dtype="float64"),
    floats(3, 3, 2, 2, dtype="float64"),
    gradients=1,
)
case("conv2d groups", conv(1, "SAME"), floats(1, 4, 4, 6), floats(2, 2, 2, 9), oracle=2)
case("conv2d no images", conv(1, "SAME"), floats(0, 4, 4, 2), floats(3, 3, 2, 2), gradients=1)
case("conv2d wrong channels", conv(1, "SAME"), floats(1, 4, 4, 3), floats(3, 3, 2, 2))
case("conv2d wrong rank", conv(1, "SAME"), floats(4, 4, 3), floats(3, 3, 3, 2))
case("conv2d too small", conv(1, "VALID"), floats(1, 2, 2, 1), floats(5, 5, 1, 1))
case("conv2d wrong padding", conv(1, "same"), floats(1, 4, 4, 1), floats(3, 3, 1, 1))
case(
    "conv2d strides over the batch",
    conv([2, 1, 1, 1], "SAME"),
    floats(2, 4, 4, 1),
    floats(3, 3, 1, 1),
)

for name in "max_pool", "avg_pool":
    for size, strides, padding in (
        (2, 2, "VALID"),
        (3, 2, "SAME"),
        ([1, 2, 3, 1], 1, "SAME"),
        (1, 3, "VALID"),
    ):

        def build(tf, x, name=name, options=(size, strides, padding)):
            return getattr(tf.nn, name)(x, *options)

        case(
            f"{name} {size} {strides} {padding}",
            build,
            floats(2, 7, 6, 11),
            gradients=2,
        )
    case(name + " wrong rank", build, floats(7, 6, 11))
case(
    "max_pool ties",
    lambda tf, x: tf.nn.max_pool(x, 3, 1, "SAME"),
    np.zeros((1, 4, 4, 2), "float32"),
    gradients=1,
)
case("max_pool int32", lambda tf, x: tf.nn.max_pool(x, 2, 2, "SAME"), ints(1, 3, 3, 2))


# Few taps, no padding and many channels make a pool a fused loop. Whole numbers make ties.
for _size, _stride, _side in (2, 2, 4), (2, 2, 5), (2, 3, 5):
    case(
        f"small pools {_size} {_stride} {_side}",
        lambda tf, x, size=_size, stride=_stride: [
            pool(x - tf.stop_gradient(x) + tf.stop_gradient(tf.round(x)), size, stride, "VALID")
            for pool in (tf.nn.max_pool, tf.nn.avg_pool)
        ],
        floats(2, _side, 4, 17),
        gradients=1,
    )
