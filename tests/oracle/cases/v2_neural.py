"""TensorFlow 2's tf.nn, tf.image and tf.linalg, run eagerly."""

import numpy as np

from tests.oracle.cases.v2_arrays import M, slopes
from tests.oracle.harness import eager, f32, raised


def waves(*shape):
    return np.sin(np.arange(np.prod(shape), dtype=np.float32) * 1.7).reshape(shape)


IMAGES, FILTERS, ONES = waves(2, 4, 5, 3), waves(2, 2, 3, 2), [1, 1, 1, 1]
PADS = [[0, 0], [1, 0], [1, 1], [0, 0]]
SQUARE = f32([[2, -1, 0.5], [1, 3, -2], [0, 1, 5]])

eager(
    "gelu", lambda tf: [slopes(tf, lambda x, a=a: tf.nn.gelu(x, a), M / 2) for a in (False, True)]
)
eager("silu", lambda tf: [tf.nn.silu(M), tf.nn.swish(M, 2.0), tf.nn.crelu(M, 0)])
eager(
    "conv2d", lambda tf: [tf.nn.conv2d(IMAGES, FILTERS, s, p) for s, p in ((2, "SAME"), (1, PADS))]
)
eager(
    "conv2d_batches",
    lambda tf: tf.nn.conv2d(IMAGES[None], filters=FILTERS, strides=1, padding="VALID"),
)
eager("conv1d", lambda tf: tf.nn.conv1d(IMAGES[0], FILTERS[0], 2, "SAME"))
eager("convolution", lambda tf: tf.nn.convolution(IMAGES, FILTERS, dilations=2))
eager(
    "conv_transpose", lambda tf: tf.nn.conv2d_transpose(IMAGES[..., :2], FILTERS, [2, 8, 10, 3], 2)
)
eager("depthwise", lambda tf: tf.nn.depthwise_conv2d(IMAGES, FILTERS, ONES, PADS))
eager("dilation", lambda tf: tf.nn.dilation2d(IMAGES, FILTERS[..., 0], ONES, "SAME", "NHWC", ONES))
eager(
    "max_pools",
    lambda tf: [tf.nn.max_pool(IMAGES[0], 2, 2, "SAME"), tf.nn.max_pool2d(IMAGES, 2, 2, PADS)],
)
eager(
    "avg_pools",
    lambda tf: [tf.nn.avg_pool(IMAGES, 2, 2, "SAME"), tf.nn.pool(IMAGES, [2, 2], "AVG", [2, 1])],
)
eager(
    "moments",
    lambda tf: [tf.nn.moments(M, [0], None, True), tf.nn.weighted_moments(M, [1], M * M, True)],
)
eager("softmax_loss", lambda tf: slopes(tf, tf.nn.softmax_cross_entropy_with_logits, abs(M) / 9, M))
eager(
    "other_losses",
    lambda tf: [
        tf.nn.sparse_softmax_cross_entropy_with_logits([0, 2], M),
        tf.nn.sigmoid_cross_entropy_with_logits(abs(M) / 9, M),
    ],
)
eager("embedding_parts", lambda tf: tf.nn.embedding_lookup([M, -M], [1, 2], 5.0))
eager("dropout_rate", lambda tf: [tf.nn.dropout(M, 0.0), raised(lambda: tf.nn.dropout(M, 1.0))])
eager("stateless_dropout", lambda tf: tf.nn.experimental.stateless_dropout(M, 0.5, [1, 2]))
eager("ctc_loss", lambda tf: tf.nn.ctc_loss([[1, 2], [2, 0]], waves(4, 2, 3), [2, 1], [4, 3]), 10)
eager("ctc_blank", lambda tf: tf.nn.ctc_greedy_decoder(waves(5, 2, 4), [5, 4], blank_index=1))

PICTURE = waves(4, 6, 3) / 2 + 0.5
eager(
    "glimpse",
    lambda tf: [
        tf.image.extract_glimpse(IMAGES, [2, 2], [[0, 1], [3, 4]], False, False, "zero"),
        tf.image.extract_glimpse(IMAGES, [2, 2], [[0.5, 0.5]] * 2, False, True, "zero"),
    ],
)
eager("crop_and_resize", lambda tf: tf.image.crop_and_resize(IMAGES, [[0, 0, 0.5, 1]], [1], [2, 2]))


