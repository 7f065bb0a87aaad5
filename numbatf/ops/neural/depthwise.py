"""Depthwise and separable convolution."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import one_of
from numbatf.ops.convolution import linked
from numbatf.ops.neural.convolutions import with_space_to_batch
from numbatf.ops.windows import Windows, per_axis, require_room
from numbatf_kernels.cpu import depthwise as kernels

__all__ = [
    "depthwise_conv2d",
    "depthwise_conv2d_backprop_filter",
    "depthwise_conv2d_backprop_input",
    "depthwise_conv2d_native",
    "depthwise_conv2d_native_backprop_filter",
    "depthwise_conv2d_native_backprop_input",
    "separable_conv2d",
]

Attrs = dict[str, Any]
Known = tuple[int, ...]
_ATTRS = {"strides": ..., "padding": ..., "data_format": "NHWC", "dilations": (1, 1, 1, 1)}

FORWARD, TO_INPUT, TO_FILTER = linked(
    Op("DepthwiseConv2dNative", "input: T, filter: T -> T", attrs=_ATTRS, T=FLOATS),
    Op(
        "DepthwiseConv2dNativeBackpropInput",
        "input_sizes: int32, filter: T, out_backprop: T -> T",
        attrs=_ATTRS,
        static=["input_sizes"],
        T=FLOATS,
    ),
    Op(
        "DepthwiseConv2dNativeBackpropFilter",
        "input: T, filter_sizes: int32, out_backprop: T -> T",
        attrs=_ATTRS,
        static=["filter_sizes"],
        T=FLOATS,
    ),
)


FORWARD.check(require_room)


@FORWARD.shape
def _output_shape(x: Shape, w: Shape, *, attrs: Attrs) -> Sizes:
    windows = Windows(attrs)
    x = windows.channels_last(sizes.with_rank(x, 4, "the input"))
    *taps, channels, multiplier = sizes.with_rank(w, 4, "the filter")
    channels = sizes.merge_size(x[3], channels, "The input's and the filter's numbers of channels")
    features = sizes.product([channels, multiplier])
    return windows.in_layout([x[0], *windows.output_sizes(x, tuple(taps)), features])


class _Widened:
    """The convolution with each input channel repeated, so that it has just one filter."""

    def __init__(self, x: Known, w: Known, dy: Shape, attrs: Attrs) -> None:
        what = "The shapes of the convolution's output and of out_backprop,"
        sizes.merge(_output_shape(x, w, attrs=attrs), dy, what)
        self.windows = Windows(attrs)
        pixels = self.windows.channels_last(x)[:3]
        self.slides = self.windows.slides(self.windows.channels_last(x), w[:2])
        self.apart, self.x, self.w = (
            (*pixels, *w[2:]),
            (*pixels, w[2] * w[3]),
            (*w[:2], w[2] * w[3]),
        )

    def input(self, x: ir.Value) -> ir.Value:
        x = ir.reshape(self.windows.enter(x), (*self.apart[:4], 1))
        return ir.reshape(ir.broadcast(x, self.apart), self.x)

    def call(
        self, routine: Callable[..., None], inputs: Sequence[ir.Value], out: Known
    ) -> ir.Value:
        return ir.call(routine, inputs, [(out, inputs[0].dtype)], self.slides)[0]


@FORWARD.lowering
def _(x: ir.Value, w: ir.Value, *, out: Known, attrs: Attrs) -> ir.Value:
    wide = _Widened(x.shape, w.shape, None, attrs)
    inputs = [wide.input(x), ir.reshape(w, wide.w)]
    return wide.windows.leave(wide.call(kernels.depthwise, inputs, wide.windows.channels_last(out)))


@TO_INPUT.shape
def _(x: Static, w: Shape, dy: Shape) -> Shape:
    return sizes.with_rank(x.as_shape(), 4, "the input")


@TO_INPUT.lowering
def _(_: ir.Value, w: ir.Value, dy: ir.Value, *, out: Known, attrs: Attrs) -> ir.Value:
    wide = _Widened(out, w.shape, dy.shape, attrs)
    dx = wide.call(kernels.input_gradient, [ir.reshape(w, wide.w), wide.windows.enter(dy)], wide.x)
    return wide.windows.leave(ir.reduce("add", ir.reshape(dx, wide.apart), [4]))


@TO_FILTER.shape
def _(x: Shape, w: Static, dy: Shape) -> Shape:
    return sizes.with_rank(w.as_shape(), 4, "the filter")


@TO_FILTER.lowering
def _(x: ir.Value, _: ir.Value, dy: ir.Value, *, out: Known, attrs: Attrs) -> ir.Value:
    wide = _Widened(x.shape, out, dy.shape, attrs)
    inputs = [wide.input(x), wide.windows.enter(dy)]
    return ir.reshape(wide.call(kernels.filter_gradient, inputs, wide.w), out)


def _attrs(strides: Any, padding: str, data_format: str | None, dilations: Any) -> Attrs:
    layout = data_format or "NHWC"
    lists = {"strides": strides, "dilations": dilations}
    return {"padding": padding, "data_format": layout} | {
        name: per_axis(value, layout, name) for name, value in lists.items()
    }


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, as one op."""
    return FORWARD(input, filter, name=name, **_attrs(strides, padding, data_format, dilations))


def depthwise_conv2d_native_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` with respect to its input."""
    attrs = _attrs(strides, padding, data_format, dilations)
    return TO_INPUT(input_sizes, filter, out_backprop, name=name, **attrs)


def depthwise_conv2d_native_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` with respect to its filter."""
    attrs = _attrs(strides, padding, data_format, dilations)
    return TO_FILTER(input, filter_sizes, out_backprop, name=name, **attrs)


depthwise_conv2d_backprop_input = depthwise_conv2d_native_backprop_input
depthwise_conv2d_backprop_filter = depthwise_conv2d_native_backprop_filter


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """Convolves each channel apart, with a [height, width, channels, multiplier] filter."""
    rate = one_of("dilations", dilations, "rate", rate)
    with ops.name_scope(name, "depthwise", [input, filter]) as scope:
        x = ops.convert_to_tensor(input, name="tensor_in")
        w = ops.convert_to_tensor(filter, name="filter_in", dtype_hint=x.dtype.base_dtype)

        def convolve(x: Tensor, _: int, padding: str) -> Tensor:
            return depthwise_conv2d_native(x, w, strides, padding, data_format, name=scope)

        if rate is None:
            return convolve(x, 2, padding)
        # TensorFlow's CPU kernel ignores the op's dilations, and it may run an exported graph.
        return with_space_to_batch(x, rate, padding, convolve, ops.shape(w), None, data_format)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1x1 convolution that mixes the channels."""
    with ops.name_scope(name, "separable_conv2d", [input, depthwise_filter]) as scope:
        w = ops.convert_to_tensor(pointwise_filter, name="pointwise_filter")
        sizes.merge(w.sizes, (1, 1, None, None), "pointwise_filter must be 1x1, so the shapes")
        x = depthwise_conv2d(
            input, depthwise_filter, strides, padding, rate, None, data_format, dilations
        )
        return ops.conv2d(x, w, 1, "VALID", data_format=data_format or "NHWC", name=scope)
