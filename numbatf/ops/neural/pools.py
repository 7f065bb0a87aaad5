"""Pools of any rank, and the pool that tells where its maxima lie."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, INDICES, REALS, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import one_of
from numbatf.ops.neural.convolutions import with_space_to_batch
from numbatf.ops.pooling import MAX_POOL_GRAD
from numbatf.ops.windows import (
    Row,
    Windows,
    layout_of,
    per_axis,
    require_room,
    spatial_axes,
    strides_and_dilations,
)
from numbatf_kernels.cpu import pool as kernels
from numbatf_kernels.window import Slide

__all__ = [
    "avg_pool1d",
    "avg_pool3d",
    "avg_pool_v2",
    "max_pool1d",
    "max_pool3d",
    "max_pool_v2",
    "max_pool_with_argmax",
    "pool",
]

Attrs = dict[str, Any]
Known = tuple[int, ...]
Routine = Callable[..., None]
_VOLUMES = ("NDHWC", "NCDHW")
_ATTRS = {"ksize": ..., "strides": ..., "padding": ..., "data_format": "NDHWC"}


def _pooled(x: Shape, *, attrs: Attrs) -> Sizes:
    return Windows(attrs, _VOLUMES).pooled_shape(x)


class _Volume:
    """A 3-D pool as two 2-D pools: of each plane, and then of the results along the depth.

    For the second, a whole plane counts as the channels of one pixel.
    """

    def __init__(self, x: Known, attrs: Attrs) -> None:
        self.windows = Windows(attrs, _VOLUMES)
        deep, down, across = self.windows.pool_slides(x)
        batch, depth, height, width, channels = self.shape = self.windows.channels_last(x)
        self.pooled = batch, deep.outputs, down.outputs, across.outputs, channels
        plane = math.prod(self.pooled[2:])
        self.slides = (down, across), (deep, Slide(1, 1, 1, 1, 0, 1))
        self.inputs = (batch * depth, height, width, channels), (batch, depth, 1, plane)
        self.outputs = (batch * depth, *self.pooled[2:]), (batch, deep.outputs, 1, plane)

    def _stage(self, routine: Routine, at: int, given: list[Any], out: Known) -> ir.Value:
        inputs = [ir.reshape(value, shape) for value, shape in given]
        return ir.call(routine, inputs, [(out, inputs[-1].dtype)], self.slides[at])[0]

    def maxima(self, x: ir.Value, y: ir.Value) -> list[list[Any]]:
        """What each stage of a max pool took and gave."""
        x, y = self.windows.enter(x), self.windows.enter(y)
        planes = self._stage(kernels.max_pool, 0, [(x, self.inputs[0])], self.outputs[0])
        stages = zip([(x, planes), (planes, y)], self.inputs, self.outputs, strict=True)
        return [list(zip(values, shapes, strict=True)) for values, *shapes in stages]

    def forward(self, routine: Routine, x: ir.Value, known: Any = ([], [])) -> ir.Value:
        x = self.windows.enter(x)
        for at in 0, 1:
            x = self._stage(routine, at, [*known[at], (x, self.inputs[at])], self.outputs[at])
        return self.windows.leave(ir.reshape(x, self.pooled))

    def backward(self, routine: Routine, dy: ir.Value, known: Any = ([], [])) -> ir.Value:
        dy = self.windows.enter(dy)
        for at in 1, 0:
            dy = self._stage(routine, at, [*known[at], (dy, self.outputs[at])], self.inputs[at])
        return self.windows.leave(ir.reshape(dy, self.shape))


MAX_3D = Op("MaxPool3D", "input: T -> T", attrs=_ATTRS, T=FLOATS)
MAX_3D.shape(_pooled)
MAX_3D.check(require_room)
MAX_3D.lowering(lambda x, *, attrs: _Volume(x.shape, attrs).forward(kernels.max_pool, x))
MAX_3D.gradient(lambda op, dy: MAX_3D_GRAD(op.inputs[0], op.outputs[0], dy, **op.attrs))

MAX_3D_GRAD: Op = Op(
    "MaxPool3DGrad",
    "orig_input: TInput, orig_output: TInput, grad: T -> T",
    attrs=_ATTRS,
    T=FLOATS,
    TInput=FLOATS,
)
MAX_3D_GRAD_GRAD = Op(
    "MaxPool3DGradGrad", "orig_input: T, orig_output: T, grad: T -> T", attrs=_ATTRS, T=FLOATS
)


@MAX_3D_GRAD.shape
def _(x: Shape, y: Shape, dy: Shape, *, attrs: Attrs) -> Shape:
    sizes.merge(_pooled(x, attrs=attrs), sizes.merge(y, dy))
    return sizes.with_rank(x, 5, "the input")


@MAX_3D_GRAD.lowering
def _(x: ir.Value, y: ir.Value, dy: ir.Value, *, attrs: Attrs) -> ir.Value:
    volume = _Volume(x.shape, attrs)
    return volume.backward(kernels.max_pool_gradient, dy, volume.maxima(x, y))


@MAX_3D_GRAD_GRAD.shape
def _(x: Shape, y: Shape, ddx: Shape, *, attrs: Attrs) -> Shape:
    return sizes.merge(_pooled(sizes.merge(x, ddx), attrs=attrs), y)


@MAX_3D_GRAD_GRAD.lowering
def _(x: ir.Value, y: ir.Value, ddx: ir.Value, *, attrs: Attrs) -> ir.Value:
    volume = _Volume(x.shape, attrs)
    return volume.forward(kernels.at_maximum, ddx, volume.maxima(x, y))


@MAX_3D_GRAD.gradient
@MAX_3D_GRAD_GRAD.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor]:
    other = MAX_3D_GRAD_GRAD if op.definition is MAX_3D_GRAD else MAX_3D_GRAD
    return [*map(ops.zeros_like, op.inputs[:2]), other(*op.inputs[:2], dz, **op.attrs)]


AVG_3D = Op("AvgPool3D", "input: T -> T", attrs=_ATTRS, T=FLOATS)
AVG_3D.shape(_pooled)
AVG_3D.check(require_room)
AVG_3D.lowering(lambda x, *, attrs: _Volume(x.shape, attrs).forward(kernels.avg_pool, x))
AVG_3D.gradient(lambda op, dy: AVG_3D_GRAD(ops.shape(op.inputs[0]), dy, **op.attrs))

AVG_3D_GRAD: Op = Op(
    "AvgPool3DGrad",
    "orig_input_shape: int32, grad: T -> T",
    attrs=_ATTRS,
    static=["orig_input_shape"],
    T=FLOATS,
)
AVG_3D_GRAD.lowering(
    lambda _, dy, *, out, attrs: _Volume(out, attrs).backward(kernels.avg_pool_gradient, dy)
)
AVG_3D_GRAD.gradient(lambda op, dz: [None, AVG_3D(dz, **op.attrs)])


@AVG_3D_GRAD.shape
def _(x: Static, dy: Shape, *, attrs: Attrs) -> Shape:
    sizes.merge(_pooled(x.as_shape(), attrs=attrs), dy)
    return sizes.with_rank(x.as_shape(), 5, "the input")


def _of_sequences(images: Callable[..., Tensor], label: str, what: str) -> Callable[..., Tensor]:
    def function(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str = "NWC",
        name: str | None = None,
    ) -> Tensor:
        row = Row(data_format)
        with ops.name_scope(name, label, [input]) as scope:
            x = ops.expand_dims(input, row.axis)
            ksize, strides = row.per_axis(ksize, "ksize"), row.per_axis(strides, "strides")
            return ops.squeeze(images(x, ksize, strides, padding, row.layout, scope), [row.axis])

    return _named(function, f"{images.__name__}1d", f"The {what} of each window of sequences.")


def _of_volumes(op: Op, label: str, what: str) -> Callable[..., Tensor]:
    def function(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str = "NDHWC",
        name: str | None = None,
    ) -> Tensor:
        layout = data_format or "NDHWC"
        ksize, strides = per_axis(ksize, layout, "ksize"), per_axis(strides, layout, "strides")
        return op(
            input, ksize=ksize, strides=strides, padding=padding, data_format=layout, name=name
        )

    return _named(function, label, f"The {what} of each window of volumes.")


def _of_any_rank(by_rank: list[Any], label: str, what: str) -> Callable[..., Tensor]:
    def function(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str | None = None,
        name: str | None = None,
    ) -> Tensor:
        x = ops.convert_to_tensor(input, name="input")
        if x.sizes is None and data_format is None:
            raise ValueError("The input's rank must be known, or else data_format given")
        rank = len(data_format or "") if x.sizes is None else len(x.sizes)
        layout = layout_of(rank - 2, data_format)
        return by_rank[rank - 3](x, ksize, strides, padding, layout, name)

    return _named(function, label, f"The {what} of each window of sequences, images or volumes.")


def _named(function: Callable[..., Tensor], name: str, summary: str) -> Callable[..., Tensor]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


max_pool1d = _of_sequences(ops.max_pool, "MaxPool1d", "maximum")
avg_pool1d = _of_sequences(ops.avg_pool, "AvgPool1D", "mean")
max_pool3d = _of_volumes(MAX_3D, "max_pool3d", "maximum")
avg_pool3d = _of_volumes(AVG_3D, "avg_pool3d", "mean")
max_pool_v2 = _of_any_rank([max_pool1d, ops.max_pool, max_pool3d], "max_pool_v2", "maximum")
avg_pool_v2 = _of_any_rank([avg_pool1d, ops.avg_pool, avg_pool3d], "avg_pool_v2", "mean")


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """A "MAX" or an "AVG" pool over 1 to 3 axes, which may be dilated."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"pooling_type must be 'MAX' or 'AVG', not {pooling_type!r}")
    layout, rates = layout_of(len(window_shape), data_format), dilation_rate
    strides, rates = strides_and_dilations(
        strides, one_of("dilations", dilations, "dilation_rate", rates), layout
    )
    window = per_axis(window_shape, layout, "window_shape")
    if padding == "SAME" and max(rates) > 1:
        raise ValueError("pooling with SAME padding is not implemented for dilation_rate > 1")
    if any(stride > size for stride, size in zip(strides, window, strict=True)):
        raise ValueError(f"strides, {strides}, must not be larger than the window, {window}")
    function = max_pool_v2 if pooling_type == "MAX" else avg_pool_v2
    with ops.name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:
        x = ops.convert_to_tensor(input, name="input")
        sizes.with_rank(x.sizes, len(layout), "The input of this window_shape")
        return with_space_to_batch(
            x,
            [rates[axis] for axis in spatial_axes(layout)],
            padding,
            lambda x, _, padding: function(x, window, strides, padding, layout, scope),
            data_format=layout,
        )


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


