"""keras.backend's functions."""

import numpy as np

from tests.oracle.harness import eager, raised

_random = np.random.RandomState(0)


def numbers(*shape):
    return _random.uniform(-1, 1, shape).astype("float32")


M, S, IMAGES, KERNEL = numbers(2, 3), numbers(2, 4, 3), numbers(1, 4, 4, 2), numbers(2, 2, 2, 1)
CHANCES = np.exp(S * 2) / np.exp(S * 2).sum(-1, keepdims=True)
LABELS, VOLUMES = np.array([[0, 1], [1, 0]], "float32"), numbers(1, 2, 2, 2, 1)


def check(name, *arguments, **options):
    """`name` is a function's, and may go on after a dash."""

    def observed(tf):
        def tensor(x):
            return tf.constant(x) if isinstance(x, np.ndarray) else x

        function = getattr(tf.keras.backend, name.partition("-")[0])
        return function(*tf.nest.map_structure(tensor, arguments), **options)

    eager(name, observed, tolerance=10)


for name in [
    "abs",
    "sqrt",
    "round",
    "sign",
    "square",
    "flatten",
    "transpose",
    "int_shape",
    "ndim",
    "dtype",
    "argmax",
]:
    check(name, M)
for name in ["sum", "max", "prod", "var", "std", "any"]:
    check(name, M, axis=-1, keepdims=True)
check("mean", M > 0)
check("cumsum", M)
check("not_equal", M, 0)
check("clip", M, None, 0.5)
check("clip-crossed", M, 0.5, 0.1)
check("l2_normalize", M, 1)
check("dot", S, M.T)
check("dot-batches", M, numbers(2, 3, 2))
check("batch_dot", M, M)
check("batch_dot-matrices", S, numbers(2, 3, 2))
check("batch_dot-axes", IMAGES, IMAGES[0, :1], axes=[1, 1])
check("batch_dot-mismatch", S, S)
check("batch_flatten", S)
check("concatenate", [M, M], 0)
check("repeat_elements", M, 2, -1)
check("repeat", M, 2)
check("tile", M[0], 2)
check("reverse", M, 1)
check("arange", -2)
check("arange-floats", 1, 7, 2, "float32")
check("one_hot", np.array([2, 0]), 3)
check("temporal_padding", S, (0, 1))
check("resize_images", IMAGES, 1, 2, "channels_last", "bilinear")
check("conv1d", S, numbers(2, 3, 1), padding="causal", dilation_rate=2)
check("conv2d", IMAGES, KERNEL, (2, 2))
check("conv2d_transpose", IMAGES[..., :1], KERNEL, (1, 5, 5, 2))
check("separable_conv2d", IMAGES, KERNEL, numbers(1, 1, 2, 1), padding="same")
check("pool2d", IMAGES, (2, 2), (2, 2), pool_mode="avg")
check("pool3d", VOLUMES, (2, 2, 1))
check("bias_add", S, S[0])
check("bias_add-first", S, S[0, :, 0], "channels_first")
check("batch_normalization", S, M[0], M[1] + 2, M[0], None)
check("normalize_batch_in_training", S, M[0], M[1], [0, 1])
check("normalize_batch_in_training-images", IMAGES, M[0, :2], M[1, :2], [0, 1, 2])
check("switch", M > 0, M, -M)
check("in_train_phase", M, -M)
check("in_test_phase", M, -M, training=True)
check("ctc_batch_cost", LABELS, CHANCES, np.array([[4], [3]]), np.array([[2], [1]]))
check("ctc_decode", CHANCES, np.array([4, 3]))
check("ctc_decode-beams", CHANCES, np.array([4, 3]), greedy=False, beam_width=5, top_paths=2)
check("ones", (2, 1))
check("eye", 2, "int32")
check("constant", 1, shape=(2,))
check("cast_to_floatx", [1, 2])


def running_sum(x, states):
    total = x * states[1] + states[0]
    return 2 * total, [total]


GAPS = np.array([[0, 1, 0, 1], [1, 1, 0, 0]], bool)
check("rnn", running_sum, S, [M], True, GAPS, [M])
check("rnn-zeros", running_sum, S, [M], False, GAPS, [M], zero_output_for_mask=True)


@eager
def variables(tf):
    K = tf.keras.backend
    v = K.variable(np.arange(3))
    K.update_add(v, [1, 1, 1])
    K.moving_average_update(v, tf.zeros(3), 0.75)
    before = K.eval(v)
    K.set_value(v, [4, 5, 6])
    return before, K.get_value(v), int(K.count_params(v)), raised(lambda: K.gradients(v * 2, v))


@eager
def function(tf):
    K = tf.keras.backend
    x = K.placeholder((None, 3))
    return K.function([x], [K.sum(K.square(x), 1), K.dot(x, K.transpose(x))])([M])
