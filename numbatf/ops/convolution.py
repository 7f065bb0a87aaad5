"""Convolution and its two gradients."""

import operator
from collections.abc import Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops import spreading
from numbatf.ops.common import one_of
from numbatf.ops.windows import Windows, padding_attrs, per_axis, require_room
from numbatf_kernels.cpu import conv

__all__ = [
    "conv2d",
    "conv2d_backprop_filter",
    "conv2d_backprop_input",
    "conv3d",
    "conv3d_backprop_filter",
    "conv3d_backprop_filter_v2",
]

Attrs = dict[str, Any]


def define(
    names: Sequence[str], attrs: Attrs, formats: Sequence[str], types: Any
) -> tuple[Op, Op, Op]:
    """The ops, named `names`, of a convolution, its input's gradient and its filter's gradient."""
    rank = len(formats[0])
    forward = Op(names[0], "input: T, filter: T -> T", attrs=attrs, T=types)
    to_input = Op(
        names[1],
        f"input_sizes: {'Tshape' if rank == 5 else 'int32'}, filter: T, out_backprop: T -> T",
        attrs=attrs,
        static=["input_sizes"],
        T=types,
        Tshape=INDICES,
    )
    to_filter = Op(
        names[2],
        "input: T, filter_sizes: int32, out_backprop: T -> T",
        attrs=attrs,
        static=["filter_sizes"],
        T=types,
    )

    forward.check(require_room)

    @forward.shape
    def output_shape(x: Shape, w: Shape, *, attrs: Attrs) -> Sizes:
        windows = Windows(attrs, formats)
        x = windows.channels_last(sizes.with_rank(x, rank, "the input"))
        *taps, channels, features = sizes.with_rank(w, rank, "the filter")
        if x[-1] is not None and channels is not None and x[-1] != channels:
            groups = x[-1] // channels if channels else 0
            if not groups or x[-1] % channels or (features or 0) % groups:
                raise ValueError(f"the input has {x[-1]} channels, but the filter takes {channels}")
        return windows.in_layout([x[0], *windows.output_sizes(x, tuple(taps)), features])

    def geometry(x: Sequence[int], w: Sequence[int], dy: ir.Value | None, attrs: Attrs) -> Any:
        windows = Windows(attrs, formats)
        if dy is not None:
            expected = output_shape(tuple(x), tuple(w), attrs=attrs)
            sizes.merge(
                expected, dy.shape, "The shapes of the convolution's output and of out_backprop,"
            )
        return windows, windows.slides(windows.channels_last(x), w[:-2])

    @forward.lowering
    def _(x: ir.Value, w: ir.Value, *, out: tuple[int, ...], attrs: Attrs) -> ir.Value:
        windows, slides = geometry(x.shape, w.shape, None, attrs)
        result = windows.channels_last(out), x.dtype
        return windows.leave(ir.call(conv.conv, [windows.enter(x), w], [result], slides)[0])

    @to_input.shape
    def _(x: Static, w: Shape, dy: Shape, *, attrs: Attrs) -> Shape:
        Windows(attrs, formats)
        return sizes.with_rank(x.as_shape(), rank, "the input")

    @to_input.lowering
    def _(
        _: ir.Value, w: ir.Value, dy: ir.Value, *, out: tuple[int, ...], attrs: Attrs
    ) -> ir.Value:
        windows, slides = geometry(out, w.shape, dy, attrs)
        result = windows.channels_last(out), w.dtype
        if spreading.pays(w, windows.enter(dy), result[0][-1], slides):
            return windows.leave(spreading.input_gradient(w, windows.enter(dy), slides))
        return windows.leave(
            ir.call(conv.conv_input_gradient, [w, windows.enter(dy)], [result], slides)[0]
        )

    @to_filter.shape
    def _(x: Shape, w: Static, dy: Shape, *, attrs: Attrs) -> Shape:
        Windows(attrs, formats)
        return sizes.with_rank(w.as_shape(), rank, "the filter")

    @to_filter.lowering
    def _(
        x: ir.Value, _: ir.Value, dy: ir.Value, *, out: tuple[int, ...], attrs: Attrs
    ) -> ir.Value:
        windows, slides = geometry(x.shape, out, dy, attrs)
        inputs = [windows.enter(x), windows.enter(dy)]
        return ir.call(conv.conv_filter_gradient, inputs, [(out, x.dtype)], slides)[0]

    return linked(forward, to_input, to_filter)


