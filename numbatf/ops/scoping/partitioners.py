"""Variables that are kept in several parts, and the rules that say how many."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor, TensorLike
from numbatf.ops.variables import Variable

__all__ = [
    "fixed_size_partitioner",
    "min_max_variable_partitioner",
    "variable_axis_size_partitioner",
]

Partitioner = Callable[..., list[int]]
"""From `shape` and `dtype`, the number of parts along each axis."""


class PartitionInfo(NamedTuple):
    """What an initializer is told of the whole variable when it makes one part."""

    full_shape: list[int]
    var_offset: list[int]


class PartitionedVariable(TensorLike):
    """Variables that are slices of one tensor. It iterates over them, and converts to the whole."""

    def __init__(self, name: str, shape: TensorShape, parts: Sequence[Variable], axis: int) -> None:
        self.name, self.shape, self.dtype = name, shape, parts[0].dtype.base_dtype
        self._parts, self._axis = list(parts), axis

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def get_shape(self) -> TensorShape:
        return self.shape

    def as_tensor(self) -> Tensor:
        """The parts, joined."""
        with ops.control_dependencies(None):
            with ops.name_scope(f"{self.name}/ConcatPartitions/"):
                whole = ops.concat(self._parts, self._axis) if len(self) > 1 else self._parts[0]
            with ops.name_scope(None):
                return ops.identity(whole, self.name)

    def assign(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """One assignment for each part, from the whole value or from a list of its parts."""
        return self._each(Variable.assign, value, use_locking, name, read_value)

    def assign_add(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """As `assign`, but adds."""
        return self._each(Variable.assign_add, value, use_locking, name, read_value)

    def assign_sub(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> list[Any]:
        """As `assign`, but subtracts."""
        return self._each(Variable.assign_sub, value, use_locking, name, read_value)

    def _each(
        self, update: Callable[..., Any], value: Any, locks: bool, name: str | None, reads: bool
    ) -> list[Any]:
        if not isinstance(value, list | PartitionedVariable):
            value = ops.split(value, [int(part.shape[self._axis]) for part in self], self._axis)
        return [
            update(part, piece, locks, name and f"{name}_{at}", reads)
            for at, (part, piece) in enumerate(zip(self, value, strict=True))
        ]

    def _as_tensor(self, as_ref: bool = False) -> Tensor:
        if as_ref:
            raise NotImplementedError("An op cannot change a PartitionedVariable; pass its parts")
        return self.as_tensor()

    def _get_variable_list(self) -> list[Variable]:
        return self._parts

    def _get_partitions(self) -> list[int]:
        return _along(self.shape, self._axis, len(self))


def cut(shape: list[int], counts: Sequence[int]) -> tuple[int, list[tuple[list[int], list[int]]]]:
    """The axis that `counts` divides, and each part's offset and shape. Larger parts are first."""
    if not isinstance(counts, Sequence) or len(counts) != len(shape) or min(counts) < 1:
        raise ValueError(
            f"A partitioner must give a positive count for each axis of {shape}, not {counts}"
        )
    axis, *others = [at for at, count in enumerate(counts) if count > 1] or [0]
    if others:
        raise ValueError(f"A variable can be cut along only one axis, not into {counts}")
    size, spare = divmod(shape[axis], counts[axis])
    parts = []
    for at in range(counts[axis]):
        offset, part = [0] * len(shape), list(shape)
        offset[axis], part[axis] = at * size + min(at, spare), size + (at < spare)
        parts.append((offset, part))
    return axis, parts


def _along(shape: Any, axis: int, count: int) -> list[int]:
    counts = [1] * len(shape)
    counts[axis] = count
    return counts


def _bytes(shape: TensorShape, dtype: DType, per_string: int) -> int:
    return math.prod(shape.as_list()) * (per_string if dtype == dtypes.string else dtype.size)


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    """Cuts `axis` into `num_shards` parts, or fewer if it is shorter than that."""
    return lambda shape, **_: _along(shape, axis, min(num_shards, int(shape[axis])))


def variable_axis_size_partitioner(
    max_shard_bytes: int,
    axis: int = 0,
    bytes_per_string_element: int = 16,
    max_shards: int | None = None,
) -> Partitioner:
    """Cuts `axis` so that no part exceeds `max_shard_bytes`, as far as `max_shards` allows."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1 or (max_shards or 1) < 1:
        raise ValueError("A partitioner's sizes and counts must be positive")

    def partitioner(shape: TensorShape, dtype: DType) -> list[int]:
        length, total = int(shape[axis]), _bytes(shape, dtype, bytes_per_string_element)
        slices = max(1, max_shard_bytes * length // max(1, total))
        count = max(1, math.ceil(length / slices))
        return _along(shape, axis, min(count, max_shards or count))

    return partitioner


def min_max_variable_partitioner(
    max_partitions: int = 1,
    axis: int = 0,
    min_slice_size: int = 256 << 10,
    bytes_per_string_element: int = 16,
) -> Partitioner:
    """Cuts `axis` into at most `max_partitions` parts, of about `min_slice_size` bytes or more."""

    def partitioner(shape: TensorShape, dtype: DType) -> list[int]:
        if axis >= len(shape):
            raise ValueError(f"A variable of shape {shape} has no axis {axis} to cut")
        count = math.ceil(_bytes(shape, dtype, bytes_per_string_element) / min_slice_size)
        return _along(shape, axis, max(1, min(count, max_partitions, int(shape[axis]))))

    return partitioner
