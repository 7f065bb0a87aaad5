"""Floats as small integers that stand for the steps of a range, and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf import ir
from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.dtypes import QUANTIZED, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor

__all__ = ["QUANTIZED_DTYPES", "dequantize", "quantize", "quantize_v2"]


QUANTIZED_DTYPES = QUANTIZED | {dtype._as_ref for dtype in QUANTIZED}

_MODES = "MIN_COMBINED", "MIN_FIRST", "SCALED"
_ROUNDINGS = "HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"


def round_away(x: ir.Value) -> ir.Value:
    """The nearest whole number, and the one further from zero on a tie."""
    whole = ir.apply("trunc", x)
    return ir.select(abs(x - whole) >= 0.5, whole + ir.apply("copysign", 1, x), whole)


def clamp(x: ir.Value, low: Any, high: Any) -> ir.Value:
    return ir.maximum(ir.minimum(x, high), low)


def _check_choice(what: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise ValueError(f"{what} must be one of {', '.join(allowed)}, not {value!r}")


def _checked_shape(x: Shape, low: Shape, high: Shape, *, mode: str) -> Shape:
    _check_choice("mode", mode, _MODES)
    sizes.with_rank(low, 0, "min_range")
    sizes.with_rank(high, 0, "max_range")
    return x


QUANTIZE = Op(
    "QuantizeV2",
    "input: float32, min_range: float32, max_range: float32 -> T, float32, float32",
    attrs={"T": ..., "mode": _MODES[0], "round_mode": _ROUNDINGS[0]},
    T=QUANTIZED,
)


@QUANTIZE.shape
def _(x: Shape, low: Shape, high: Shape, *, mode: str, round_mode: str) -> list[Shape]:
    _check_choice("round_mode", round_mode, _ROUNDINGS)
    return [_checked_shape(x, low, high, mode=mode), (), ()]


@QUANTIZE.lowering
def _(
    x: ir.Value,
    low: ir.Value,
    high: ir.Value,
    *,
    T: DType,
    mode: str,
    round_mode: str,
    context: Context,
) -> list[ir.Value]:
    if round_mode == "HALF_TO_EVEN" and mode != "SCALED":
        raise ValueError(f"HALF_TO_EVEN is only for the mode SCALED, not {mode}")
    context.require(~(high < low), lambda: "max_range must not be below min_range")
    least, most = np.iinfo(T.storage).min, np.iinfo(T.storage).max
    # The range is widened to hold zero, and so that it is not empty.
    margin = ir.maximum(ir.maximum(abs(low), abs(high)), 1) / 100
    low = ir.minimum(low, 0)
    high = ir.maximum(ir.maximum(high, low + margin), 0)
    scale = ir.cast((most - least) / ir.cast(high - low, np.float64), np.float32)
    if mode == "SCALED":
        # The side that would overflow first sets the scale, and the other is widened to match.
        scale = ir.minimum(most / high, least / -abs(low)) if least else most / high
        low, high = least / scale, most / scale
        steps = clamp(x, low, high) * scale
        steps = ir.apply("rint", steps) if round_mode == "HALF_TO_EVEN" else round_away(steps)
    elif mode == "MIN_FIRST":
        steps = round_away(x * scale) - (round_away(low * scale) - least)
    else:
        steps = round_away((clamp(x, low, high) - low) * scale + least)
    highest = min(most, 2**31 - 128)  # the last int32 that float32 can hold
    return [ir.cast(clamp(steps, least, highest), T.storage), low, high]


class Quantized(NamedTuple):
    output: Tensor
    output_min: Tensor
    output_max: Tensor


def quantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    round_mode: str = "HALF_AWAY_FROM_ZERO",
    name: str | None = None,
) -> Quantized:
    """Floats as the quantized dtype `T`, with the ends of the range that was really used."""
    return Quantized(
        *QUANTIZE(input, min_range, max_range, T=T, mode=mode, round_mode=round_mode, name=name)
    )


def quantize_v2(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    name: str | None = None,
    round_mode: str = "HALF_AWAY_FROM_ZERO",
) -> Quantized:
    """`quantize`, with its last two arguments the other way round."""
    return quantize(input, min_range, max_range, T, mode, round_mode, name)


DEQUANTIZE = Op(
    "Dequantize",
    "input: T, min_range: float32, max_range: float32 -> float32",
    attrs={"mode": _MODES[0]},
    T=QUANTIZED,
)
DEQUANTIZE.shape(_checked_shape)


@DEQUANTIZE.lowering
def _(x: ir.Value, low: ir.Value, high: ir.Value, *, mode: str) -> ir.Value:
    least, most, steps = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max, ir.cast(x, np.float32)
    if mode == "SCALED":
        return steps * (ir.maximum(low / least, high / most) if least else high / most)
    scale = (high - low) / (most - least)
    if mode == "MIN_FIRST":
        low = ir.select(scale.eq(0), low, round_away(low / scale) * scale)
    return (steps - least) * scale + low


def dequantize(
    input: Any, min_range: Any, max_range: Any, mode: str = "MIN_COMBINED", name: str | None = None
) -> Tensor:
    """The floats for which a quantized tensor stands."""
    return DEQUANTIZE(input, min_range, max_range, mode=mode, name=name)
