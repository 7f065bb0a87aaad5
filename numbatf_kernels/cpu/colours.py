"""Hue, saturation and value. A vector of pixels is dealt into its three channels, and back."""

import numpy as np

from numbatf_kernels.codegen import native, simd, target
from numbatf_kernels.codegen.builder import Function, Words, either, loop, share
from numbatf_kernels.codegen.simd import Vec
from numbatf_kernels.memory import Span
from numbatf_kernels.tape import Tape, Word


def _hexagon(red: Vec, green: Vec, blue: Vec) -> tuple[Vec, Vec, Vec]:
    """The hue from 0 to 6, the largest channel, and how far below that the smallest is."""
    value = red.max(green).max(blue)
    chroma = value - red.min(green).min(blue)
    is_red, is_green = red.eq(value), green.eq(value)
    lean = is_red.select(green - blue, is_green.select(blue - red, red - green)) / chroma
    hue = is_red.select((lean < 0).select(lean + 6, lean), is_green.select(lean + 2, lean + 4))
    return (chroma > 0).select(hue, 0), value, chroma


def _channels(hue: Vec, value: Vec, chroma: Vec) -> list[Vec]:
    """Undoes `_hexagon`."""
    dips = 2 - abs(hue - 3), abs(hue - 2) - 1, abs(hue - 4) - 1
    return [value - chroma * dip.max(0).min(1) for dip in dips]


def _saturation(value: Vec, chroma: Vec) -> Vec:
    return (value > 0).select(chroma / value, 0)


def _converted(how: str, pixel: list[Vec], amount: Vec) -> list[Vec]:
    if how == "to rgb":
        hue, saturation, value = pixel
        return _channels(hue * 6, value, saturation * value)
    hue, value, chroma = _hexagon(*pixel)
    if how == "to hsv":
        return [hue / 6, _saturation(value, chroma), value]
    if how == "hue":
        turned = hue + amount * 6
        return _channels(turned - (turned / 6).call("floor") * 6, value, chroma)
    return _channels(hue, value, (_saturation(value, chroma) * amount).max(0).min(1) * value)


def convert(tape: Tape, pixels: Span, amount: Span, out: Span, how: str) -> None:
    """`how` is "to hsv", "to rgb", or a change of RGB's "hue" or "saturation" by one `amount`."""
    words: list[Word] = [pixels.at(), amount.at(), out.at(), out.size]
    parts = tape.parts_for(out.size, out.size // 192)
    tape.run(_convert(how, out.dtype), words, f"colours: {how} {out.shape}", parts)


@native.generated
def _convert(how: str, dtype: np.dtype) -> Function:
    function = Function("colours", 3)
    table, part, parts = function.arguments
    words = Words(table)
    pixels, amount, out = (words.pointer(dtype) for _ in range(3))
    size, lanes = words.integer(), target.lanes(dtype.itemsize)
    step = 3 * lanes
    with loop(*share((size + (step - 1)) / step, part, parts)) as turn:
        start = turn * step
        for full in either(start + step <= size):
            mask = None if full else simd.first_lanes(size - start, step)
            mixed = (pixels + start).load(step, mask)
            dealt = [mixed.shuffle(range(channel, step, 3)) for channel in range(3)]
            a, b, c = _converted(how, dealt, amount.load())
            both = range(2 * lanes)
            picks = [at % 3 * lanes + at // 3 for at in range(step)]
            (out + start).store(a.shuffle(both, b).shuffle(picks, c.shuffle(both, c)), mask)
    return function
