"""Borders round a tensor: of one value, or of its own mirror image."""

from collections.abc import Iterator
from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import INDICES, NUMBERS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape, Size
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.constants import zeros_of

__all__ = ["pad"]

Known = tuple[int, ...]
Block = tuple[slice, ...]


def margins(paddings: Static, count: Size, what: str = "paddings") -> list[Size] | None:
    """How much `count` rows of [before, after] add to each axis. None if `count` is unknown."""
    rows, columns = sizes.with_rank(paddings.shape, 2, what)
    sizes.merge_size(columns, 2, f"The length of a row of {what} and 2")
    count = sizes.merge_size(rows, count, f"The number of {what} and of axes")
    if count is None:
        return None
    entries = paddings.entries or (None,) * (2 * count)
    if any(entry is not None and entry < 0 for entry in entries):
        raise ValueError(f"{what} must not be negative, but are {list(entries)}")
    return [sizes.total(pair) for pair in zip(entries[::2], entries[1::2], strict=True)]


def _padded_shape(x: Shape, paddings: Static, *value: Shape) -> Shape:
    added = margins(paddings, sizes.rank(x))
    if added is None:
        return None
    return tuple(map(sizes.total, zip(x or (None,) * len(added), added, strict=True)))


def _interior(shape: Known, paddings: list[list[int]]) -> Block:
    return tuple(slice(at, at + size) for size, (at, _) in zip(shape, paddings, strict=True))


def _borders(interior: Block, out: Known) -> Iterator[tuple[int, Block]]:
    """Blocks that cover the border once, each with its axis and made whole by those before it."""
    for axis in reversed(range(len(out))):
        for side in slice(0, interior[axis].start), slice(interior[axis].stop, out[axis]):
            if side.start < side.stop:
                yield axis, (*interior[:axis], side)


def padded(x: ir.Value, paddings: list[list[int]], value: ir.Value | None = None) -> ir.Value:
    """For lowerings: x within a border of `value`, or of zeros."""
    out = tuple(size + sum(pair) for size, pair in zip(x.shape, paddings, strict=True))
    if out == x.shape:
        return x
    value = zeros_of((), x.dtype) if value is None else value
    interior, result = _interior(x.shape, paddings), ir.empty(out, x.dtype)
    for _, block in _borders(interior, out):
        result = ir.place(result, value, *block)
    return ir.place(result, x, *interior) if x.size else ir.broadcast(value, out)


def _pad_gradient(op: Operation, dy: Tensor) -> list[Tensor | None]:
    x, paddings = op.inputs[:2]
    dx = ops.slice(dy, paddings[:, 0], ops.shape(x, out_type=paddings.dtype))
    return [dx, None, None][: len(op.inputs)]


_PADDINGS: dict[str, Any] = {"static": ["paddings"], "Tpaddings": INDICES}
PAD = Op("Pad", "input: T, paddings: Tpaddings -> T", **_PADDINGS)
PAD.shape(_padded_shape)
PAD.lowering(lambda x, paddings: padded(x, ir.known(paddings).tolist()))
PAD.gradient(_pad_gradient)

PAD_V2 = Op("PadV2", "input: T, paddings: Tpaddings, constant_values: T -> T", **_PADDINGS)
PAD_V2.shape(_padded_shape)
PAD_V2.gradient(_pad_gradient)


@PAD_V2.lowering
def _(x: ir.Value, paddings: ir.Value, value: ir.Value) -> ir.Value:
    sizes.with_rank(value.shape, 0, "constant_values")
    return padded(x, ir.known(paddings).tolist(), value)


def _mirrors(interior: Block, out: Known, mode: str) -> Iterator[tuple[Block, Block]]:
    """Each block of the border, and the block whose image it is."""
    if mode not in ("REFLECT", "SYMMETRIC"):
        raise ValueError(f"mode must be 'REFLECT' or 'SYMMETRIC', not {mode!r}")
    skip = int(mode == "REFLECT")
    for axis, block in _borders(interior, out):
        inner, width = interior[axis], block[axis].stop - block[axis].start
        if width > inner.stop - inner.start - skip:
            raise ValueError(
                f"an axis of size {inner.stop - inner.start} is too short for a {mode} padding "
                f"of {width}"
            )
        first = inner.start + skip if block[axis].start == 0 else inner.stop - skip - width
        yield block, (*block[:axis], slice(first + width - 1, first - 1 if first else None, -1))


MIRROR_PAD = Op("MirrorPad", "input: T, paddings: Tpaddings -> T", attrs={"mode": ...}, **_PADDINGS)
MIRROR_PAD.shape(_padded_shape)
MIRROR_PAD.gradient(lambda op, dy: [MIRROR_PAD_GRAD(dy, op.inputs[1], **op.attrs), None])


@MIRROR_PAD.lowering
def _(x: ir.Value, paddings: ir.Value, *, mode: str, out: Known) -> ir.Value:
    if out == x.shape:
        return x
    interior = _interior(x.shape, ir.known(paddings).tolist())
    result = ir.place(ir.empty(out, x.dtype), x, *interior)
    for block, source in _mirrors(interior, out, mode):
        result = ir.place(result, ir.index(result, *source), *block)
    return result


MIRROR_PAD_GRAD: Op = Op(
    "MirrorPadGrad",
    "input: T, paddings: Tpaddings -> T",
    attrs={"mode": ...},
    T=NUMBERS,
    **_PADDINGS,
)
MIRROR_PAD_GRAD.gradient(lambda op, dz: [MIRROR_PAD(dz, op.inputs[1], **op.attrs), None])


def cropped_size(size: Size, margin: Size) -> Size:
    if size is None or margin is None:
        return None
    if margin > size:
        raise ValueError(f"{margin} cannot be cropped from a size of {size}")
    return size - margin


@MIRROR_PAD_GRAD.shape
def _(dy: Shape, paddings: Static) -> Shape:
    added = margins(paddings, sizes.rank(dy))
    return None if added is None else tuple(map(cropped_size, dy or [None] * len(added), added))


@MIRROR_PAD_GRAD.lowering
def _(dy: ir.Value, paddings: ir.Value, *, mode: str, out: Known) -> ir.Value:
    interior = _interior(out, ir.known(paddings).tolist())
    for block, source in reversed(list(_mirrors(interior, dy.shape, mode))):
        dy = ir.place(dy, ir.index(dy, *block), *source, combine="add")
    return ir.index(dy, *interior)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: Any = 0,
) -> Tensor:
    """Adds `paddings[i] = [before, after]` elements to each axis i.

    They are `constant_values`, or a mirror image: "SYMMETRIC" repeats the edge, "REFLECT" does not.
    """
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return MIRROR_PAD(tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"Unknown padding mode: {mode}")
    if not ops.is_tensor(constant_values) and constant_values == 0:
        return PAD(tensor, paddings, name=name)
    return PAD_V2(tensor, paddings, constant_values, name=name)
