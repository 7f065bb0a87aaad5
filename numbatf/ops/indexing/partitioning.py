"""Ops that sort elements into groups, whose sizes depend on the data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import INDICES, DType
from numbatf.graph.record import Argument, Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.constants import zeros_of
from numbatf_kernels.cpu import sifting

__all__ = ["dynamic_partition", "dynamic_stitch", "setdiff1d", "unique", "unique_with_counts"]


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def _vector(x: np.ndarray) -> np.ndarray:
    sizes.with_rank(x.shape, 1, "the input")
    return x


_NUMBERED: dict[str, Any] = {"attrs": {"out_idx": dtypes.int32}, "out_idx": INDICES}
UNIQUE = Op("Unique", "x: T -> T, out_idx", **_NUMBERED)
UNIQUE.shape(lambda x: [(None,), sizes.with_rank(x, 1, "x")])
UNIQUE.host(lambda x, *, out_idx: sifting.distinct(x, out_idx.storage))


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct values `y`, as they first appear, and `idx` such that `y[idx]` is x."""
    return Unique(*UNIQUE(x, out_idx=out_idx, name=name))


UNIQUE_WITH_COUNTS = Op("UniqueWithCounts", "x: T -> T, out_idx, out_idx", **_NUMBERED)
UNIQUE_WITH_COUNTS.shape(lambda x: [(None,), x, (None,)])


@UNIQUE_WITH_COUNTS.host
def _(x: np.ndarray, *, out_idx: DType) -> list[np.ndarray]:
    values, numbers = sifting.distinct(_vector(x), out_idx.storage)
    return [values, numbers, np.bincount(numbers)]


def unique_with_counts(
    x: Any, out_idx: Any = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """As `unique`, with how often each value appears."""
    return UniqueWithCounts(*UNIQUE_WITH_COUNTS(x, out_idx=out_idx, name=name))


LIST_DIFF = Op("ListDiff", "x: T, y: T -> T, out_idx", **_NUMBERED)


@LIST_DIFF.shape
def _(x: Shape, y: Shape) -> list[Shape]:
    sizes.with_rank(x, 1, "x")
    sizes.with_rank(y, 1, "y")
    return [(None,), (None,)]


@LIST_DIFF.host
def _(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    # Values are numbered as they first appear, so those of y have the lowest numbers.
    numbers = sifting.distinct(np.concatenate([y, x]), np.dtype(np.int64))[1]
    kept = np.flatnonzero(numbers[y.size :] > numbers[: y.size].max(initial=-1))
    return [x.take(kept), kept]


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> ListDiff:
    """The elements of x that are not in y, in order, and their places in x."""
    return ListDiff(*LIST_DIFF(x, y, out_idx=index_dtype, name=name))


def _row_shape(data: Shape, indices: Shape) -> Shape:
    """The shape of what each index goes with."""
    if data is None or indices is None:
        return None
    sizes.merge(data[: len(indices)], indices, "The start of the data's shape and the indices',")
    return data[len(indices) :]


PARTITION = Op(
    "DynamicPartition", "data: T, partitions: int32 -> *T", attrs={"num_partitions": ...}
)


@PARTITION.shape
def _(data: Shape, partitions: Shape, *, num_partitions: int) -> list[Shape]:
    if num_partitions < 1:
        raise ValueError(f"num_partitions must be 1 or more, but is {num_partitions}")
    row = _row_shape(data, partitions)
    return [None if row is None else (None, *row)] * num_partitions


@PARTITION.host
def _(data: np.ndarray, partitions: np.ndarray, *, num_partitions: int) -> list[np.ndarray]:
    order, ends = sifting.group(partitions.reshape(-1), num_partitions)
    rows = data.reshape(partitions.size, *data.shape[partitions.ndim :])
    return [rows.take(order[start:end], 0) for start, end in zip([0, *ends], ends, strict=False)]


@PARTITION.gradient
def _(op: Operation, *dys: Tensor) -> list[Tensor | None]:
    data, partitions = op.inputs
    places = ops.reshape(ops.range(ops.size(partitions)), ops.shape(partitions))
    whole = dynamic_stitch(PARTITION(places, partitions, **op.attrs), dys)
    return [ops.reshape(whole, ops.shape(data)), None]


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """Output i has the rows of `data`, in order, at which `partitions` is i."""
    return PARTITION(data, partitions, num_partitions=int(num_partitions), name=name)


class _PairedLists(Op):
    """An op whose inputs are two lists of one length."""

    def each_input(self, count: int) -> list[Argument]:
        return [argument for argument in self.inputs for _ in range(count // 2)]

    def grouped(self, items: Sequence[Any]) -> Sequence[Any]:
        return [list(items[: len(items) // 2]), list(items[len(items) // 2 :])]


STITCH = _PairedLists("DynamicStitch", "indices: *int32, data: *T -> T", static=["indices"])


@STITCH.shape
def _(indices: list[Static], data: list[Shape]) -> Shape:
    row: Shape = None
    for places, values in zip(indices, data, strict=True):
        row = sizes.merge(row, _row_shape(values, places.shape), "The shapes of the rows,")
    known = [places.value for places in indices if places.value is not None]
    count = _stitched_length(known) if len(known) == len(indices) else None
    return None if row is None else (count, *row)


def _stitched_length(indices: Sequence[np.ndarray]) -> int:
    return max(int(places.max(initial=-1)) for places in indices) + 1


@STITCH.lowering
def _(indices: list[ir.Value], data: list[ir.Value], *, context: Context) -> Any:
    if not all(places.is_constant for places in indices):
        return NotImplemented
    count = _stitched_length([ir.known(places) for places in indices])
    result = zeros_of((count, *data[0].shape[indices[0].rank :]), data[0].dtype)
    for places, values in zip(indices, data, strict=True):
        context.require_below(places, count, "indices")
        result = ir.scatter(result, places, values)
    return result


@STITCH.host
def _(indices: list[np.ndarray], data: list[np.ndarray]) -> np.ndarray:
    shape = (_stitched_length(indices), *data[0].shape[indices[0].ndim :])
    result = (
        np.full(shape, b"", object) if data[0].dtype.hasobject else np.zeros(shape, data[0].dtype)
    )
    for places, values in zip(indices, data, strict=True):
        if places.min(initial=0) < 0:
            raise ValueError(f"indices must not be negative, but one is {places.min()}")
        result[places.reshape(-1)] = values.reshape(places.size, *shape[1:])
    return result


@STITCH.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    indices = op.inputs[: len(op.inputs) // 2]
    return [*[None] * len(indices), *(ops.gather(dy, places) for places in indices)]


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """The tensor whose row `indices[m][i]` is `data[m][i]`. The last of a repeat wins."""
    if all(isinstance(items, list | tuple) for items in (indices, data)) and (
        len(indices) != len(data) or not data
    ):
        raise ValueError(
            f"indices and data must be lists of one length, not {len(indices)} and {len(data)}"
        )
    return STITCH(indices, data, name=name)
