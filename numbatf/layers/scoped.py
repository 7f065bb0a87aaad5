"""The classes of tf.layers: each is a computation joined to `Layer`'s rules for variables."""

from numbatf.layers import batch_norm, convolutions, core, pools
from numbatf.layers.base import Layer

__all__ = [
    "AveragePooling1D",
    "AveragePooling2D",
    "AveragePooling3D",
    "BatchNormalization",
    "Conv1D",
    "Conv2D",
    "Conv2DTranspose",
    "Conv3D",
    "Conv3DTranspose",
    "Dense",
    "Dropout",
    "Flatten",
    "MaxPooling1D",
    "MaxPooling2D",
    "MaxPooling3D",
    "SeparableConv1D",
    "SeparableConv2D",
]


class Dense(core.Dense, Layer):
    """`activation(inputs @ kernel + bias)`, over the last axis."""


class Dropout(core.Dropout, Layer):
    """In training, zeroes each element with probability `rate` and scales up the rest."""


class Flatten(core.Flatten, Layer):
    """Makes each example a vector."""


class BatchNormalization(batch_norm.BatchNormalization, Layer):
    """Normalizes each feature over the batch. Training must also run the collection UPDATE_OPS."""


class Conv1D(convolutions.Conv, Layer):
    """A convolution of sequences."""

    rank = 1


class Conv2D(convolutions.Conv, Layer):
    """A convolution of images."""

    rank = 2


class Conv3D(convolutions.Conv, Layer):
    """A convolution of volumes."""

    rank = 3


class Conv2DTranspose(convolutions.ConvTranspose, Layer):
    """A transposed convolution of images."""

    rank = 2


class Conv3DTranspose(convolutions.ConvTranspose, Layer):
    """A transposed convolution of volumes."""

    rank = 3


class SeparableConv1D(convolutions.SeparableConv, Layer):
    """A depthwise and then a pointwise convolution of sequences."""

    rank = 1


class SeparableConv2D(convolutions.SeparableConv, Layer):
    """A depthwise and then a pointwise convolution of images."""

    rank = 2


class MaxPooling1D(pools.MaxPooling, Layer):
    """The maximum of each window of sequences."""

    rank = 1


class MaxPooling2D(pools.MaxPooling, Layer):
    """The maximum of each window of images."""

    rank = 2


class MaxPooling3D(pools.MaxPooling, Layer):
    """The maximum of each window of volumes."""

    rank = 3


class AveragePooling1D(pools.AveragePooling, Layer):
    """The mean of each window of sequences."""

    rank = 1


class AveragePooling2D(pools.AveragePooling, Layer):
    """The mean of each window of images."""

    rank = 2


class AveragePooling3D(pools.AveragePooling, Layer):
    """The mean of each window of volumes."""

    rank = 3
