"""Convolutions and pools of every rank and kind."""

import numpy as np

from tests.oracle.harness import case, fails, floats, i32, ints, program


def nn(function, *arguments, **options):
    return lambda tf, *tensors: getattr(tf.nn, function)(*tensors, *arguments, **options)


SEQUENCES, IMAGES, VOLUMES = floats(2, 9, 3), floats(2, 7, 8, 3), floats(2, 4, 5, 4, 2)

case("conv1d", nn("conv1d", 2, "SAME"), SEQUENCES, floats(3, 3, 4), gradients=2)
case("conv1d dilated", nn("conv1d", 1, "VALID", dilations=2), SEQUENCES, floats(3, 3, 4))
case("conv1d of images", nn("conv1d", 1, "SAME"), IMAGES, floats(3, 3, 4))
case("conv1d wrong channels", nn("conv1d", 1, "SAME"), SEQUENCES, floats(3, 2, 4))
case("conv3d", nn("conv3d", [1, 2, 1, 2, 1], "SAME"), VOLUMES, floats(2, 3, 2, 2, 3), gradients=2)
case("convolution 1-D", nn("convolution", "VALID", [2]), SEQUENCES, floats(2, 3, 2), gradients=1)
case("convolution 2-D", nn("convolution", "SAME", [2, 1]), IMAGES, floats(3, 3, 3, 2))
case("convolution 3-D", nn("convolution", "VALID"), VOLUMES, floats(2, 2, 2, 2, 2))
case("convolution of rank 2", nn("convolution", "SAME"), floats(2, 3), floats(3, 3))
case("convolution strided and dilated", nn("convolution", "SAME", 2, 2), IMAGES, floats(2, 2, 3, 1))
for padding in "SAME", "VALID":
    case(
        "convolution dilated " + padding,
        nn("convolution", padding, dilation_rate=[3, 2]),
        IMAGES,
        floats(2, 3, 3, 2),
        gradients=2,
        names=False,
    )
    case(
        "conv2d_transpose " + padding,
        nn("conv2d_transpose", [2, 8, 7, 2], 2, padding),
        floats(2, 4, 4, 3) if padding == "SAME" else floats(2, 3, 3, 3),
        floats(3, 3, 2, 3),
        gradients=2,
    )
    case(
        "atrous_conv2d_transpose " + padding,
        nn(
            "atrous_conv2d_transpose",
            [2, 7, 8, 2] if padding == "SAME" else [2, 11, 10, 2],
            2,
            padding,
        ),
        IMAGES,
        floats(3, 2, 2, 3),
        gradients=1,
        names=False,
    )
case("atrous_conv2d", nn("atrous_conv2d", 2, "SAME"), IMAGES, floats(3, 3, 3, 2), names=False)
case(
    "conv2d_transpose to a computed shape",
    lambda tf, x, w: tf.nn.conv2d_transpose(x, w, [tf.shape(x)[0], 14, 16, 2], [1, 2, 2, 1]),
    IMAGES,
    floats(4, 4, 2, 3),
    gradients=1,
)
case(
    "conv2d_transpose wrong size",
    nn("conv2d_transpose", [2, 20, 16, 2], 2),
    IMAGES,
    floats(3, 3, 2, 3),
)
case(
    "conv2d_transpose wrong channels",
    nn("conv2d_transpose", [2, 7, 8, 2], 1),
    IMAGES,
    floats(3, 3, 2, 4),
)
case(
    "conv1d_transpose",
    nn("conv1d_transpose", [2, 17, 2], 2),
    SEQUENCES,
    floats(3, 2, 3),
    gradients=1,
)
case(
    "conv3d_transpose",
    nn("conv3d_transpose", [2, 8, 5, 7, 1], [2, 1, 2]),
    VOLUMES,
    floats(2, 2, 3, 1, 2),
    gradients=2,
)
case("conv_transpose", nn("conv_transpose", [2, 7, 8, 1], 1), IMAGES, floats(2, 2, 1, 3))
case(
    "with_space_to_batch on a later axis",
    lambda tf, x: tf.nn.with_space_to_batch(
        x, [3], "VALID", lambda y, *_, **__: y[:, :, 1:] * y[:, :, :-1], spatial_dims=[2]
    ),
    IMAGES,
    gradients=1,
)

