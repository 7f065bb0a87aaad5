"""Tensors to bytes and back."""

from benchmarks.workloads import sweep

WORKLOADS = sweep(
    "serialize and parse",
    lambda tf, x: tf.parse_tensor(tf.serialize_tensor(x), x.dtype),
    [(8, 8)],
    [(1024, 1024)],
)
