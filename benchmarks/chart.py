"""Draws the ratios in a page's tables as bars: python -m benchmarks.chart PAGE.md CHART.svg"""

import html
import math
import re
import sys
from pathlib import Path

_ROW = re.compile(r"^\| (.+?) +\|.* [mu]?s \|.* ([\d.]+)x \| +([\d.]+)x \|$", re.MULTILINE)
_LEFT, _OCTAVE, _PITCH, _TOP = 400, 70, 22, 44
_SERIES = ("fastest TensorFlow", "#e08a1e"), ("faster of TensorFlow and PyTorch", "#2b6cb0")


def _x(ratio: float) -> float:
    return round(_LEFT + _OCTAVE * math.log2(ratio), 1)


def _text(x: float, y: float, text: str, anchor: str, colour: str = "#222") -> str:
    return (
        f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{html.escape(text)}</text>'
    )


def svg(page: str) -> str:
    """Two bars for each workload, from 1x, on a scale of doublings."""
    rows = _ROW.findall(page)
    height, parts = _TOP + _PITCH * len(rows) + 8, []
    for ratio in (2**power for power in range(6)):
        parts.append(f'<path d="M{_x(ratio)} {_TOP - 4}V{height}" stroke="#ccc"/>')
        parts.append(_text(_x(ratio), _TOP - 8, f"{ratio}x", "middle"))
    for side, (title, colour) in enumerate(_SERIES):
        parts.append(_text(_LEFT - 180 + 200 * side, 16, f"■ over the {title}", "start", colour))
    for number, (name, *ratios) in enumerate(rows):
        top = _TOP + _PITCH * number
        parts.append(_text(_LEFT - 60, top + 13, name, "end"))
        for side, (ratio, (_, colour)) in enumerate(zip(ratios, _SERIES, strict=True)):
            line = f"M{_LEFT} {top + 5 + 8 * side}H{_x(float(ratio))}"
            parts.append(f'<path d="{line}" stroke="{colour}" stroke-width="7"/>')
    size = f'width="800" height="{height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    target.write_text(svg(source.read_text("utf-8")), "utf-8")
