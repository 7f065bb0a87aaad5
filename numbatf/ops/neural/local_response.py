"""Local response normalization: each channel over the size of its neighbours."""

import functools
import operator
from typing import Any

from numbatf import ir
from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import FLOATS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.indexing.padding import padded

__all__ = ["local_response_normalization", "lrn"]

Attrs = dict[str, Any]
_ATTRS = {"depth_radius": 5, "bias": 1.0, "alpha": 1.0, "beta": 0.5}
_TYPES = FLOATS - {dtypes.float64}

LRN = Op("LRN", "input: T -> T", attrs=_ATTRS, T=_TYPES)
LRN_GRAD = Op(
    "LRNGrad", "input_grads: T, input_image: T, output_image: T -> T", attrs=_ATTRS, T=_TYPES
)
LRN.gradient(lambda op, dy: LRN_GRAD(dy, op.inputs[0], op.outputs[0], **op.attrs))


@LRN.shape
@LRN_GRAD.shape
def _(*images: Shape) -> Shape:
    return sizes.with_rank(functools.reduce(sizes.merge, images), 4, "the input")


def _neighbours(x: ir.Value, radius: int) -> ir.Value:
    """The sum of the channels within `radius` of each."""
    if radius < 0:
        raise ValueError(f"depth_radius must not be negative, but is {radius}")
    channels, whole = x.shape[3], [slice(None)] * 3
    radius = min(radius, channels)
    wide = padded(x, [[0, 0]] * 3 + [[radius, radius]])
    shifts = (ir.index(wide, *whole, slice(at, at + channels)) for at in range(2 * radius + 1))
    return functools.reduce(operator.add, shifts)


def _norm_and_factor(x: ir.Value, attrs: Attrs) -> tuple[ir.Value, ir.Value]:
    norm, beta = (
        attrs["bias"] + attrs["alpha"] * _neighbours(x * x, attrs["depth_radius"]),
        attrs["beta"],
    )
    if beta not in (0.5, 0.75):
        return norm, ir.apply("power", norm, -beta)
    root = ir.apply("sqrt", norm)
    return norm, 1 / (root if beta == 0.5 else root * ir.apply("sqrt", root))


LRN.lowering(lambda x, *, attrs: x * _norm_and_factor(x, attrs)[1])


@LRN_GRAD.lowering
def _(dy: ir.Value, x: ir.Value, y: ir.Value, *, attrs: Attrs) -> ir.Value:
    norm, factor = _norm_and_factor(x, attrs)
    pull = _neighbours(dy * y / norm, attrs["depth_radius"])
    return dy * factor - 2 * attrs["alpha"] * attrs["beta"] * x * pull


def lrn(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """input / (bias + alpha * the sum of squares over the nearby channels) ** beta."""
    numbers = {"bias": float(bias), "alpha": float(alpha), "beta": float(beta)}
    return LRN(input, depth_radius=int(depth_radius), name=name, **numbers)


local_response_normalization = lrn
