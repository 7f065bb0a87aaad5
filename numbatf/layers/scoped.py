"""The classes of tf.layers: each is a computation joined to `Layer`'s rules for variables."""

from numbatf.layers import core
from numbatf.layers.base import Layer

__all__ = ["Dense", "Dropout", "Flatten"]


class Dense(core.Dense, Layer):
    """`activation(inputs @ kernel + bias)`, over the last axis."""


class Dropout(core.Dropout, Layer):
    """In training, zeroes each element with probability `rate` and scales up the rest."""


class Flatten(core.Flatten, Layer):
    """Makes each example a vector."""
