"""The attributes that convolutions and pools share: layout, strides, dilations and padding."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from numbatf import ir
from numbatf.graph.sizes import Size, Sizes
from numbatf_kernels import window as geometry
from numbatf_kernels.window import Slide

T = TypeVar("T")


class Windows:
    """An op's window attributes, with the channels last whatever its `data_format`."""

    def __init__(self, attrs: Mapping[str, Any], formats: Sequence[str] = ("NHWC", "NCHW")) -> None:
        layout, self.padding = attrs["data_format"], attrs["padding"]
        if layout not in formats:
            raise ValueError(f"data_format must be one of {list(formats)}, not {layout!r}")
        paddings = ["SAME", "VALID"] + ["EXPLICIT"] * ("explicit_paddings" in attrs)
        if self.padding not in paddings:
            raise ValueError(f"padding must be one of {paddings}, not {self.padding!r}")
        self.rank, self.channels_first = len(layout), layout[1] == "C"
        self.strides, self.dilations, self.ksize = (
            self._per_axis(name, attrs.get(name, (1,) * self.rank))
            for name in ("strides", "dilations", "ksize")
        )
        self.paddings: list[Any] = [self.padding] * (self.rank - 2)
        if self.padding == "EXPLICIT":
            flat = attrs["explicit_paddings"]
            pairs = self._per_axis(
                "explicit_paddings", list(zip(flat[::2], flat[1::2], strict=True))
            )
            if any(pairs[0] + pairs[-1]):
                raise ValueError("the batch and the channels cannot be padded")
            self.paddings = list(pairs[1:-1])

    def _per_axis(self, name: str, values: Sequence[T]) -> tuple[T, ...]:
        if len(values) != self.rank:
            raise ValueError(f"{name} must have {self.rank} entries, but is {list(values)}")
        return self.channels_last(values)

    def channels_last(self, items: Sequence[T]) -> tuple[T, ...]:
        return (items[0], *items[2:], items[1]) if self.channels_first else tuple(items)

    def in_layout(self, items: Sequence[T]) -> tuple[T, ...]:
        return (items[0], items[-1], *items[1:-1]) if self.channels_first else tuple(items)

    def enter(self, x: ir.Value) -> ir.Value:
        return ir.transpose(x, self.channels_last(range(self.rank)))

    def leave(self, x: ir.Value) -> ir.Value:
        return ir.transpose(x, self.in_layout(range(self.rank)))

    def output_sizes(self, x: Sizes, taps: Sizes) -> list[Size]:
        """The spatial sizes of the output, for an input whose channels are last."""
        out: list[Size] = []
        for size, count, stride, dilation, padding in self._axes(x, taps):
            count = 1 if count is None and padding == "SAME" else count
            # An unknown size is stood in for, so that the attributes are still checked.
            slide = geometry.slide(
                1 << 40 if size is None else size,
                1 if count is None else count,
                stride,
                dilation,
                padding,
            )
            out.append(None if size is None or count is None else slide.outputs)
        return out

    def slides(self, x: Sequence[int], taps: Sequence[int]) -> tuple[Slide, ...]:
        if {self.strides[0], self.strides[-1], self.dilations[0], self.dilations[-1]} != {1}:
            raise ValueError("strides and dilations over the batch and the channels must be 1")
        return tuple(geometry.slide(*axis) for axis in self._axes(x, taps))

    def _axes(self, x: Sequence[Any], taps: Sequence[Any]) -> list[tuple[Any, ...]]:
        return list(
            zip(x[1:-1], taps, self.strides[1:-1], self.dilations[1:-1], self.paddings, strict=True)
        )


def per_axis(value: Any, data_format: str, name: str) -> list[int]:
    """One number for each axis, from one for all spatial axes or one for each of them."""
    rank = len(data_format)
    values = (
        [1] if value is None else [value] if isinstance(value, numbers.Integral) else list(value)
    )
    if len(values) == rank:
        return [int(item) for item in values]
    if len(values) not in (1, rank - 2):
        raise ValueError(
            f"{name} should be of length 1, {rank - 2} or {rank} but was {len(values)}"
        )
    spatial = [int(item) for item in values] * (rank - 2 if len(values) == 1 else 1)
    return [1, 1, *spatial] if data_format[1] == "C" else [1, *spatial, 1]


def padding_attrs(padding: Any) -> dict[str, Any]:
    if isinstance(padding, str | bytes):
        return {"padding": padding}
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in padding):
        raise ValueError(f"padding must be 'SAME', 'VALID' or a list of pairs, not {padding!r}")
    return {"padding": "EXPLICIT", "explicit_paddings": [int(n) for pair in padding for n in pair]}