def linked(forward: Op, to_input: Op, to_filter: Op) -> tuple[Op, Op, Op]:
    """Each of the three is linear in both inputs, and the other two are its gradients."""

    @forward.gradient
    def _(op: Operation, dy: Tensor) -> list[Tensor]:
        x, w = op.inputs
        return [
            to_input(ops.shape(x), w, dy, **op.attrs),
            to_filter(x, ops.shape(w), dy, **op.attrs),
        ]

    @to_input.gradient
    def _(op: Operation, dx: Tensor) -> list[Tensor | None]:
        _, w, dy = op.inputs
        return [None, to_filter(dx, ops.shape(w), dy, **op.attrs), forward(dx, w, **op.attrs)]

    @to_filter.gradient
    def _(op: Operation, dw: Tensor) -> list[Tensor | None]:
        x, _, dy = op.inputs
        return [to_input(ops.shape(x), dw, dy, **op.attrs), None, forward(x, dw, **op.attrs)]

    return forward, to_input, to_filter


CONV_2D, CONV_2D_INPUT, CONV_2D_FILTER = define(
    ["Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"],
    {
        "strides": ...,
        "padding": ...,
        "use_cudnn_on_gpu": True,
        "explicit_paddings": (),
        "data_format": "NHWC",
        "dilations": (1, 1, 1, 1),
    },
    ["NHWC", "NCHW"],
    FLOATS,
)
CONV_3D, CONV_3D_INPUT, CONV_3D_FILTER = define(
    ["Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"],
    {"strides": ..., "padding": ..., "data_format": "NDHWC", "dilations": (1, 1, 1, 1, 1)},
    ["NDHWC", "NCDHW"],
    FLOATS,
)


def _attrs(
    strides: Any, padding: Any, use_cudnn: bool, data_format: str | None, dilations: Any
) -> Attrs:
    data_format = data_format or "NHWC"
    if padding is None:
        raise TypeError("padding must be 'SAME', 'VALID' or a list of pairs, not None")
    return {
        "strides": per_axis(strides, data_format, "strides"),
        "dilations": per_axis(dilations, data_format, "dilations"),
        "data_format": data_format,
        "use_cudnn_on_gpu": use_cudnn,
        **padding_attrs(padding),
    }


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slides a [height, width, in channels, out channels] filter over a batch of images."""
    attrs = _attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    return CONV_2D(input, one_of("filters", filters, "filter", filter), name=name, **attrs)


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its input."""
    attrs = _attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    return CONV_2D_INPUT(
        input_sizes, one_of("filters", filters, "filter", filter), out_backprop, name=name, **attrs
    )


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its filter."""
    attrs = _attrs(strides, padding, use_cudnn_on_gpu, data_format, dilations)
    return CONV_2D_FILTER(input, filter_sizes, out_backprop, name=name, **attrs)


def _attrs_3d(strides: Any, padding: Any, data_format: str | None, dilations: Any) -> Attrs:
    if not isinstance(strides, list | tuple):
        raise TypeError(f"strides must be a list of five integers, not {strides!r}")
    data_format = data_format or "NDHWC"
    return {
        "strides": [operator.index(stride) for stride in strides],
        "dilations": per_axis(dilations, data_format, "dilations"),
        "data_format": data_format,
        "padding": padding,
    }


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str = "NDHWC",
    dilations: Any = [1, 1, 1, 1, 1],
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slides a [depth, height, width, in channels, out channels] filter over a batch of volumes."""
    attrs = _attrs_3d(strides, padding, data_format, dilations)
    return CONV_3D(input, one_of("filters", filters, "filter", filter), name=name, **attrs)


def conv3d_backprop_filter_v2(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NDHWC",
    dilations: Any = [1, 1, 1, 1, 1],
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv3d` with respect to its filter."""
    attrs = _attrs_3d(strides, padding, data_format, dilations)
    return CONV_3D_FILTER(input, filter_sizes, out_backprop, name=name, **attrs)


conv3d_backprop_filter = conv3d_backprop_filter_v2
