"""Max and average pooling."""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops import small_windows
from numbatf.ops.common import one_of
from numbatf.ops.windows import Windows, per_axis, require_room
from numbatf_kernels.cpu import pool

__all__ = ["avg_pool", "avg_pool2d", "max_pool", "max_pool2d"]

Attrs = dict[str, Any]
Known = tuple[int, ...]
_ATTRS = {"ksize": ..., "strides": ..., "padding": ..., "data_format": "NHWC"}
_SMALL: dict[Any, Callable[..., ir.Value]] = {
    pool.max_pool: small_windows.maximum,
    pool.avg_pool: small_windows.average,
    pool.max_pool_gradient: small_windows.maximum_gradient,
}


def _pooled_shape(x: Shape, *, attrs: Attrs) -> Sizes:
    return Windows(attrs).pooled_shape(x)


def _run(
    routine: Callable[..., None], inputs: Sequence[ir.Value], x: Known, out: Known, attrs: Attrs
) -> ir.Value:
    """Calls a pooling routine whose window slides over a tensor of shape `x`."""
    windows = Windows(attrs)
    slides = windows.pool_slides(x)
    result, inputs = (windows.channels_last(out), inputs[0].dtype), list(map(windows.enter, inputs))
    is_small = routine in _SMALL and small_windows.applies(inputs[0], slides)
    if is_small and (routine is not pool.max_pool_gradient or small_windows.tiles(slides)):
        return windows.leave(_SMALL[routine](*inputs, slides))
    return windows.leave(ir.call(routine, inputs, [result], slides)[0])


MAX_POOL = Op("MaxPool", "input: T -> T", attrs=_ATTRS, T=REALS)
MAX_POOL.shape(_pooled_shape)
MAX_POOL.check(require_room)
MAX_POOL.lowering(lambda x, *, out, attrs: _run(pool.max_pool, [x], x.shape, out, attrs))
MAX_POOL.gradient(lambda op, dy: MAX_POOL_GRAD(op.inputs[0], op.outputs[0], dy, **op.attrs))

_GRADIENT = "orig_input: T, orig_output: T, grad: T -> T"
MAX_POOL_GRAD: Op = Op("MaxPoolGrad", _GRADIENT, attrs=_ATTRS, T=FLOATS)
MAX_POOL_GRAD_GRAD = Op("MaxPoolGradGrad", _GRADIENT, attrs=_ATTRS, T=FLOATS)


@MAX_POOL_GRAD.shape
def _(x: Shape, y: Shape, dy: Shape, *, attrs: Attrs) -> Shape:
    sizes.merge(_pooled_shape(x, attrs=attrs), sizes.merge(y, dy))
    return sizes.with_rank(x, 4, "the input")


@MAX_POOL_GRAD.lowering
def _(x: ir.Value, y: ir.Value, dy: ir.Value, *, attrs: Attrs) -> ir.Value:
    return _run(pool.max_pool_gradient, [x, y, dy], x.shape, x.shape, attrs)


@MAX_POOL_GRAD_GRAD.shape
def _(x: Shape, y: Shape, ddx: Shape, *, attrs: Attrs) -> Shape:
    return sizes.merge(_pooled_shape(sizes.merge(x, ddx), attrs=attrs), y)


@MAX_POOL_GRAD_GRAD.lowering
def _(x: ir.Value, y: ir.Value, ddx: ir.Value, *, attrs: Attrs) -> ir.Value:
    return _run(pool.at_maximum, [x, y, ddx], x.shape, y.shape, attrs)


@MAX_POOL_GRAD.gradient
@MAX_POOL_GRAD_GRAD.gradient
def _(op: Operation, dz: Tensor) -> list[Tensor]:
    x, y, _ = op.inputs
    other = MAX_POOL_GRAD_GRAD if op.definition is MAX_POOL_GRAD else MAX_POOL_GRAD
    return [ops.zeros_like(x), ops.zeros_like(y), other(x, y, dz, **op.attrs)]


AVG_POOL = Op("AvgPool", "value: T -> T", attrs=_ATTRS, T=FLOATS)
AVG_POOL.shape(_pooled_shape)
AVG_POOL.check(require_room)
AVG_POOL.lowering(lambda x, *, out, attrs: _run(pool.avg_pool, [x], x.shape, out, attrs))
AVG_POOL.gradient(lambda op, dy: AVG_POOL_GRAD(ops.shape(op.inputs[0]), dy, **op.attrs))

AVG_POOL_GRAD: Op = Op(
    "AvgPoolGrad",
    "orig_input_shape: int32, grad: T -> T",
    attrs=_ATTRS,
    static=["orig_input_shape"],
    T=FLOATS,
)
AVG_POOL_GRAD.lowering(
    lambda _, dy, *, out, attrs: _run(pool.avg_pool_gradient, [dy], out, out, attrs)
)
AVG_POOL_GRAD.gradient(lambda op, dz: [None, AVG_POOL(dz, **op.attrs)])


@AVG_POOL_GRAD.shape
def _(x: Static, dy: Shape, *, attrs: Attrs) -> Shape:
    sizes.merge(_pooled_shape(x.as_shape(), attrs=attrs), dy)
    return sizes.with_rank(x.as_shape(), 4, "the input")


def _pool(
    op: Op,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None,
    name: str | None,
) -> Tensor:
    layout = data_format or "NHWC"
    ksize, strides = per_axis(ksize, layout, "ksize"), per_axis(strides, layout, "strides")
    is_maxout = layout == "NHWC" and ksize == strides == [1, 1, 1, ksize[3]] and ksize[3] > 1
    if op is MAX_POOL and is_maxout:
        return _max_of_channels(x, ksize[3], name)
    return op(x, ksize=ksize, strides=strides, padding=padding, data_format=layout, name=name)


def _max_of_channels(x: Any, count: int, name: str | None) -> Tensor:
    """Maxout: the largest of each run of `count` channels."""
    with ops.name_scope(name, "MaxPool", [x]) as scope:
        *pixels, channels = ops.unstack(ops.shape(x), 4)
        return ops.reduce_max(ops.reshape(x, [*pixels, channels // count, count]), 4, name=scope)


def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The largest element in each window of a batch of images."""
    return _pool(
        MAX_POOL, one_of("input", input, "value", value), ksize, strides, padding, data_format, name
    )


def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """The largest element in each window of a batch of images."""
    return _pool(MAX_POOL, input, ksize, strides, padding, data_format, name or "MaxPool2d")


def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The mean of each window of a batch of images. Padding does not count."""
    return _pool(
        AVG_POOL, one_of("input", input, "value", value), ksize, strides, padding, data_format, name
    )


avg_pool2d = avg_pool