for kind in "max", "avg":
    case(kind + "_pool1d", nn(kind + "_pool1d", 3, 2, "SAME"), SEQUENCES, gradients=1)
    case(kind + "_pool3d", nn(kind + "_pool3d", [3, 2, 3], [2, 2, 1], "SAME"), VOLUMES, gradients=2)
    case(kind + "_pool3d VALID", nn(kind + "_pool3d", 2, 2, "VALID"), VOLUMES, gradients=1)
    case(kind + "_pool3d of images", nn(kind + "_pool3d", 2, 2, "VALID"), IMAGES)
    case(kind + "_pool_v2 1-D", nn(kind + "_pool_v2", 2, 2, "VALID"), SEQUENCES)
    case(kind + "_pool_v2 2-D", nn(kind + "_pool_v2", 2, 2, "VALID"), IMAGES)
    case(kind + " pool 1-D", nn("pool", [3], kind.upper(), "SAME", strides=[2]), SEQUENCES)
    case(kind + " pool 3-D", nn("pool", [2, 1, 2], kind.upper(), "VALID"), VOLUMES)
    case(
        kind + " pool dilated",
        nn("pool", [2, 3], kind.upper(), "VALID", [3, 2]),
        IMAGES,
        gradients=1,
    )
case("pool dilated SAME", nn("pool", [2, 2], "MAX", "SAME", [2, 2]), IMAGES)
case("pool of no kind", nn("pool", [2, 2], "MIN", "SAME"), IMAGES)
case("pool skipping", nn("pool", [1, 1], "MAX", "SAME", strides=[2, 2]), IMAGES)
case("argmax", nn("max_pool_with_argmax", [1, 3, 3, 1], [1, 2, 2, 1], "SAME"), IMAGES, gradients=1)
case(
    "argmax in the batch",
    nn("max_pool_with_argmax", [1, 2, 2, 1], [1, 2, 2, 1], "VALID", include_batch_in_index=True),
    IMAGES,
    gradients=1,
)
case(
    "argmax ties",
    nn("max_pool_with_argmax", [1, 2, 2, 1], [1, 1, 1, 1], "SAME"),
    np.zeros((1, 3, 3, 2), "float32"),
)
case(
    "argmax int32",
    nn("max_pool_with_argmax", [1, 2, 2, 1], [1, 1, 1, 1], "VALID"),
    i32([[[[1], [4]], [[-2], [3]]]]),
)
fails("argmax NCHW", lambda tf: tf.nn.max_pool_with_argmax(tf.ones([1] * 4), 1, 1, "SAME", "NCHW"))

ONE, TWO = [1, 1, 1, 1], [1, 2, 2, 1]
for padding in "SAME", "VALID":
    for strides in ONE, TWO:
        label = f"{padding} {strides[1]}"
        case(
            "depthwise " + label,
            nn("depthwise_conv2d", strides, padding),
            floats(2, 5, 21, 3),
            floats(3, 3, 3, 1),
            gradients=2,
        )
        case(
            "dilation2d " + label,
            nn("dilation2d", strides, [1, 2, 1, 1], padding),
            IMAGES,
            floats(3, 2, 3),
            gradients=1,
        )
    case(
        "depthwise dilated " + padding,
        nn("depthwise_conv2d", ONE, padding, [2, 3]),
        IMAGES,
        floats(3, 2, 3, 2),
        gradients=1,
    )
case(
    "depthwise multiplied",
    nn("depthwise_conv2d", TWO, "SAME"),
    IMAGES,
    floats(2, 5, 3, 7),
    gradients=1,
)
case("depthwise wrong channels", nn("depthwise_conv2d", ONE, "SAME"), IMAGES, floats(3, 3, 2, 1))
case("depthwise wrong rank", nn("depthwise_conv2d", ONE, "SAME"), IMAGES, floats(3, 3, 3))
case(
    "separable",
    nn("separable_conv2d", TWO, "SAME"),
    IMAGES,
    floats(3, 3, 3, 2),
    floats(1, 1, 6, 4),
    gradients=1,
)
case(
    "separable dilated",
    nn("separable_conv2d", ONE, "SAME", [2, 2]),
    IMAGES,
    floats(3, 3, 3, 1),
    floats(1, 1, 3, 2),
)
fails("separable not 1x1", lambda tf: tf.nn.separable_conv2d(*[tf.ones([2] * 4)] * 3, ONE, "SAME"))
case("erosion2d", nn("erosion2d", ONE, ONE, "SAME"), IMAGES, floats(2, 3, 3), gradients=1)
case(
    "dilation2d ties",
    nn("dilation2d", ONE, ONE, "SAME"),
    np.zeros((1, 3, 3, 1), "float32"),
    np.zeros((3, 3, 1), "float32"),
    gradients=1,
)
case("dilation2d int32", nn("dilation2d", ONE, ONE, "SAME"), ints(1, 3, 3, 2), ints(2, 2, 2))
case("dilation2d wrong channels", nn("dilation2d", ONE, ONE, "SAME"), IMAGES, floats(2, 2, 2))


