"""Queues of tensors, which carry elements from one thread's runs to another's."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes as types
from numbatf.graph import sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.scopes import name_scope
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.randoms import get_seed
from numbatf.pipelines import queue_ops
from numbatf.support.text import as_bytes

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _types(dtypes: Any) -> list[DType]:
    return [types.as_dtype(dtype).base_dtype for dtype in _listed(dtypes)]


def _shapes(shapes: Any, pads: bool = False) -> list[TensorShape] | None:
    """A shape for each component. A list of numbers is the shape of a single one."""
    if shapes is None and not pads:
        return None
    if pads and (not shapes or any(size is None or isinstance(size, int) for size in shapes)):
        raise ValueError(f"A queue that pads needs a list of shapes, not {shapes!r}")
    is_one = isinstance(shapes, TensorShape) or all(
        size is None or isinstance(size, int) for size in _listed(shapes)
    )
    found = [TensorShape(shape) for shape in ([shapes] if is_one else shapes)]
    if not all(shape.sizes is not None if pads else shape.is_fully_defined() for shape in found):
        raise ValueError(
            f"All shapes must {'have a rank' if pads else 'be fully defined'}: {found}"
        )
    return found


class QueueBase:
    """A queue whose elements are tuples of tensors, or dicts if it has `names`.

    An enqueue waits while the queue is full, and a dequeue while it is empty. Once it is closed,
    an enqueue raises CancelledError, and a dequeue that cannot be met raises OutOfRangeError.
    """

    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Tensor) -> None:
        for what, given in ("shapes", shapes), ("names", names):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"Queue {what} must have the same length as dtypes")
        self.dtypes, self.names, self.queue_ref = dtypes, names, queue_ref
        self.shapes = [TensorShape(shape) for shape in shapes or [None] * len(dtypes)]
        self._label = self.name.rpartition("/")[2]

    def _make(
        self, kind: Op, dtypes: Any, shapes: Any, names: Any, capacity: int, **attrs: Any
    ) -> None:
        dtypes, shapes = _types(dtypes), _shapes(shapes, kind is queue_ops.PADDING)
        capacity = -1 if capacity is None else int(capacity)
        handle = kind(component_types=dtypes, shapes=shapes, capacity=capacity, **attrs)
        if kind is queue_ops.PRIORITY:
            dtypes, shapes = [types.int64, *dtypes], shapes and [(), *shapes]
        QueueBase.__init__(self, dtypes, shapes, None if names is None else _listed(names), handle)

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The one of several like queues that `index` picks when it runs."""
        if not queues or not all(isinstance(queue, QueueBase) for queue in queues):
            raise TypeError("A list of queues expected")
        first = queues[0]
        if any((queue.dtypes, queue.names) != (first.dtypes, first.names) for queue in queues):
            raise TypeError("Queues do not have matching component dtypes and names")
        alike = zip(*([shape.sizes for shape in queue.shapes] for queue in queues), strict=True)
        shapes = [functools.reduce(sizes.relax, component) for component in alike]
        handle = ops.gather(ops.stack([queue.queue_ref for queue in queues]), index)
        return QueueBase(first.dtypes, shapes, first.names, handle)

    @property
    def name(self) -> str:
        return "queue" if self.queue_ref.graph.is_eager else self.queue_ref.op.name

    def _components(self, values: Any) -> list[Any]:
        if isinstance(values, Mapping) != bool(self.names):
            raise ValueError("Enqueue a dict if the queue has names, and else a tensor or a list")
        if self.names and sorted(values) != sorted(self.names):
            raise ValueError(f"The queue has the names {self.names}, and not {list(values)}")
        return [values[name] for name in self.names] if self.names else _listed(values)

    def _tensors(self, values: list[Any]) -> list[Tensor]:
        # As in TensorFlow, values beyond the queue's components are not looked at.
        pairs = enumerate(zip(values, self.dtypes, strict=False))
        return [ops.convert_to_tensor(x, dtype, f"component_{at}") for at, (x, dtype) in pairs]

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element."""
        values = self._components(vals)
        with name_scope(name, f"{self._label}_enqueue", [self.queue_ref, *values]) as scope:
            tensors = self._tensors(values)
            for tensor, shape in zip(tensors, self.shapes, strict=False):
                tensor.shape.assert_is_compatible_with(shape)
            return queue_ops.ENQUEUE(self.queue_ref, tensors, name=scope)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row."""
        values = self._components(vals)
        with name_scope(name, f"{self._label}_EnqueueMany", [self.queue_ref, *values]) as scope:
            tensors, count = self._tensors(values), None
            for tensor, shape in zip(tensors, self.shapes, strict=False):
                if given := sizes.with_rank_at_least(tensor.sizes, 1, "what is enqueued"):
                    count = sizes.merge_size(count, given[0], "The numbers of rows")
                    sizes.merge(given[1:], shape.sizes)
            return queue_ops.ENQUEUE_MANY(self.queue_ref, tensors, name=scope)

    def _element(self, tensors: list[Tensor], *lead: int | None) -> Any:
        for tensor, shape in zip(tensors, self.shapes, strict=True):
            tensor.set_shape(TensorShape(lead).concatenate(shape))
        if self.names:
            return dict(zip(self.names, tensors, strict=True))
        return tensors[0] if len(tensors) == 1 else tensors

    def _taken(self, kind: Op, name: str | None, *count: Any) -> list[Tensor]:
        name = name or f"{self._label}_{kind.name.removeprefix('Queue').removesuffix('V2')}"
        return kind(self.queue_ref, *count, component_types=self.dtypes, name=name)

    def dequeue(self, name: str | None = None) -> Any:
        """The next element: a tensor, a list of them, or a dict."""
        return self._element(self._taken(queue_ops.DEQUEUE, name))

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """The next `n` elements, stacked."""
        tensors = self._taken(queue_ops.DEQUEUE_MANY, name, n)
        count = ops.get_static_value(n)
        return self._element(tensors, None if count is None else int(count))

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """As `dequeue_many`, except that a closed queue gives the fewer elements it has left."""
        return self._element(self._taken(queue_ops.DEQUEUE_UP_TO, name, n), None)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        """An op that closes the queue, after the enqueues that wait, or else cancelling them."""
        return queue_ops.CLOSE(
            self.queue_ref,
            cancel_pending_enqueues=bool(cancel_pending_enqueues),
            name=name or f"{self._label}_Close",
        )

    def is_closed(self, name: str | None = None) -> Tensor:
        """Whether the queue has been closed."""
        return queue_ops.IS_CLOSED(self.queue_ref, name=name or f"{self._label}_Is_Closed")

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements in the queue."""
        return queue_ops.SIZE(self.queue_ref, name=name or f"{self._label}_Size")


class FIFOQueue(QueueBase):
    """First in, first out. `dequeue_many` needs it to have `shapes`."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        kind = queue_ops.FIFO
        self._make(kind, dtypes, shapes, names, capacity, shared_name=shared_name, name=name)


class PaddingFIFOQueue(QueueBase):
    """A FIFOQueue whose shapes may have unknown sizes, along which a batch is padded."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        kind = queue_ops.PADDING
        self._make(kind, dtypes, shapes, names, capacity, shared_name=shared_name, name=name)


class PriorityQueue(QueueBase):
    """Each element has an int64 before the components of `types`. The least leaves first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        kind = queue_ops.PRIORITY
        self._make(kind, types, shapes, names, capacity, shared_name=shared_name, name=name)


class RandomShuffleQueue(QueueBase):
    """Elements leave in a random order. Until it is closed, `min_after_dequeue` of them stay."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        first, second = get_seed(seed)
        if first is not None and seed is None and shared_name is not None:
            second = zlib.crc32(as_bytes(shared_name))  # the same for all that share the queue
        attrs = {"seed": first, "seed2": second, "shared_name": shared_name, "name": name}
        attrs["min_after_dequeue"] = int(min_after_dequeue)
        self._make(queue_ops.SHUFFLING, dtypes, shapes, names, capacity, **attrs)
