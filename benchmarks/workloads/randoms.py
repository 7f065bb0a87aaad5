"""Random tensors. With their seeds, the first draw is the same under each TensorFlow."""

import numpy as np

from benchmarks.workloads import sweep

SMALL, LARGE = [(8, 16)], [(1500, 1000)]

WORKLOADS = (
    sweep(
        "uniform", lambda tf, x: tf.random_uniform(x.shape, 1, 100, x.dtype, seed=1), SMALL, LARGE
    )
    + sweep(
        "normal",
        lambda tf, x: tf.random_normal(x.shape, dtype=x.dtype, seed=1),
        SMALL,
        LARGE,
        ["float32", "float64"],
    )
    + sweep(
        "truncated normal",
        lambda tf, x: tf.truncated_normal(x.shape, seed=1),
        SMALL,
        LARGE,
        ["float32"],
    )
    + sweep("shuffle", lambda tf, x: tf.random_shuffle(x, 1), SMALL, [(100000, 8)], ["float32"])
    + sweep(
        "categorical",
        lambda tf, x: tf.random.categorical(x, 4, seed=1),
        SMALL,
        [(100, 10000)],
        ["float32"],
        # TensorFlow's later rows depend on how it shares them among threads.
        answer=lambda step: np.asarray(step())[0],
    )
)
