"""Rounding floats as quantizing would, for training a model that will be quantized."""

from typing import Any, NamedTuple

import numpy as np

from numbatf import ir
from numbatf.graph import sizes
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import same_shape
from numbatf.ops.maths.quantizing import clamp, round_away

__all__ = [
    "fake_quant_with_min_max_args",
    "fake_quant_with_min_max_args_gradient",
    "fake_quant_with_min_max_vars",
    "fake_quant_with_min_max_vars_gradient",
    "fake_quant_with_min_max_vars_per_channel",
    "fake_quant_with_min_max_vars_per_channel_gradient",
]


_STEPS = {"num_bits": 8, "narrow_range": False}


class Gradients(NamedTuple):
    backprops_wrt_input: Tensor
    backprop_wrt_min: Tensor
    backprop_wrt_max: Tensor


def _grid(low: ir.Value, high: ir.Value, attrs: dict[str, Any]) -> tuple[ir.Value, ...]:
    """The ends and the step of a range that has been moved until one step falls on zero."""
    if not 2 <= attrs["num_bits"] <= 16:
        raise ValueError(f"num_bits must be from 2 to 16, but is {attrs['num_bits']}")
    first, last = int(attrs["narrow_range"]), 2 ** attrs["num_bits"] - 1
    step = (high - low) / (last - first)
    zero = round_away(clamp(first - low / step, first, last))
    return (first - zero) * step, (last - zero) * step, step


def _rounded(x: ir.Value, low: ir.Value, high: ir.Value, *, attrs: dict[str, Any]) -> ir.Value:
    start, stop, step = _grid(low, high, attrs)
    result = ir.apply("floor", (clamp(x, start, stop) - start) / step + 0.5) * step + start
    return ir.select(low.eq(0) & high.eq(0), 0, result)


def _shares(
    dy: ir.Value, x: ir.Value, low: ir.Value, high: ir.Value, *, attrs: dict[str, Any]
) -> list[ir.Value]:
    """The gradient goes to an element inside the range, and else to the end that it passed."""
    start, stop, _ = _grid(low, high, attrs)
    inside = ((x >= start) & (x <= stop)) | (low.eq(0) & high.eq(0))
    inner, *ends = (dy * ir.cast(mask, dy.dtype) for mask in (inside, x < start, x > stop))
    return [inner, *(ir.reduce("add", end, range(x.rank - low.rank)) for end in ends)]


def _fixed_range(attrs: dict[str, Any]) -> list[ir.Value]:
    if not attrs["min"] < attrs["max"]:
        raise ValueError(f"min must be below max, but they are {attrs['min']} and {attrs['max']}")
    return [ir.constant(attrs[end], np.float32) for end in ("min", "max")]


_FIXED = {"min": -6.0, "max": 6.0, **_STEPS}
ARGS = Op("FakeQuantWithMinMaxArgs", "inputs: float32 -> float32", attrs=_FIXED)
ARGS.shape(same_shape)
ARGS.lowering(lambda x, *, attrs: _rounded(x, *_fixed_range(attrs), attrs=attrs))
ARGS.gradient(lambda op, dy: ARGS_GRADIENT(dy, *op.inputs, **op.attrs))
ARGS_GRADIENT: Op = Op(
    ARGS.name + "Gradient", "gradients: float32, inputs: float32 -> float32", attrs=_FIXED
)
ARGS_GRADIENT.shape(sizes.merge)
ARGS_GRADIENT.lowering(lambda dy, x, *, attrs: _shares(dy, x, *_fixed_range(attrs), attrs=attrs)[0])


def _with_range_inputs(name: str, rank: int) -> tuple[Op, Op]:
    """An op and its gradient, where each end of the range is a scalar or a vector."""
    inputs = "inputs: float32, min: float32, max: float32"
    forward = Op(name, f"{inputs} -> float32", attrs=_STEPS)
    back = Op(
        name + "Gradient",
        f"gradients: float32, {inputs} -> float32, float32, float32",
        attrs=_STEPS,
    )

    def shapes(x: Shape, low: Shape, high: Shape) -> list[Shape]:
        ends: Shape = sizes.with_rank(sizes.merge(low, high), rank, "min and max")
        if x is not None and rank:
            ends = sizes.merge(x[-1:], ends, "There must be one range for each channel:")
        return [x, ends, ends]

    forward.shape(lambda *given: shapes(*given)[0])
    forward.lowering(_rounded)
    forward.gradient(lambda op, dy: back(dy, *op.inputs, **op.attrs))
    back.shape(lambda dy, x, low, high: shapes(sizes.merge(dy, x), low, high))
    back.lowering(_shares)
    return forward, back


VARS, VARS_GRADIENT = _with_range_inputs("FakeQuantWithMinMaxVars", 0)
CHANNELS, CHANNELS_GRADIENT = _with_range_inputs("FakeQuantWithMinMaxVarsPerChannel", 1)


def fake_quant_with_min_max_args(
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each element, moved to the nearest of 2 ** num_bits steps from about `min` to `max`."""
    return ARGS(inputs, min=min, max=max, num_bits=num_bits, narrow_range=narrow_range, name=name)


def fake_quant_with_min_max_args_gradient(
    gradients: Any,
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """What flows back through `fake_quant_with_min_max_args`."""
    return ARGS_GRADIENT(
        gradients, inputs, min=min, max=max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_vars(
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """As `fake_quant_with_min_max_args`, with a range that is given by tensors and can learn."""
    return VARS(inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name)


def fake_quant_with_min_max_vars_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Gradients:
    """What flows back through `fake_quant_with_min_max_vars`."""
    return Gradients(
        *VARS_GRADIENT(
            gradients, inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
        )
    )


def fake_quant_with_min_max_vars_per_channel(
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """As `fake_quant_with_min_max_vars`, with a range for each index of the last axis."""
    return CHANNELS(inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name)


def fake_quant_with_min_max_vars_per_channel_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Gradients:
    """What flows back through `fake_quant_with_min_max_vars_per_channel`."""
    return Gradients(
        *CHANNELS_GRADIENT(
            gradients, inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
        )
    )
