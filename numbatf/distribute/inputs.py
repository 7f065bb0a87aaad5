"""Datasets whose elements have a part for each replica."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

from numbatf import data, ops
from numbatf.data.options import AutoShardPolicy
from numbatf.distribute.values import regrouped, rows_of
from numbatf.graph import nest
from numbatf.graph.specs import TensorSpec


def _element(parts: tuple[Any, ...]) -> Any:
    return parts[0] if len(parts) == 1 else parts


def worker_share(dataset: Any, rank: int, ranks: int) -> Any:
    """A worker's rows of each batch. With sharding off, it takes all the shares, in turn."""
    if ranks == 1:
        return dataset
    size, options = dataset._batch_size, dataset.options().experimental_distribute

    def share(at: int, *parts: Any) -> Any:
        return rows_of(_element(parts), at, at + 1, ranks, size)

    def shares(*parts: Any) -> Any:
        each = (data.Dataset.from_tensors(share(at, *parts)) for at in range(ranks))
        return functools.reduce(data.Dataset.concatenate, each)

    if options.auto_shard_policy == AutoShardPolicy.OFF or options.auto_shard is False:
        own = dataset.flat_map(shares)
    else:
        own = dataset.map(lambda *parts: share(rank, *parts))
    own._batch_size = size and -(-size // ranks)
    return own


class _Distributed:
    """A dataset or an iterator. Unless it `splits` batches, each replica takes a whole one."""

    def __init__(self, source: Any, count: int, splits: bool, batch_size: int | None) -> None:
        self._source, self._count = source, count
        self._splits, self._batch_size = splits, batch_size

    def _components(self) -> list[Any]:
        return [self._source]

    def _with_components(self, parts: Sequence[Any]) -> Self:
        twin = copy.copy(self)
        (twin._source,) = parts
        return twin

    def _iterator(self, source: Any) -> "DistributedIterator":
        return DistributedIterator(source, self._count, self._splits, self._batch_size)

    @property
    def element_spec(self) -> Any:
        """The spec of an element, with a PerReplica of specs if there are several replicas."""

        def part(spec: Any) -> Any:
            if not isinstance(spec, TensorSpec) or not spec.shape.rank:
                return copy.copy(spec)
            return TensorSpec([None, *spec.shape.as_list()[1:]], spec.dtype)

        whole = self._source.element_spec
        if self._count == 1:
            return whole
        return regrouped([nest.map_structure(part, whole) for _ in range(self._count)])


class DistributedIterator(_Distributed):
    """A place in a DistributedDataset."""

    def _dealt(self, first: Any) -> Any:
        if self._count == 1:
            return first
        if self._splits:
            count, size = self._count, self._batch_size
            return regrouped([rows_of(first, at, at + 1, count, size) for at in range(count)])
        return regrouped([first, *(self._another(first) for _ in range(1, self._count))])

    def _another(self, like: Any) -> Any:
        """The next batch, or after the last an empty one."""

        def empty(x: Any) -> Any:
            return ops.zeros([0], x.dtype) if x.shape.rank == 0 else x[:0]

        found = data.experimental.get_next_as_optional(self._source)
        return ops.cond(found.has_value(), found.get_value, lambda: nest.map_structure(empty, like))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self._dealt(next(self._source))

    def get_next(self, name: str | None = None) -> Any:
        """The next element, or OutOfRangeError."""
        return self._dealt(self._source.get_next())

    def get_next_as_optional(self) -> "_Optional":
        """The next element, if there is one."""
        return _Optional(data.experimental.get_next_as_optional(self._source), self._dealt)

    @property
    def initializer(self) -> Any:
        """In a graph, the op that starts it."""
        return self._source.initializer

    def initialize(self) -> Any:
        """The older spelling of `initializer`."""
        return self.initializer

    def _loop_over(self, loop: Any, extra_test: Any, body: Callable[[Any], Any]) -> None:
        self._source._loop_over(loop, extra_test, lambda first: body(self._dealt(first)))


class _Optional:
    def __init__(self, source: Any, deal: Callable[[Any], Any]) -> None:
        self.has_value, self.get_value = source.has_value, lambda: deal(source.get_value())


class DistributedDataset(_Distributed):
    """What a strategy makes of a dataset. Iterate it, and pass each element to `strategy.run`."""

    def __iter__(self) -> DistributedIterator:
        return self._iterator(iter(self._source))

    def _loop_over(self, loop: Any, extra_test: Any, body: Callable[[Any], Any]) -> None:
        iter(self)._loop_over(loop, extra_test, body)

    def make_initializable_iterator(self, shared_name: str | None = None) -> DistributedIterator:
        """An iterator for a graph."""
        return self._iterator(data.make_initializable_iterator(self._source, shared_name))

    def _whole_batches(self) -> Any:
        """A plain dataset, with the rows of all this process's replicas in each batch."""
        if self._splits or self._count == 1:
            return self._source
        if self._batch_size is None:
            raise ValueError("For Keras, the function must give a dataset made by `batch(n)`")
        return self._source.rebatch(self._batch_size * self._count)