@eager(tolerance=10)
def stateless_images(tf):
    image, seed = tf.image, [3, 4]
    return [
        image.stateless_random_brightness(PICTURE, 0.3, seed),
        image.stateless_random_contrast(PICTURE, 0.5, 2, seed),
        image.stateless_random_hue(PICTURE, 0.3, seed),
        image.stateless_random_saturation(PICTURE, 0.5, 2, seed),
        image.stateless_random_crop(PICTURE, [2, 2, 3], seed),
        [image.stateless_random_flip_left_right(PICTURE, [at, 0]) for at in range(3)],
        [image.stateless_random_flip_up_down(IMAGES, [at, 0]) for at in range(3)],
        image.stateless_sample_distorted_bounding_box([40, 50, 3], [[[0, 0, 1, 1]]], seed),
    ]


@eager(tolerance=20)
def eigenvalues(tf):
    def projected(x):
        values, vectors = tf.linalg.eig(x)
        return tf.reduce_sum(abs(vectors) ** 4) + tf.reduce_sum(abs(values))

    real = f32([[5, 1], [2, -1]])
    return tf.linalg.eigvals(real), slopes(tf, projected, SQUARE)


@eager(tolerance=10)
def solvers(tf):
    linalg, factors = tf.linalg, tf.linalg.lu(SQUARE[::-1])
    return [
        linalg.lu_reconstruct(*factors),
        linalg.lu_solve(*factors, waves(2, 3, 1)),
        linalg.lu_matrix_inverse(*factors),
        linalg.triangular_solve(SQUARE, waves(2, 3, 1)),
        [linalg.banded_triangular_solve(M, waves(3, 2), lower) for lower in (True, False)],
    ]


@eager(tolerance=10)
def operators(tf):
    linalg, x = tf.linalg, waves(3, 2)
    full = linalg.LinearOperatorFullMatrix
    blocks = [[full(SQUARE[:1, :1])], [full(SQUARE[1:, :1]), full(SQUARE[1:, 1:])]]
    return [
        [own.shape, own.to_dense(), own.matmul(x, True), own.solve(x), own.determinant()]
        for own in (
            linalg.LinearOperatorPermutation([2, 0, 1]),
            linalg.LinearOperatorTridiag(SQUARE + 1),
            linalg.LinearOperatorBlockLowerTriangular(blocks),
            linalg.LinearOperatorBlockDiag([full(SQUARE[:1, :1]), full(SQUARE[1:, 1:])]),
            linalg.LinearOperatorComposition(
                [full(SQUARE), linalg.LinearOperatorDiag([1.0, 2, 3])]
            ),
        )
    ]


eager(
    "isotonic",
    lambda tf: [
        slopes(tf, lambda x: tf.nn.isotonic_regression(x)[0], M),
        tf.nn.isotonic_regression([[3, 1], [1, 2], [4, -3]], False, 0),
    ],
)
eager(
    "ssim_map", lambda tf: tf.image.ssim(abs(IMAGES), IMAGES**2, 1.0, 3, return_index_map=True), 100
)


@eager
def suppression_in_batches(tf):
    boxes = f32([[[0, 0, 1, 1], [0, 0.1, 1, 1], [0, 2, 1, 3]]] * 2)
    found, count = tf.image.non_max_suppression_padded(
        boxes, [[1, 3, 2.0], [3, 2, 0.1]], 3, 0.5, 0.2, True
    )
    return found * tf.sequence_mask(count, 3, tf.int32), count


@eager
def decode_any_image(tf):
    file = tf.io.encode_png(tf.cast(PICTURE * 255, tf.uint8))
    shape = tf.function(
        lambda x: tf.constant(tf.io.decode_image(x, 3, expand_animations=False).shape[2])
    )
    return [
        tf.io.decode_image(file, dtype=kind) for kind in (tf.uint8, tf.float32, tf.float64)
    ], shape(file)
