"""Batches of the elements that threads put into a queue."""

from collections.abc import Mapping, Sequence
from typing import Any

from numbatf import ops, summary
from numbatf.graph import dtypes, sizes
from numbatf.graph.scopes import name_scope
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops.sparsity.tensors import SparseTensor
from numbatf.parsing import sparse
from numbatf.pipelines.producers import summarize
from numbatf.pipelines.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from numbatf.pipelines.runners import QueueRunner, add_queue_runner

__all__ = [
    "batch",
    "batch_join",
    "maybe_batch",
    "maybe_batch_join",
    "maybe_shuffle_batch",
    "maybe_shuffle_batch_join",
    "shuffle_batch",
    "shuffle_batch_join",
]


def _flattened(sources: Sequence[Any]) -> list[list[Any]]:
    """Each source's tensors as a list, which for a dict is in order of key."""
    keys = [sorted(item, key=str) if isinstance(item, Mapping) else None for item in sources]
    if any(own != keys[0] for own in keys):
        raise ValueError("The sources must all be lists, or all be dicts with the same keys")
    lists = [[item[key] for key in keys[0]] if keys[0] else list(item) for item in sources]
    if not lists or not lists[0]:
        raise ValueError("Expected at least one tensor to batch")
    return lists


def _queued(tensor: Any, many: bool) -> Tensor:
    if not isinstance(tensor, SparseTensor):
        return ops.convert_to_tensor(tensor)
    return sparse.serialize_many_sparse(tensor) if many else sparse.serialize_sparse(tensor)


def _restored(batched: Tensor, like: Any, many: bool) -> Any:
    if not isinstance(like, SparseTensor):
        return batched
    rank = like.shape.rank
    return sparse.deserialize_many_sparse(batched, like.dtype, rank and rank + (not many))


def _element_shapes(lists: list[list[Tensor]], many: bool) -> list[TensorShape]:
    shapes = []
    for alike in zip(*lists, strict=True):
        shape = None
        for tensor in alike:
            whole = sizes.with_rank_at_least(tensor.sizes, many, "With enqueue_many, a tensor")
            shape = sizes.merge(shape, whole and whole[many:])
        shapes.append(TensorShape(shape))
    return shapes


def _enqueue(queue: QueueBase, tensors: list[Tensor], keep: Tensor, many: bool) -> Any:
    add = queue.enqueue_many if many else queue.enqueue
    if keep.sizes:
        rows = ops.reshape(ops.where(keep), [-1])
        return add([ops.gather(tensor, rows) for tensor in tensors])
    if (known := ops.get_static_value(keep)) is not None:
        return add(tensors) if known else ops.no_op()
    return ops.cond(keep, lambda: add(tensors), ops.no_op)


def _batched(
    sources: Sequence[Any],
    label: str,
    *,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: str | None,
    name: str | None,
    keep_input: Any = True,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
    **sources_by_name: Any,
) -> Any:
    """What all the functions here do, given all their arguments."""
    given, many = _flattened(sources), bool(enqueue_many)
    if min_after_dequeue is not None and capacity <= min_after_dequeue:
        raise ValueError(f"capacity {capacity} must exceed min_after_dequeue {min_after_dequeue}")
    with name_scope(name, label, [*given[0], keep_input]) as scope:
        keep = ops.convert_to_tensor(keep_input, dtypes.bool)
        if keep.sizes is None or len(keep.sizes) > many:
            raise ValueError("keep_input must be a scalar, or with enqueue_many a vector")
        lists = [[_queued(tensor, many) for tensor in tensors] for tensors in given]
        types, *others = ([tensor.dtype.base_dtype for tensor in tensors] for tensors in lists)
        if any(own != types for own in others):
            raise TypeError(f"The sources must have the same types, not {[types, *others]}")
        shapes = _element_shapes(lists, many) if shapes is None else shapes
        queue: QueueBase
        if min_after_dequeue is None:
            kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
            queue = kind(capacity, types, shapes, shared_name=shared_name)
        else:
            queue = RandomShuffleQueue(
                capacity, min_after_dequeue, types, shapes, seed=seed, shared_name=shared_name
            )
        enqueues = [_enqueue(queue, tensors, keep, many) for tensors in lists]
        add_queue_runner(QueueRunner(queue, enqueues * num_threads))
        if min_after_dequeue is None:
            summarize(queue, capacity)
        else:
            room = capacity - min_after_dequeue
            spare = ops.cast(ops.maximum(0, queue.size() - min_after_dequeue), dtypes.float32)
            summary.scalar(f"fraction_over_{min_after_dequeue}_of_{room}_full", spare * (1 / room))
        take = queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many
        taken = take(batch_size, name=scope)
        pairs = zip(taken if isinstance(taken, list) else [taken], given[0], strict=True)
        batches = [_restored(tensor, like, many) for tensor, like in pairs]
    if isinstance(sources[0], Mapping):
        return dict(zip(sorted(sources[0], key=str), batches, strict=True))
    return batches[0] if len(batches) == 1 else batches


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Batches of a list or dict of tensors, which `num_threads` threads compute and queue.

    Each run of the tensors is one element, or with `enqueue_many` one for each row. Their shapes
    must be known, unless `dynamic_pad` is set. Start the threads with `start_queue_runners`.
    """
    return _batched([tensors], "batch", **locals())


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch`, but only of the elements for which `keep_input` is true."""
    return _batched([tensors], "batch", **locals())


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch`, with a thread for each of several sources."""
    return _batched(tensors_list, "batch_join", **locals())


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch_join`, but only of the elements for which `keep_input` is true."""
    return _batched(tensors_list, "batch_join", **locals())


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `batch`, but each element is drawn at random from at least `min_after_dequeue`."""
    return _batched([tensors], "shuffle_batch", **locals())


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch`, but only of the elements for which `keep_input` is true."""
    return _batched([tensors], "shuffle_batch", **locals())


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch`, with a thread for each of several sources."""
    return _batched(tensors_list, "shuffle_batch_join", **locals())


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """As `shuffle_batch_join`, but only of the elements for which `keep_input` is true."""
    return _batched(tensors_list, "shuffle_batch_join", **locals())