def fractional(function, *options):
    def build(tf, x):
        y, *cuts = getattr(tf.nn, function)(x, *options)
        # TensorFlow's static shapes for the cuts are one too short.
        return y, [tf.placeholder_with_default(own, None) for own in cuts]

    return build


for kind in "max", "avg":
    function, ratios = f"fractional_{kind}_pool", [1, 1.44, 2.5, 1]
    for even, overlapping in (False, False), (True, True):
        case(
            f"{function} {even}",
            fractional(function, ratios, even, overlapping, True, 3, 4),
            floats(2, 13, 14, 2),
            gradients=1,
        )
    case(function + " of the channels", fractional(function, [2, 1, 1, 1.5]), IMAGES)
case(
    "fractional seeds alone",
    fractional("fractional_max_pool", ratios, False, False, False, 1),
    IMAGES,
)


@program
def fractional_windows_change_unless_deterministic(tf):
    session, x = tf.Session(), tf.random_uniform([1, 60, 60, 1])
    cuts = [tf.nn.fractional_max_pool(x, ratios, deterministic=fixed)[1] for fixed in (False, True)]
    return [bool((session.run(own) == session.run(own)).all()) for own in cuts]


@program
def quantized(tf):
    random = np.random.RandomState(0)
    x, *x_range = tf.quantize(
        random.uniform(-1, 3, (1, 5, 4, 2)).astype("float32"), -1, 3, tf.quint8
    )
    w, *w_range = tf.quantize(
        random.uniform(-2, 1, (3, 2, 2, 3)).astype("float32"), -2, 1, tf.quint8
    )
    found = [
        tf.nn.quantized_max_pool(x, *x_range, TWO, TWO, "SAME"),
        tf.nn.quantized_avg_pool(x, *x_range, [1, 3, 3, 1], TWO, "SAME"),
        tf.nn.quantized_conv2d(x, w, *x_range, *w_range, ONE, "SAME"),
    ]
    return [
        (y.dtype.name, tf.Session().run([tf.bitcast(y, f"{y.dtype.name[1:]}"), *ends]))
        for y, *ends in found
    ]


case(
    "max_pool of the channels",
    nn("max_pool", [1, 1, 1, 3], [1, 1, 1, 3], "VALID"),
    floats(2, 2, 3, 6),
)


@program
def sizes_may_be_dimensions_and_arrays(tf):
    x = tf.constant(np.arange(96, dtype="float32").reshape(2, 4, 4, 3))
    w, height = np.ones((2, 2, 3, 3), "float32"), x.shape[1]
    found = [
        tf.nn.conv2d_transpose(x, w, x.get_shape(), ONE),
        tf.nn.conv2d_transpose(x, w, np.array([2, 8, 8, 3]), (1, 2, 2, 1)),
        tf.nn.conv2d_transpose(x, w, tf.stack([tf.shape(x)[0], height * 2, 8, 3]), TWO),
        tf.nn.avg_pool(x, [1, height, height, 1], ONE, "VALID"),
        tf.nn.pool(x, x.shape[1:3], "MAX", "VALID"),
        tf.nn.convolution(x, w.astype("float32"), "SAME", dilation_rate=(1, 1), data_format="NHWC"),
        tf.nn.conv1d(x[0], w[0], 1, "SAME", data_format="NHWC"),
        tf.nn.conv1d(x[0], w[0], [1, 2, 1], "SAME"),
    ]
    return [y.shape.as_list() for y in found], tf.Session().run(found)


@program
def an_unknown_batch_keeps_the_other_sizes(tf):
    x, w = tf.placeholder(tf.float32, [None, 9, 8, 3]), tf.ones([3, 3, 3, 2])
    found = [
        tf.nn.depthwise_conv2d(x, tf.Variable(w), ONE, "SAME", [2, 2]),
        tf.nn.pool(x, [2, 2], "AVG", "VALID", [2, 2]),
        tf.nn.atrous_conv2d(x, w, 2, "VALID"),
        tf.nn.conv1d_transpose(x[:, 0], tf.ones([3, 2, 3]), [tf.shape(x)[0], 16, 2], 2),
        tf.nn.max_pool(x, [1, 1, 1, 3], [1, 1, 1, 3], "VALID"),
    ]
    return [y.shape.as_list() for y in found]
