"""Ops that copy out what lies under each position of a sliding window."""

import itertools
from collections.abc import Sequence
from typing import Any

from numbatf import ir, ops
from numbatf.graph import errors, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import NUMBERS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import one_of
from numbatf.ops.indexing.padding import padded
from numbatf_kernels.memory import c_strides
from numbatf_kernels.window import Slide, slide

__all__ = ["extract_image_patches", "extract_volume_patches"]

Known = tuple[int, ...]
_GEOMETRY = ("ksizes", "strides", "rates")


def _geometry(rank: int, attrs: dict[str, Any]) -> list[Sequence[int]]:
    lists = [attrs.get(key, (1,) * rank) for key in _GEOMETRY]
    if any(len(own) != rank for own in lists):
        raise ValueError(f"the sizes, strides and rates must each be {rank} numbers, not {lists}")
    return list(zip(*lists, strict=True))


def _patches_shape(x: Shape, rank: int, attrs: dict[str, Any]) -> Shape:
    batch, *space, channels = sizes.with_rank(x, rank, "the input")
    if attrs["padding"] not in ("SAME", "VALID"):
        raise ValueError(f"padding must be 'SAME' or 'VALID', not {attrs['padding']!r}")
    counts = [
        None if size is None else slide(size, taps, stride, rate, attrs["padding"]).outputs
        for size, (taps, stride, rate) in zip(space, _geometry(rank, attrs)[1:], strict=False)
    ]
    return (batch, *counts, sizes.product([*attrs["ksizes"][1:-1], channels]))


class _Patches:
    """Patches as a walk through the padded input: batch, positions, taps, channels."""

    def __init__(self, x: Known, context: Context) -> None:
        attrs = context.op.attrs
        first, *axes, last = _geometry(len(x), attrs)
        if {*first, *last} != {1}:
            raise context.error(
                "patches cannot span the batch or the channels", errors.UnimplementedError
            )
        self.slides: list[Slide] = [
            slide(size, taps, stride, rate, attrs["padding"])
            for size, (taps, stride, rate) in zip(x[1:], axes, strict=False)
        ]
        borders = [[s.before, max(s.reach - s.size - s.before, 0)] for s in self.slides]
        self.paddings = [[0, 0], *borders, [0, 0]]
        self.whole = [size + sum(pair) for size, pair in zip(x, self.paddings, strict=True)]
        item, *steps, _ = c_strides(self.whole)
        self.tap_strides = [step * s.dilation for step, s in zip(steps, self.slides, strict=True)]
        moves = [step * s.stride for step, s in zip(steps, self.slides, strict=True)]
        self.strides = [item, *moves, *self.tap_strides, 1]
        self.shape = [
            x[0],
            *(s.outputs for s in self.slides),
            *(s.taps for s in self.slides),
            x[-1],
        ]


def _extracting(name: str, rank: int, keys: Sequence[str]) -> Op:
    required = dict.fromkeys([*keys, "padding"], ...)
    op = Op(name, f"{'images' if rank == 4 else 'input'}: T -> T", attrs=required)
    op.shape(lambda x, *, attrs: _patches_shape(x, rank, attrs))
    adding = Op(
        f"_{name}Grad", "shape: int32, dy: T -> T", attrs=required, static=["shape"], T=NUMBERS
    )
    adding.lowering(_added_back)
    adding.gradient(lambda own, dz: [None, op(dz, **own.attrs)])

    @adding.shape
    def _(shape: Static, dy: Shape) -> Shape:
        return shape.as_shape()

    @op.lowering
    def _(x: ir.Value, *, out: Known, context: Context) -> ir.Value:
        walk = _Patches(x.shape, context)
        return ir.reshape(ir.view(padded(x, walk.paddings), walk.shape, walk.strides), out)

    @op.gradient
    def _(own: Operation, dy: Tensor) -> Tensor:
        return adding(ops.shape(own.inputs[0]), dy, **{key: own.attrs[key] for key in required})

    return op


def _added_back(shape: ir.Value, dy: ir.Value, *, out: Known, context: Context) -> ir.Value:
    walk = _Patches(out, context)
    total, taps = ir.full(walk.whole, 0, dy.dtype), ir.reshape(dy, walk.shape)
    # Taps that span less than a stride never meet in one pixel, so one loop can add them all.
    runs = [(s.stride - 1) // s.dilation + 1 for s in walk.slides]
    starts = [range(0, s.taps, run) for s, run in zip(walk.slides, runs, strict=True)]
    for corner in itertools.product(*starts):
        chosen = [slice(at, at + run) for at, run in zip(corner, runs, strict=True)]
        start = sum(at * step for at, step in zip(corner, walk.tap_strides, strict=True))
        part = ir.index(taps, *[slice(None)] * (len(out) - 1), *chosen)
        total = ir.put(total, part, walk.strides, start, combine="add")
    return ir.index(total, slice(None), *(slice(s.before, s.before + s.size) for s in walk.slides))


IMAGE_PATCHES = _extracting("ExtractImagePatches", 4, _GEOMETRY)
VOLUME_PATCHES = _extracting("ExtractVolumePatches", 5, _GEOMETRY[:2])


def _numbers(values: Any) -> list[int]:
    return [int(value) for value in values]


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: str | None = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    """An image whose channels are all the pixels under each position of a window, row by row."""
    ksizes = one_of("sizes", sizes, "ksizes", ksizes)
    lists = dict(zip(_GEOMETRY, map(_numbers, (ksizes, strides, rates)), strict=True))
    return IMAGE_PATCHES(images, padding=padding, name=name, **lists)


def extract_volume_patches(
    input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None
) -> Tensor:
    """As `extract_image_patches`, for [batch, planes, height, width, channels] volumes."""
    return VOLUME_PATCHES(
        input, ksizes=_numbers(ksizes), strides=_numbers(strides), padding=padding, name=name
    )
