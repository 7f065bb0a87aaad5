"""Grey-scale dilation and erosion."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.dtypes import REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import one_of
from numbatf.ops.neural.listed import Listed
from numbatf.ops.windows import Windows

__all__ = ["dilation2d", "erosion2d"]

Attrs = dict[str, Any]
_ATTRS = {"strides": ..., "rates": ..., "padding": ...}
_GRADIENT = "input: T, filter: T, out_backprop: T -> T"

DILATION = Op("Dilation2D", "input: T, filter: T -> T", attrs=_ATTRS, T=REALS)
TO_INPUT = Op("Dilation2DBackpropInput", _GRADIENT, attrs=_ATTRS, T=REALS)
TO_FILTER = Op("Dilation2DBackpropFilter", _GRADIENT, attrs=_ATTRS, T=REALS)
TO_INPUT.shape(lambda x, w, dy: x)
TO_FILTER.shape(lambda x, w, dy: w)
DILATION.gradient(lambda op, dy: [to(*op.inputs, dy, **op.attrs) for to in (TO_INPUT, TO_FILTER)])


def _windows(attrs: Attrs) -> Windows:
    return Windows({**attrs, "dilations": attrs["rates"], "data_format": "NHWC"})


@DILATION.shape
def _output_shape(x: Shape, w: Shape, *, attrs: Attrs) -> Sizes:
    x, w = sizes.with_rank(x, 4, "the input"), sizes.with_rank(w, 3, "the filter")
    channels = sizes.merge_size(x[3], w[2], "The input's and the filter's numbers of channels")
    return (x[0], *_windows(attrs).output_sizes(x, w[:2]), channels)


def _sums(x: ir.Value, w: ir.Value, attrs: Attrs) -> tuple[Listed, ir.Value]:
    places = []
    for axis in _windows(attrs).slides(x.shape, w.shape[:2]):
        shape = axis.taps, axis.outputs
        places.append(
            ir.iota(shape, 0) * axis.dilation + ir.iota(shape, 1) * axis.stride - axis.before
        )
    windows = Listed(x.shape, *places)
    return windows, windows.under(x) + ir.reshape(w, (*w.shape[:2], 1, 1, w.shape[2]))


@DILATION.lowering
def _(x: ir.Value, w: ir.Value, *, attrs: Attrs) -> ir.Value:
    windows, sums = _sums(x, w, attrs)
    return windows.maximum(sums)


def _claims(x: ir.Value, w: ir.Value, dy: ir.Value, attrs: Attrs) -> tuple[Listed, ir.Value]:
    sizes.merge(_output_shape(x.shape, w.shape, attrs=attrs), dy.shape)
    windows, sums = _sums(x, w, attrs)
    return windows, windows.to_first_maximum(sums, dy)


TO_INPUT.lowering(lambda x, w, dy, *, attrs: Listed.added_back(*_claims(x, w, dy, attrs)))
TO_FILTER.lowering(
    lambda x, w, dy, *, attrs: ir.reduce("add", _claims(x, w, dy, attrs)[1], [0, 3, 4])
)


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: str | None = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The largest of input + filter in each window. The filter is [height, width, channels]."""
    w, rates = (
        one_of("filters", filters, "filter", filter),
        one_of("dilations", dilations, "rates", rates),
    )
    return DILATION(input, w, strides=strides, rates=rates, padding=padding, name=name)


def erosion2d(
    value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """The least of value - the reversed kernel in each window."""
    with ops.name_scope(name, "erosion2d", [value, kernel]) as scope:
        x, w = ops.negative(value), ops.reverse(kernel, [0, 1])
        return ops.negative(dilation2d(x, w, strides, rates, padding, scope))
