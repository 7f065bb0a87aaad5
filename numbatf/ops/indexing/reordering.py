"""Ops that reverse or rotate a tensor along its axes."""

from collections.abc import Collection
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import older_keywords, one_of
from numbatf_kernels.memory import c_strides

__all__ = ["reverse", "reverse_sequence", "reverse_v2", "roll"]


def _flipped(x: ir.Value, axes: Collection[int]) -> ir.Value:
    return ir.index(x, *(slice(None, None, -1 if axis in axes else 1) for axis in range(x.rank)))


REVERSE = Op("ReverseV2", "tensor: T, axis: Tidx -> T", static=["axis"], Tidx=INDICES)
REVERSE.lowering(lambda x, axes: _flipped(x, {at % max(x.rank, 1) for at in ir.integers(axes)}))
REVERSE.gradient(lambda op, dy: [REVERSE(dy, op.inputs[1]), None])


@REVERSE.shape
def _(x: Shape, axes: Static) -> Shape:
    sizes.with_rank(axes.shape, 1, "the axes")
    if x is not None and axes.value is not None:
        chosen = [sizes.axis(axis, len(x)) for axis in axes.value.tolist()]
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"the axes {axes.value.tolist()} name one of them twice")
    return x


REVERSE_BY_FLAGS = Op("Reverse", "tensor: T, dims: bool -> T", static=["dims"])
REVERSE_BY_FLAGS.lowering(lambda x, flags: _flipped(x, np.flatnonzero(ir.known(flags)).tolist()))
REVERSE_BY_FLAGS.gradient(lambda op, dy: [REVERSE_BY_FLAGS(dy, op.inputs[1]), None])


@REVERSE_BY_FLAGS.shape
def _(x: Shape, flags: Static) -> Shape:
    count = sizes.with_rank(flags.shape, 1, "dims")[0]
    sizes.merge_size(count, sizes.rank(x), "The number of flags and the rank")
    return x


@older_keywords(dims="axis")
def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """Reverses the listed axes. The older spelling, a boolean for each axis, also works."""
    if isinstance(axis, list | tuple):
        by_flags = bool(axis) and all(isinstance(item, bool | np.bool_) for item in axis)
    else:
        by_flags = hasattr(axis, "dtype") and dtypes.as_dtype(axis.dtype).is_bool
    return (REVERSE_BY_FLAGS if by_flags else REVERSE)(tensor, axis, name=name)


reverse_v2 = reverse

REVERSE_SEQUENCE = Op(
    "ReverseSequence",
    "input: T, seq_lengths: Tlen -> T",
    attrs={"seq_dim": ..., "batch_dim": 0},
    Tlen=INDICES,
)
REVERSE_SEQUENCE.gradient(lambda op, dy: [REVERSE_SEQUENCE(dy, op.inputs[1], **op.attrs), None])


@REVERSE_SEQUENCE.shape
def _(x: Shape, lengths: Shape, *, seq_dim: int, batch_dim: int) -> Shape:
    count = sizes.with_rank(lengths, 1, "seq_lengths")[0]
    if x is None:
        return None
    sizes.axis(seq_dim, len(x))
    at = sizes.axis(batch_dim, len(x))
    return (
        *x[:at],
        sizes.merge_size(x[at], count, "The batch size and the number of lengths"),
        *x[at + 1 :],
    )


@REVERSE_SEQUENCE.lowering
def _(
    x: ir.Value, lengths: ir.Value, *, seq_dim: int, batch_dim: int, context: Context
) -> ir.Value:
    time, batch = seq_dim % x.rank, batch_dim % x.rank
    if time == batch:
        raise ValueError(f"the batch and the sequence cannot both be axis {time}")
    context.require_below(lengths, x.shape[time] + 1, "seq_lengths")
    ends = ir.cast(lengths, np.int64)
    ends = ir.reshape(ends, [ends.size if axis == batch else 1 for axis in range(x.rank)])
    along = [size if axis == time else 1 for axis, size in enumerate(x.shape)]
    step, strides = ir.iota(along, time, np.int64), list(c_strides(x.shape))
    offsets = ir.select(step < ends, ends - 1 - step, step) * strides[time]
    strides[time] = 0
    return ir.take(x, offsets, x.shape, strides)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverses the first `seq_lengths[i]` steps along `seq_axis` of each item i of a batch."""
    seq_dim = one_of("seq_axis", seq_axis, "seq_dim", seq_dim)
    batch_dim = one_of("batch_axis", batch_axis, "batch_dim", batch_dim)
    return REVERSE_SEQUENCE(input, seq_lengths, seq_dim=seq_dim, batch_dim=batch_dim, name=name)


ROLL = Op(
    "Roll",
    "input: T, shift: Tshift, axis: Taxis -> T",
    static=["axis"],
    Tshift=INDICES,
    Taxis=INDICES,
)
ROLL.gradient(lambda op, dy: [ROLL(dy, ops.negative(op.inputs[1]), op.inputs[2]), None, None])


@ROLL.shape
def _(x: Shape, shifts: Shape, axes: Static) -> Shape:
    if len(sizes.merge(shifts, axes.shape, "The shapes of shift and axis,") or ()) > 1:
        raise ValueError("shift and axis must be scalars or vectors")
    return sizes.with_rank_at_least(x, 1, "the input")


@ROLL.lowering
def _(x: ir.Value, shifts: ir.Value, axes: ir.Value) -> ir.Value:
    chosen = [sizes.axis(axis, x.rank) for axis in ir.integers(axes)]
    if not x.size:
        return x
    for axis, shift in zip(chosen, ir.entries(ir.reshape(shifts, [shifts.size])), strict=True):
        size, before = x.shape[axis], [slice(None)] * axis
        if shift.is_constant:
            cut = -ir.integers(shift)[0] % size
            halves = [ir.index(x, *before, half) for half in (slice(cut, None), slice(cut))]
            x = ir.concatenate(halves, axis)
        else:
            # By position, so that one plan serves every shift.
            turn = ir.apply("remainder", ir.cast(shift, np.int64), size)
            source = ir.iota([size], 0, np.int64) - ir.select(turn < 0, turn + size, turn)
            x = ir.gather(x, ir.select(source < 0, source + size, source), axis)
    return x


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Moves elements `shift` places along `axis`, and round to its start. Both may be lists."""
    return ROLL(input, shift, axis, name=name)
