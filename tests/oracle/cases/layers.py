"""tf.layers."""

import copy

import numpy as np

from tests.oracle.harness import fails, program, raised
from tests.oracle.watching import IMAGE, LINE, VOLUME, blank, collections, draw, flag, start, watch


def channels_first(tf, layer, x, **options):
    """TensorFlow's CPU kernels mostly lack this layout, so there the input is turned round."""
    rank = x.shape.ndims
    if tf.__name__ == "tensorflow":
        return layer(x, **options)
    turned = layer(
        tf.transpose(x, [0, rank - 1] + list(range(1, rank - 1))),
        data_format="channels_first",
        **options,
    )
    return tf.transpose(turned, [0] + list(range(2, rank)) + [1])


watch(
    "dense",
    lambda tf, x: tf.layers.dense(tf.layers.dense(x, 4, tf.nn.relu), 2, use_bias=False),
    (3, 5),
)
watch(
    "dense_rank3", lambda tf, x: tf.layers.dense(x, 4, "tanh", kernel_initializer="he_normal"), LINE
)
watch(
    "dense_penalties",
    lambda tf, x: tf.layers.dense(
        x,
        2,
        kernel_regularizer=tf.nn.l2_loss,
        bias_regularizer=tf.reduce_sum,
        activity_regularizer=tf.reduce_sum,
    ),
    (3, 5),
)
watch(
    "flatten",
    lambda tf, x: [tf.layers.flatten(x), tf.layers.flatten(x, "f", "channels_first")],
    IMAGE,
)
watch(
    "dropout_off", lambda tf, x: [tf.layers.dropout(x), tf.layers.dropout(x, 0.3, name="d")], (3, 5)
)
watch(
    "dropout_flag",
    lambda tf, x: tf.layers.dropout(x, training=flag(tf, False)),
    (3, 5),
    names=False,
)
watch(
    "conv1d",
    lambda tf, x: [
        tf.layers.conv1d(x, 2, 3, 2, "same"),
        tf.layers.conv1d(x, 2, [2], use_bias=False),
    ],
    LINE,
)
watch(
    "conv1d_causal",
    lambda tf, x: tf.layers.conv1d(x, 2, 3, padding="causal", dilation_rate=2),
    LINE,
)
watch(
    "conv2d",
    lambda tf, x: [
        tf.layers.conv2d(x, 2, (3, 2), (2, 1), "SAME", activation=tf.nn.relu),
        tf.layers.conv2d(x, 2, 3, use_bias=False),
    ],
    IMAGE,
)
watch("conv2d_dilated", lambda tf, x: tf.layers.conv2d(x, 2, 2, dilation_rate=2), IMAGE)
watch("conv3d", lambda tf, x: tf.layers.conv3d(x, 2, 2, padding="same"), VOLUME)
watch(
    "conv2d_transpose",
    lambda tf, x: [
        tf.layers.conv2d_transpose(x, 2, 3, 2, "same"),
        tf.layers.conv2d_transpose(x, 1, (3, 1), 2, use_bias=False),
    ],
    (2, 3, 2, 3),
)
watch(
    "conv3d_transpose",
    lambda tf, x: tf.layers.conv3d_transpose(x, 1, 2, (1, 2, 1)),
    (1, 2, 2, 2, 2),
)
watch(
    "separable_conv1d",
    lambda tf, x: tf.layers.separable_conv1d(x, 2, 3, 2, depth_multiplier=2),
    LINE,
    names=False,
)
watch(
    "separable_conv2d",
    lambda tf, x: tf.layers.separable_conv2d(
        x, 2, 2, padding="same", dilation_rate=2, depthwise_regularizer=tf.nn.l2_loss
    ),
    IMAGE,
)
watch(
    "pooling1d",
    lambda tf, x: [tf.layers.max_pooling1d(x, 3, 2), tf.layers.average_pooling1d(x, 2, 2, "same")],
    LINE,
)
watch(
    "pooling2d",
    lambda tf, x: [
        tf.layers.max_pooling2d(x, 2, 2, "same"),
        tf.layers.average_pooling2d(x, [3, 2], 1),
    ],
    IMAGE,
)
watch(
    "pooling3d",
    lambda tf, x: [tf.layers.max_pooling3d(x, 2, 2), tf.layers.average_pooling3d(x, 2, 1, "same")],
    VOLUME,
)
for _name, _shape, _options in [
    ("conv1d", LINE, {"filters": 2, "kernel_size": 3, "padding": "causal"}),
    ("conv2d", IMAGE, {"filters": 2, "kernel_size": 3, "strides": (2, 1)}),
    ("conv2d_transpose", (2, 3, 2, 3), {"filters": 2, "kernel_size": 3, "strides": (2, 1)}),
    ("separable_conv1d", LINE, {"filters": 2, "kernel_size": 3}),
    ("max_pooling1d", LINE, {"pool_size": 3, "strides": 2}),
    ("average_pooling2d", IMAGE, {"pool_size": (3, 2), "strides": (1, 2)}),
]:
    watch(
        _name + "_channels_first",
        lambda tf, x, name=_name, options=_options: channels_first(
            tf, getattr(tf.layers, name), x, **options
        ),
        _shape,
        names=False,
        gradients=False,
    )


