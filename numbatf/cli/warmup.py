"""`numbatf warmup`: trains small models of the common kinds, so that their code is in the cache.

That covers the kernels, which take seconds to compile. A program's own fused loops take some
milliseconds each, and running the program once caches those too.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import numbatf as tf
from numbatf.cli.info import cache_summary
from numbatf_kernels.codegen import cache

_CLASSES = 10


def _dense(pixels: Any) -> Any:
    hidden = tf.layers.dense(tf.layers.flatten(pixels), 256, tf.nn.relu)
    return tf.layers.dense(tf.nn.dropout(hidden, rate=0.5), 128, tf.tanh)


def _convolutional(pixels: Any) -> Any:
    x = tf.layers.max_pooling2d(
        tf.layers.conv2d(pixels, 32, 5, 1, "same", activation=tf.nn.relu), 2, 2
    )
    x = tf.layers.batch_normalization(tf.layers.conv2d(x, 64, 3, 1, "same"), training=True)
    x = tf.layers.separable_conv2d(tf.nn.relu(x), 32, 3, 2, "same")
    x = tf.layers.conv2d_transpose(tf.layers.conv2d(x, 32, 3, 2, "same"), 16, 4, 2, "same")
    return tf.layers.flatten(tf.layers.average_pooling2d(x, 2, 2))


def _recurrent(pixels: Any) -> Any:
    words = tf.cast(pixels[:, :, 0, 0] * 999, tf.int32)
    steps = tf.nn.embedding_lookup(tf.get_variable("embedding", [1000, 64]), words)
    cells = [tf.nn.rnn_cell.LSTMCell(128), tf.nn.rnn_cell.GRUCell(64)]
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.MultiRNNCell(cells), steps, dtype=tf.float32)
    weights = tf.nn.softmax(tf.matmul(outputs, outputs, transpose_b=True))
    return tf.reduce_mean(tf.matmul(weights, outputs), 1)


def _train(model: Callable[[Any], Any]) -> None:
    with tf.Graph().as_default(), tf.Session() as session:
        pixels = tf.placeholder(tf.float32, [None, 28, 28, 1])
        labels = tf.placeholder(tf.int32, [None])
        logits = tf.layers.dense(model(pixels), _CLASSES)
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        step = tf.train.AdamOptimizer().minimize(loss)
        guesses = [tf.argmax(logits, 1), tf.nn.top_k(logits, 3), tf.nn.in_top_k(logits, labels, 1)]
        session.run(tf.global_variables_initializer())
        random = np.random.default_rng(0)
        # One example runs on one thread, and many on all.
        for count in 1, 128:
            feeds = {pixels: random.random((count, 28, 28, 1)), labels: np.arange(count) % _CLASSES}
            session.run([loss, step], feeds)
            session.run(guesses, feeds)


def warm_up() -> int:
    """Returns the exit status, which is 1 if the cache cannot be written."""
    folder = cache.directory()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        print(f"numbatf warmup: cannot write to {folder}; set NUMBATF_CACHE_DIR", file=sys.stderr)
        return 1
    for model in _dense, _convolutional, _recurrent:
        print(f"Compiling for {model.__name__.strip('_')} networks", flush=True)
        _train(model)
    print(cache_summary())
    return 0
