"""Values that differ from replica to replica, and how they are split and combined."""

import enum
import functools
from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.collectives import exchanges
from numbatf.graph import nest


class ReduceOp(enum.Enum):
    """How the replicas' values are combined."""

    SUM = "SUM"
    MEAN = "MEAN"


def reduce_op_of(given: Any) -> ReduceOp:
    return ReduceOp(given.upper() if isinstance(given, str) else given)


class DistributedValues:
    """One value for each replica of this process."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = tuple(values)

    def _components(self) -> list[Any]:
        return list(self.values)

    def _with_components(self, parts: Sequence[Any]) -> "DistributedValues":
        return type(self)(parts)

    _fetched = _with_components

    def __repr__(self) -> str:
        rows = ",\n".join(f"  {at}: {value!r}" for at, value in enumerate(self.values))
        return f"{type(self).__name__}:{{\n{rows}\n}}"


class PerReplica(DistributedValues):
    """What `strategy.run` returns, and takes, when there are several replicas."""


def part_of(structure: Any, at: int) -> Any:
    """One replica's view of a nest. A container with nothing to split stays the caller's own."""
    if not any(isinstance(leaf, DistributedValues) for leaf in nest.flatten(structure)):
        return structure
    return nest.map_structure(
        lambda x: x.values[at] if isinstance(x, DistributedValues) else x, structure
    )


def regrouped(parts: Sequence[Any]) -> Any:
    """One nest from the replicas' nests, with a PerReplica wherever they differ."""
    if all(part is parts[0] for part in parts):
        return parts[0]
    return nest.map_structure(
        lambda *xs: xs[0] if all(x is xs[0] for x in xs) else PerReplica(xs), *parts
    )


def each_of(value: Any, count: int) -> list[Any]:
    """What each of `count` replicas has."""
    return list(value.values) if isinstance(value, DistributedValues) else [value] * count


def added(values: Sequence[Any]) -> Any:
    """The sum of tensors, or of IndexedSlices, which stays sparse. That of Nones is None."""
    given: list[Any] = [ops.convert_to_tensor_or_indexed_slices(x) for x in values if x is not None]
    if len(given) < 2:
        return next(iter(given), None)
    if all(isinstance(x, ops.IndexedSlices) for x in given):
        rows, indices = zip(*((x.values, x.indices) for x in given), strict=True)
        return ops.IndexedSlices(ops.concat(rows, 0), ops.concat(indices, 0), given[0].dense_shape)
    return functools.reduce(ops.add, map(ops.convert_to_tensor, given))


def divided(total: Any, count: int) -> Any:
    if total is None or count == 1:
        return total
    return total / count if total.dtype.is_integer else exchanges.scaled(total, 1 / count)


def joined(values: Sequence[Any], axis: int, across_ranks: bool) -> Any:
    """The tensors end to end, and then those of all ranks."""
    if any(isinstance(x, ops.IndexedSlices) for x in values):
        raise NotImplementedError("gather does not support IndexedSlices")
    whole: Any = ops.concat(list(values), axis) if len(values) > 1 else ops.identity(values[0])
    if not across_ranks:
        return whole
    if not axis:
        return exchanges.gather(whole)
    order = list(range(whole.shape.rank))
    order[0], order[axis] = order[axis], 0
    return ops.transpose(exchanges.gather(ops.transpose(whole, order)), order)


def rows_of(batch: Any, first: int, stop: int, parts: int, size: int | None = None) -> Any:
    """The shares `first` to `stop` of a batch that is cut into `parts`.

    A full batch has `size` rows. Of a shorter one, the last shares get fewer rows or none.
    """

    def cut(x: Any) -> Any:
        if x is None:
            return None
        is_sparse = isinstance(x, ops.SparseTensor)
        if x.shape.rank == 0:
            raise ValueError("A scalar cannot be shared among replicas: batch the dataset first")
        known = x.shape.as_list()[0] if x.shape.rank else None
        count = known or (x.nrows() if hasattr(x, "nrows") else ops.shape(x)[0])
        if size is None:
            low, high = ((count + parts - 1) // parts * at for at in (first, stop))
        else:
            low, high = (size // parts * at + min(at, size % parts) for at in (first, stop))
        high = count if stop == parts else high
        if not is_sparse:
            return x[low:high]
        rest = x.dense_shape[1:]
        low, high = (ops.cast([ops.minimum(at, count)], "int64") for at in (low, high))
        return ops.sparse_slice(
            x, ops.concat([low, ops.zeros_like(rest)], 0), ops.concat([high - low, rest], 0)
        )

    return nest.map_structure(cut, batch)