def _batch_norm(name, shape, training, names=True, **options):
    def build(tf, x):
        mode = flag(tf, training == "on") if isinstance(training, str) else training
        return tf.layers.batch_normalization(x, momentum=0.8, training=mode, **options)

    watch(
        "batch_norm_" + name,
        build,
        shape,
        names=names and not isinstance(training, str),
        tolerance=20,
    )


_batch_norm("image", IMAGE, True)
_batch_norm("image_inference", IMAGE, False, center=False)
_batch_norm("image_unfused", IMAGE, True, fused=False, scale=False)
_batch_norm("image_frozen", IMAGE, True, trainable=False)
_batch_norm("matrix", (6, 3), True)
_batch_norm("middle_axis", LINE, True, axis=1)
_batch_norm("two_axes", (4, 2, 3, 2), True, axis=[1, 3])
_batch_norm("virtual", (6, 3), True, virtual_batch_size=3)
_batch_norm("virtual_inference", (6, 3), False, virtual_batch_size=3)
_batch_norm(
    "renorm",
    (6, 3),
    True,
    renorm=True,
    renorm_momentum=0.7,
    renorm_clipping={"rmin": 0.6, "dmax": 0.1},
)
_batch_norm("adjusted", (6, 3), True, adjustment=lambda shape: (draw("a", 3), draw("b", 3)))
for _mode in "on", "off":
    _batch_norm("image_flag_" + _mode, IMAGE, _mode)
    _batch_norm("matrix_flag_" + _mode, (6, 3), _mode)
    _batch_norm("renorm_flag_" + _mode, (6, 3), _mode, renorm=True)


def _in_a_loop(tf, x):
    def body(count, y):
        return count + 1, tf.layers.dense(y, 3, tf.tanh, name="step")

    return tf.while_loop(lambda count, y: count < 3, body, [0, x])[1]


watch("dense_in_a_loop", _in_a_loop, (2, 3), names=False)


@program
def scopes_and_reuse(tf):
    x, outputs = tf.zeros([2, 3]), []
    for reuse in None, True, tf.AUTO_REUSE:
        with tf.variable_scope("net", reuse=reuse):
            outputs += [
                tf.layers.dense(x, 2, kernel_regularizer=tf.nn.l2_loss),
                tf.layers.dense(x, 4),
            ]
            outputs.append(tf.layers.dense(x, 2, name="head"))
    with tf.name_scope("tower"):
        outputs += [tf.layers.dense(x, 2, name="a"), tf.layers.dense(x, 2, name="a", reuse=True)]
    outputs += [tf.layers.dense(x, 1), tf.layers.dense(x, 1, reuse=True), tf.layers.dense(x, 1)]
    first, second = tf.layers.Dense(2, name="twin"), tf.layers.Dense(2, name="twin")
    with tf.variable_scope("late"):
        outputs += [first(x), second(x)]
    outputs += [
        first(x),
        tf.layers.Dense(2)(x, scope="given"),
        tf.layers.Dense(1).apply(np.ones((1, 2))),
    ]
    return (
        collections(tf),
        [y.name for y in outputs],
        first.scope_name,
        second.scope_name,
        second.name,
    )


