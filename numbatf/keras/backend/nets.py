"""The backend's convolutions, pools, normalization and CTC."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from numbatf import nn, ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.backend.arrays import first_spatial_axis, padded
from numbatf.keras.defaults import epsilon
from numbatf.layers.geometry import per_axis
from numbatf.layers.specs import sizes_of

__all__ = [
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "ctc_batch_cost",
    "ctc_decode",
    "ctc_label_dense_to_sparse",
    "depthwise_conv2d",
    "dropout",
    "in_top_k",
    "local_conv1d",
    "local_conv2d",
    "normalize_batch_in_training",
    "pool2d",
    "pool3d",
    "separable_conv2d",
]


def _spelled(data_format: str | None, rank: int) -> str:
    """The data format as tf.nn spells it."""
    space = "DHW"[-rank:]
    return f"NC{space}" if first_spatial_axis(data_format) == 2 else f"N{space}C"


def _padding(padding: str) -> str:
    if padding not in ("valid", "same"):
        raise ValueError(f"padding must be 'valid' or 'same', not {padding!r}")
    return padding.upper()


def _strides(strides: Sequence[int], data_format: str | None) -> list[int]:
    start = first_spatial_axis(data_format)
    return [1] * start + list(per_axis(strides, 2, "strides")) + [1] * (2 - start)


def convolve(x: Any, kernel: Any, strides: Any, padding: str, data_format: Any, rates: Any) -> Any:
    """A convolution over as many axes as the kernel has."""
    kernel = ops.convert_to_tensor(kernel)
    rank = kernel.shape.ndims - 2
    strides, rates = per_axis(strides, rank, "strides"), per_axis(rates, rank, "dilation_rate")
    if padding == "causal" and rank == 1:
        past = rates[0] * (kernel.shape.as_list()[0] - 1)
        x, padding = padded(x, [(past, 0)], first_spatial_axis(data_format)), "valid"
    layout = _spelled(data_format, rank)
    return nn.convolution(x, kernel, _padding(padding), strides, rates, data_format=layout)


def conv1d(
    x: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """A convolution of sequences. `padding` may be "causal"."""
    return convolve(x, kernel, strides, padding, data_format, dilation_rate)


def conv2d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """A convolution of images."""
    return convolve(x, kernel, strides, padding, data_format, dilation_rate)


def conv3d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1, 1),
) -> Tensor:
    """A convolution of volumes."""
    return convolve(x, kernel, strides, padding, data_format, dilation_rate)


def conv2d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """The transpose of `conv2d`. The batch size in `output_shape` may be None."""
    if not ops.is_tensor(output_shape) and output_shape[0] is None:
        output_shape = [ops.shape(x)[0], *output_shape[1:]]
    steps, rates = _strides(strides, data_format), _strides(dilation_rate, data_format)
    layout = _spelled(data_format, 2)
    return nn.conv2d_transpose(
        x, kernel, output_shape, steps, _padding(padding), layout, dilations=rates
    )


def depthwise_conv2d(
    x: Any,
    depthwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """A convolution of each channel on its own."""
    steps, layout = _strides(strides, data_format), _spelled(data_format, 2)
    return nn.depthwise_conv2d(
        x, depthwise_kernel, steps, _padding(padding), dilation_rate, data_format=layout
    )


def separable_conv2d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """`depthwise_conv2d`, and then a 1x1 convolution."""
    spread = depthwise_conv2d(x, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv2d(spread, pointwise_kernel, data_format=data_format)


def _pool(x: Any, size: Any, strides: Any, padding: str, data_format: Any, mode: str) -> Tensor:
    if mode not in ("max", "avg"):
        raise ValueError(f"pool_mode must be 'max' or 'avg', not {mode!r}")
    pool = getattr(nn, f"{mode}_pool{'3d' * (len(size) == 3)}")
    return pool(x, list(size), list(strides), _padding(padding), _spelled(data_format, len(size)))


def pool2d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    """The "max" or "avg" of each window of images."""
    return _pool(x, per_axis(pool_size, 2, "pool_size"), strides, padding, data_format, pool_mode)


def pool3d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    """The "max" or "avg" of each window of volumes."""
    return _pool(x, per_axis(pool_size, 3, "pool_size"), strides, padding, data_format, pool_mode)


def local_conv2d(
    inputs: Any,
    kernel: Any,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    output_shape: Sequence[int],
    data_format: str | None = None,
) -> Tensor:
    """A convolution with other weights at each place: `kernel` is [places, window, filters]."""
    start, taps = first_spatial_axis(data_format), []
    for offsets in itertools.product(*map(range, kernel_size)):
        moves = zip(offsets, output_shape, strides, strict=True)
        cuts = [slice(at, at + (count - 1) * step + 1, step) for at, count, step in moves]
        taps.append(inputs[(*[slice(None)] * start, *cuts)])
    places, width, filters = kernel.shape.as_list()
    if start == 2:
        windows = ops.reshape(ops.stack(taps, 2), [-1, width, places])
        products = ops.einsum("bwp,pwf->bfp", windows, kernel)
        return ops.reshape(products, [-1, filters, *output_shape])
    windows = ops.reshape(ops.stack(taps, -2), [-1, places, width])
    return ops.reshape(ops.einsum("bpw,pwf->bpf", windows, kernel), [-1, *output_shape, filters])


def local_conv1d(
    inputs: Any,
    kernel: Any,
    kernel_size: Sequence[int],
    strides: Sequence[int],
    data_format: str | None = None,
) -> Tensor:
    """`local_conv2d` for sequences."""
    places = kernel.shape.as_list()[:1]
    return local_conv2d(inputs, kernel, kernel_size, strides, places, data_format)


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Tensor:
    """x plus a bias for each channel, or for each place and channel."""
    x, bias = ops.convert_to_tensor(x), ops.convert_to_tensor(bias)
    is_first, rank = first_spatial_axis(data_format) == 2, bias.shape.ndims
    if rank == 1:
        return nn.bias_add(x, bias, "NCHW" if is_first else "NHWC")
    if rank != x.shape.ndims - 1:
        raise ValueError(f"A bias of shape {bias.shape} does not fit an input of shape {x.shape}")
    *space, channels = sizes_of(bias)
    return x + (ops.reshape(bias, [channels, *space]) if is_first else bias)


def dropout(x: Any, level: Any, noise_shape: Any = None, seed: int | None = None) -> Tensor:
    """Zeroes each element with probability `level` and scales up the rest."""
    return nn.dropout(x, noise_shape=noise_shape, seed=seed, rate=level)


def in_top_k(predictions: Any, targets: Any, k: int) -> Tensor:
    """Whether each target is among the k highest predictions of its row."""
    return nn.in_top_k(predictions, targets, k)


def batch_normalization(
    x: Any, mean: Any, var: Any, beta: Any, gamma: Any, axis: int = -1, epsilon: float = 0.001
) -> Tensor:
    """`(x - mean) / sqrt(var + epsilon) * gamma + beta`."""
    terms = mean, var, beta, gamma
    if axis in (1, -3) and ops.convert_to_tensor(x).shape.ndims == 4:
        mean, var, beta, gamma = (t if t is None else ops.reshape(t, [-1, 1, 1]) for t in terms)
    return nn.batch_normalization(x, mean, var, beta, gamma, epsilon)


def normalize_batch_in_training(
    x: Any, gamma: Any, beta: Any, reduction_axes: Sequence[int], epsilon: float = 0.001
) -> tuple[Tensor, Tensor, Tensor]:
    """x normalized by its own statistics, their mean, and their variance."""
    x, axes = ops.convert_to_tensor(x), list(reduction_axes)
    mean, variance = nn.moments(x, axes)
    sizes = sizes_of(x)
    spread = [1 if axis in axes else size for axis, size in enumerate(sizes)]
    terms = [t if t is None else ops.reshape(t, spread) for t in (mean, variance, beta, gamma)]
    if len(sizes) == 4 and axes in ([0, 1, 2], [0, 2, 3]):  # for images, the unbiased estimate
        count = ops.cast(math.prod(sizes[axis] for axis in axes), variance.dtype)
        variance *= count / ops.maximum(count - 1, 1)
    return (
        nn.batch_normalization(x, terms[0], terms[1], terms[2], terms[3], epsilon),
        mean,
        variance,
    )


def _log_steps(probabilities: Any) -> Tensor:
    return ops.log(ops.transpose(probabilities, [1, 0, 2]) + epsilon())


def ctc_label_dense_to_sparse(labels: Any, label_lengths: Any) -> Any:
    """Padded rows of labels as a SparseTensor."""
    shape = ops.shape(labels, out_type="int64")
    places = ops.where(ops.sequence_mask(label_lengths, shape[1]))
    return ops.SparseTensor(places, ops.gather_nd(labels, places), shape)


def ctc_batch_cost(y_true: Any, y_pred: Any, input_length: Any, label_length: Any) -> Tensor:
    """Each example's CTC loss, as a column. `y_pred` has probabilities, with the blank last."""
    steps, lengths = (ops.cast(ops.squeeze(x, [-1]), "int32") for x in (input_length, label_length))
    labels = ops.cast(ctc_label_dense_to_sparse(y_true, lengths), "int32")
    return ops.expand_dims(nn.ctc_loss(labels, _log_steps(y_pred), steps), 1)


def ctc_decode(
    y_pred: Any, input_length: Any, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[Tensor], Tensor]:
    """The likeliest labellings, padded with -1, and their scores."""
    scores, steps = _log_steps(y_pred), ops.cast(input_length, "int32")
    if greedy:
        paths, score = nn.ctc_greedy_decoder(scores, steps)
    else:
        paths, score = nn.ctc_beam_search_decoder(scores, steps, beam_width, top_paths, False)
    shape = ops.shape(y_pred, out_type="int64")[:2]
    return [ops.sparse_to_dense(path.indices, shape, path.values, -1) for path in paths], score