WITH_ARGMAX = Op(
    "MaxPoolWithArgmax",
    "input: T -> T, Targmax",
    attrs={
        "ksize": ...,
        "strides": ...,
        "padding": ...,
        "Targmax": dtypes.int64,
        "include_batch_in_index": False,
    },
    T=REALS,
    Targmax=INDICES,
)


def _plain(attrs: Attrs) -> Attrs:
    return {"data_format": "NHWC", **{key: attrs[key] for key in ("ksize", "strides", "padding")}}


WITH_ARGMAX.check(require_room)
WITH_ARGMAX.shape(lambda x, *, attrs: [Windows(_plain(attrs)).pooled_shape(x)] * 2)
WITH_ARGMAX.gradient(
    lambda op, dy, _: MAX_POOL_GRAD(op.inputs[0], op.outputs[0], dy, **_plain(op.attrs))
)


@WITH_ARGMAX.lowering
def _(x: ir.Value, *, Targmax: DType, out: list[Known], attrs: Attrs) -> list[ir.Value]:
    slides = Windows(_plain(attrs)).pool_slides(x.shape)
    (y,) = ir.call(kernels.max_pool, [x], [(out[0], x.dtype)], slides)
    _, height, width, channels = x.shape
    # The pixels' numbers are pooled as floats, which must hold them exactly.
    kind = x.dtype if x.dtype.kind == "f" and height * width <= 2**24 else np.dtype(np.float64)
    pixels = ir.reshape(ir.iota([height * width], 0), (height, width, 1))
    inputs = [ir.cast(value, kind) for value in (x, y, ir.broadcast(pixels, x.shape))]
    (chosen,) = ir.call(kernels.at_maximum, inputs, [(y.shape, kind)], slides)
    pixel = ir.cast(chosen, Targmax.storage)
    if attrs["include_batch_in_index"]:
        pixel = pixel + ir.iota(y.shape, 0, pixel.dtype) * (height * width)
    return [y, pixel * channels + ir.iota(y.shape, 3, pixel.dtype)]


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> MaxPoolWithArgmax:
    """`max_pool`, and each maximum's place in its flattened image, or in the flattened batch."""
    if data_format != "NHWC":
        raise ValueError(f"data_format must be 'NHWC', not {data_format!r}")
    found = WITH_ARGMAX(
        input,
        ksize=per_axis(ksize, data_format, "ksize"),
        strides=per_axis(strides, data_format, "strides"),
        padding=padding,
        Targmax=one_of("output_dtype", output_dtype, "Targmax", Targmax),
        include_batch_in_index=include_batch_in_index,
        name=name,
    )
    return MaxPoolWithArgmax(*found)
