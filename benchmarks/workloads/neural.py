"""tf.nn's heavier ops, each with its gradients."""

import numpy as np

from benchmarks.workloads import sweep


def _with_gradients(name, function, small, large):
    def both(tf, *inputs):
        loss = tf.nn.l2_loss(function(tf, *inputs) - 1)
        return tf.gradients(loss, list(inputs))

    return sweep(name + " and its gradients", both, small, large, ["float32"], tolerance=1e-3)


def _depthwise(stride):
    return lambda tf, x, w: tf.nn.depthwise_conv2d(x, w, [1, stride, stride, 1], "SAME")


def _batch_norm(tf, x, scale, offset):
    # Squared, so that the gradient has no jump for a rounding to fall either side of.
    return tf.square(tf.nn.relu(tf.nn.fused_batch_norm(x, scale, offset)[0]))


def _ctc(tf, logits):
    steps, batch, classes = logits.shape.as_list()
    labels = np.random.RandomState(0).randint(0, classes - 1, (batch, steps // 5))
    sparse = tf.SparseTensor(np.argwhere(labels >= 0), labels.astype("int32").ravel(), labels.shape)
    return tf.nn.ctc_loss(sparse, logits, [steps] * batch)


_FILTERED = [(8, 14, 14, 64), (3, 3, 64, 1)], [(32, 56, 56, 128), (3, 3, 128, 1)]
WORKLOADS = [
    *_with_gradients("depthwise", _depthwise(1), *_FILTERED),
    *_with_gradients("strided depthwise", _depthwise(2), *_FILTERED),
    *_with_gradients(
        "batch norm", _batch_norm, [(8, 8, 8, 64), (64,), (64,)], [(64, 32, 32, 64), (64,), (64,)]
    ),
    *_with_gradients(
        "lrn",
        lambda tf, x: tf.nn.lrn(x, 4, 1.0, 0.001 / 9, 0.75),
        [(8, 12, 12, 64)],
        [(128, 12, 12, 64)],
    ),
    *_with_gradients("ctc_loss", _ctc, [(40, 8, 30)], [(300, 32, 30)]),
]