@program
def scope_defaults_reach_the_weights(tf):
    def frozen(getter, name, **options):
        return getter(name, **dict(options, trainable=False))

    x = tf.zeros([2, 4])
    with tf.variable_scope("a", initializer=tf.ones_initializer(), regularizer=tf.nn.l2_loss):
        tf.layers.dense(x, 2)
    with tf.variable_scope("b", partitioner=tf.fixed_size_partitioner(2)):
        tf.layers.batch_normalization(tf.layers.dense(x, 2, kernel_regularizer=tf.nn.l2_loss))
    with tf.variable_scope("c", custom_getter=frozen):
        layer = tf.layers.Dense(2)
        layer(x)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return (
            collections(tf),
            session.run("a/dense/kernel:0"),
            len(layer.trainable_weights),
            len(layer.weights),
        )


@program
def own_layer(tf):
    class MyScaleLayer(tf.layers.Layer):
        def build(self, input_shape):
            self.gain = self.add_variable("gain", input_shape[-1:], regularizer=tf.reduce_sum)
            self.calls = self.add_weight("calls", [], tf.int32, trainable=False)

        def call(self, inputs, scope=None):
            self.add_update(self.calls.assign_add(1))
            self.add_loss(tf.reduce_sum(inputs))
            self.seen = scope.name, scope.reuse
            return inputs * self.gain

    x, layer = tf.zeros([2, 3], tf.float64), MyScaleLayer()
    unused = copy.deepcopy(layer)
    before = layer.built, layer.dtype, raised(lambda: layer.scope_name), raised(layer.count_params)
    outputs = [layer(x), layer(x), unused(x)]
    lists = [layer.trainable_variables, layer.non_trainable_variables, layer.variables, outputs]
    facts = layer.name, layer.dtype, layer.seen, layer.count_params(), len(layer.updates)
    return before, [[item.name for item in items] for items in lists], facts, collections(tf)


@program
def keras_style(tf):
    with tf.layers.experimental.keras_style_scope():
        first, second = tf.layers.Dense(2), tf.layers.Dense(2)
        refused = raised(lambda: tf.layers.dense(tf.zeros([1, 2]), 2, reuse=True))
    with tf.variable_scope("outer", reuse=True):
        outputs = [first(tf.zeros([1, 2])), second(tf.zeros([1, 3]))]
    return [v.name for v in tf.global_variables()], [y.name for y in outputs], refused


@program
def output_shapes(tf):
    made = tf.layers
    pairs = [
        (made.Dense(3), [None, 2, 4]),
        (made.Flatten(), [None, 2, 4]),
        (made.Dropout(), [None, 2]),
        (made.BatchNormalization(), [None, 2]),
        (made.Conv1D(3, 3, padding="causal"), [2, 9, 4]),
        (made.Conv2D(3, 3, dilation_rate=2), [None, 9, None, 4]),
        (made.Conv2D(3, 3, 2, "same", "channels_first"), [None, 4, 9, 8]),
        (made.Conv2DTranspose(3, (4, 1), 2), [None, 9, 5, 4]),
        (made.Conv3DTranspose(3, 3, 2, "same"), [None, 9, None, 2, 4]),
        (made.SeparableConv2D(3, 2, 3), [None, 9, 7, 4]),
        (made.MaxPooling2D(3, 2), [None, 9, 8, 4]),
        (made.AveragePooling1D(3, 2, "same"), [None, 9, 4]),
    ]
    return [layer.compute_output_shape(tf.TensorShape(shape)).as_list() for layer, shape in pairs]


