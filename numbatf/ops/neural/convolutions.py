"""Convolutions of any rank, dilated and transposed, as uses of the 2-D and 3-D ops."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import one_of
from numbatf.ops.convolution import CONV_3D_INPUT
from numbatf.ops.windows import Row, layout_of, per_axis, strides_and_dilations

__all__ = [
    "atrous_conv2d",
    "atrous_conv2d_transpose",
    "conv1d",
    "conv1d_transpose",
    "conv2d_transpose",
    "conv3d_transpose",
    "conv_transpose",
    "convolution",
    "with_space_to_batch",
]


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Slides a [width, in channels, out channels] filter over a batch of sequences."""
    value, row = one_of("input", input, "value", value), Row(data_format)
    with ops.name_scope(name, "conv1d", [value, filters]) as scope:
        x, w = _flat_image(value, row.axis, "input"), _flat_image(filters, 0, "filter")
        strides, dilations = row.per_axis(stride, "stride"), row.per_axis(dilations, "dilations")
        y = ops.conv2d(x, w, strides, padding, True, row.layout, dilations, scope)
        return ops.squeeze(y, [row.axis])


def _flat_image(x: Any, axis: int, what: str) -> Tensor:
    x = ops.convert_to_tensor(x, name=what)
    sizes.with_rank(x.sizes, 3, f"The {what} of a 1-D convolution")
    return ops.expand_dims(x, axis)


def convolution(
    input: Any,
    filter: Any,
    padding: Any,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, as the input's rank says."""
    w = one_of("filters", filters, "filter", filter)
    dilations = one_of("dilations", dilations, "dilation_rate", dilation_rate)
    with ops.name_scope(name, "convolution", [input, w]) as scope:
        x = ops.convert_to_tensor(input, name="input")
        w = ops.convert_to_tensor(w, name="filter", dtype_hint=x.dtype.base_dtype)
        shape = w.sizes if x.sizes is None else x.sizes
        if shape is None:
            raise ValueError("The rank of the input or of the filter must be known")
        layout = layout_of(len(shape) - 2, data_format)
        strides, dilations = strides_and_dilations(strides, dilations, layout)
        function: Any = (conv1d, ops.conv2d, ops.conv3d)[len(shape) - 3]
        return function(x, w, strides, padding, data_format=layout, dilations=dilations, name=scope)


def atrous_conv2d(
    value: Any, filters: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """`conv2d`, with the filter's taps `rate` apart."""
    rates = np.broadcast_to(rate, 2)
    return convolution(value, filters, padding, dilation_rate=rates, name=name)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`. The filter is [width, out channels, in channels]."""
    row = Row(data_format)
    with ops.name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:
        x, w = _flat_image(input, row.axis, "input"), _flat_image(filters, 0, "filter")
        shape = ops.convert_to_tensor(output_shape, name="output_shape")
        shape = ops.concat([shape[: row.axis], [1], shape[row.axis :]], 0)
        strides, dilations = row.per_axis(strides, "stride"), row.per_axis(dilations, "dilations")
        y = conv2d_transpose(x, w, shape, strides, padding, row.layout, scope, dilations=dilations)
        return ops.squeeze(y, [row.axis])


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of `conv2d`. The filter is [height, width, out channels, in channels]."""
    x, w = one_of("input", input, "value", value), one_of("filters", filters, "filter", filter)
    name = name or "conv2d_transpose"
    return ops.conv2d_backprop_input(
        output_shape, w, x, strides, padding, True, data_format, dilations, name
    )


def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of `conv3d`. The filter ends in [out channels, in channels]."""
    layout = data_format or "NDHWC"
    return CONV_3D_INPUT(
        output_shape,
        one_of("filters", filters, "filter", filter),
        one_of("input", input, "value", value),
        strides=per_axis(strides, layout, "strides"),
        dilations=per_axis(dilations, layout, "dilations"),
        padding=padding,
        data_format=layout,
        name=name or "conv3d_transpose",
    )


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution`."""
    with ops.name_scope(name, "conv_transpose", [input, filters, output_shape]) as scope:
        shape = ops.convert_to_tensor(output_shape, name="output_shape")
        (rank,) = sizes.with_rank(shape.sizes, 1, "output_shape")
        if rank is None:
            raise ValueError("The length of output_shape must be known")
        layout = layout_of(rank - 2, data_format)
        function: Any = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[rank - 3]
        return function(
            input, filters, shape, strides, padding, layout, dilations=dilations, name=scope
        )


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    with ops.name_scope(name, "atrous_conv2d_transpose", [value, filters, output_shape]) as scope:
        x = ops.convert_to_tensor(value, name="value")
        w = ops.convert_to_tensor(filters, x.dtype.base_dtype, "filters")
        given, taken = (sizes.with_rank(t.sizes, 4, "The value or filter")[3] for t in (x, w))
        sizes.merge_size(given, taken, "The value's channels and the filter's in channels")
        if rate < 1:
            raise ValueError(f"rate must be 1 or more, but is {rate}")
        return conv2d_transpose(x, w, output_shape, 1, padding, name=scope, dilations=rate)


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[..., Tensor],
    filter_shape: Any = None,
    spatial_dims: Sequence[int] | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Dilates any sliding `op(input, num_spatial_dims, padding)`.

    Pixels that are `dilation_rate` apart become an image of their own, in a larger batch.
    """
    x = ops.convert_to_tensor(input, name="input")
    rates = ops.convert_to_tensor(dilation_rate, "int32", "dilation_rate")
    (count,) = sizes.with_rank(rates.sizes, 1, "dilation_rate")
    if count is None:
        raise ValueError("The length of dilation_rate must be known")
    first = 2 if (data_format or "").startswith("NC") else 1
    axes = list(map(int, range(first, first + count) if spatial_dims is None else spatial_dims))
    if axes != sorted(set(axes)) or len(axes) != count or axes[0] < 1:
        raise ValueError(f"spatial_dims must be {count} rising, positive axes, but is {axes}")
    sizes.with_rank_at_least(x.sizes, axes[-1] + 1, "The input")
    known = ops.get_static_value(rates)
    if known is not None and known.min() < 1:
        raise ValueError(f"dilation_rate must be positive, but is {known.tolist()}")
    if known is not None and known.max() == 1:
        return op(x, count, padding)
    if padding not in ("SAME", "VALID") or (padding == "SAME" and filter_shape is None):
        raise ValueError(f"padding must be 'VALID', or 'SAME' with a filter_shape, not {padding!r}")
    # The blocks span every axis from the first after the batch, and are 1 on those not spatial.
    block: list[Any] = [1] * axes[-1]
    paddings: list[Any] = [[0, 0]] * axes[-1]
    crops = list(paddings)
    for at, axis in enumerate(axes):
        rate = rates[at] if known is None else int(known[at])
        margin = (_entry(filter_shape, at) - 1) * rate if padding == "SAME" else 0
        extra = -(_entry(ops.shape(x), axis) + margin) % rate
        block[axis - 1], crops[axis - 1] = rate, [0, extra]
        paddings[axis - 1] = [margin // 2, margin - margin // 2 + extra]
    y = op(ops.space_to_batch_nd(x, block, paddings), count, "VALID")
    return ops.batch_to_space_nd(y, block, crops)


def _entry(vector: Any, at: int) -> Any:
    """As a Python number if it is known, which keeps static shapes."""
    entry = ops.convert_to_tensor(vector, "int32")[at]
    known = ops.get_static_value(entry)
    return entry if known is None else int(known)