@program
def unknown_image_sizes(tf):
    x = tf.placeholder(tf.float32, [None, None, None, 2])
    grown = tf.layers.conv2d_transpose(x, 1, 3, 2)
    outputs = [grown, tf.layers.flatten(grown)]
    with tf.Session() as session:
        start(tf, session)
        return [y.shape.as_list() for y in outputs], session.run(
            outputs, {x: draw("x", 1, 2, 3, 2)}
        )


@program
def half_precision_keeps_float32_statistics(tf):
    y = tf.layers.batch_normalization(
        tf.layers.dense(tf.zeros([2, 3], tf.float16), 2), training=True
    )
    return y.dtype.name, [v.dtype.name for v in tf.global_variables()]


def _twice(layer, first, second):
    layer(first)
    layer(second)


for _name, _bad in {
    "dense_vector": lambda tf: tf.layers.dense(blank(tf, 3), 2),
    "dense_unknown_rank": lambda tf: tf.layers.dense(blank(tf), 2),
    "dense_unknown_depth": lambda tf: tf.layers.dense(blank(tf, 3, None), 2),
    "dense_integers": lambda tf: tf.layers.dense(tf.zeros([2, 2], tf.int32), 2),
    "dense_other_depth": lambda tf: _twice(tf.layers.Dense(2), blank(tf, 1, 3), blank(tf, 1, 4)),
    "dense_name_taken": lambda tf: [tf.layers.dense(blank(tf, 1, 3), 2, name="a") for _ in "12"],
    "dense_nothing_to_reuse": lambda tf: tf.layers.dense(blank(tf, 1, 3), 2, reuse=True),
    "dense_reuse_other_shape": lambda tf: [
        tf.layers.dense(blank(tf, 1, 3), n, name="a", reuse=tf.AUTO_REUSE) for n in (1, 2)
    ],
    "dense_unknown_activation": lambda tf: tf.layers.dense(blank(tf, 1, 3), 2, "wiggle"),
    "dense_unknown_argument": lambda tf: tf.layers.dense(blank(tf, 1, 3), 2, size=3),
    "class_unknown_argument": lambda tf: tf.layers.Dense(2, kernel_size=3),
    "conv_rank": lambda tf: tf.layers.conv2d(blank(tf, 1, 5, 3), 2, 3),
    "conv_unknown_channels": lambda tf: tf.layers.conv2d(blank(tf, 1, 5, 5, None), 2, 3),
    "conv_other_channels": lambda tf: _twice(
        tf.layers.Conv1D(2, 1), blank(tf, 1, 2, 3), blank(tf, 1, 2, 4)
    ),
    "conv_kernel_size": lambda tf: tf.layers.conv2d(blank(tf, 1, 5, 5, 1), 2, [3, 3, 3]),
    "conv_kernel_too_large": lambda tf: tf.layers.conv2d(blank(tf, 1, 2, 2, 1), 2, 5),
    "conv_padding": lambda tf: tf.layers.conv2d(blank(tf, 1, 5, 5, 1), 2, 3, padding="causal"),
    "conv_format": lambda tf: tf.layers.conv2d(blank(tf, 1, 5, 5, 1), 2, 3, data_format="NHWC"),
    "conv_stride_and_rate": lambda tf: tf.layers.conv2d(
        blank(tf, 1, 9, 9, 1), 2, 3, 2, dilation_rate=2
    ),
    "pool_rank": lambda tf: tf.layers.max_pooling2d(blank(tf, 1, 5, 3), 2, 2),
    "pool_no_strides": lambda tf: tf.layers.max_pooling2d(blank(tf, 1, 5, 3, 1), 2, None),
    "batch_norm_axis": lambda tf: tf.layers.batch_normalization(blank(tf, 1, 3), 2),
    "batch_norm_unknown_channels": lambda tf: tf.layers.batch_normalization(blank(tf, 1, None)),
    "batch_norm_unknown_rank": lambda tf: tf.layers.batch_normalization(blank(tf)),
    "dropout_flag": lambda tf: tf.layers.dropout(blank(tf, 1, 3), training="yes"),
}.items():
    fails("bad_" + _name, _bad)
