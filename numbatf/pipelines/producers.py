"""Queues that give out the rows of a tensor, epoch after epoch."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops, summary
from numbatf.graph import dtypes
from numbatf.graph.scopes import GraphKeys, name_scope
from numbatf.graph.tensor import Tensor
from numbatf.pipelines.queues import FIFOQueue, QueueBase
from numbatf.pipelines.runners import QueueRunner, add_queue_runner

__all__ = [
    "input_producer",
    "limit_epochs",
    "range_input_producer",
    "slice_input_producer",
    "string_input_producer",
]


def summarize(queue: QueueBase, capacity: int, name: str | None = None) -> None:
    """Adds a summary of how full a queue is."""
    fraction = ops.cast(queue.size(), dtypes.float32) * (1.0 / capacity)
    summary.scalar(name or f"fraction_of_{capacity}_full", fraction)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor`, `num_epochs` times, and then OutOfRangeError. The count is a local variable."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        zero, local = ops.constant(0, dtypes.int64), [GraphKeys.LOCAL_VARIABLES]
        epochs = ops.Variable(zero, trainable=False, collections=local, name="epochs")
        with ops.control_dependencies([ops.count_up_to(epochs, num_epochs)]):
            return ops.identity(tensor, name=scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue, with a runner that fills it with the rows of a tensor, shuffled in each epoch.

    With `num_epochs`, run `local_variables_initializer()` before the runner starts.
    """
    with name_scope(name, "input_producer", [input_tensor]):
        rows = ops.convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError("The rows' shape must be known, or be given as element_shape")
        rows = limit_epochs(ops.random_shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype], [shape], None, shared_name, name or "fifo_queue")
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize(queue, capacity, summary_name)
        return queue


def _filled(rows: Tensor, what: str) -> Tensor:
    """`rows`, if there are any. Without, a runner would spin and its queue's reader hang."""
    check = ops.Assert(ops.size(rows) > 0, [f"{what} requires a non-empty input"])
    with ops.control_dependencies([check]):
        return ops.identity(rows)


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """An `input_producer` of strings, which are usually the names of files for a reader."""
    if isinstance(string_tensor, list | tuple) and not string_tensor:
        raise ValueError("string_input_producer requires a non-empty input. Did no file match?")
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = ops.convert_to_tensor(string_tensor, dtypes.string)
        strings, label = _filled(strings, "string_input_producer"), f"fraction_of_{capacity}_full"
        options = num_epochs, shuffle, seed, capacity, shared_name
        return input_producer(strings, [], *options, label, scope, cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    """An `input_producer` of the integers below `limit`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        numbers = ops.range(limit)
        if num_epochs is None:
            numbers = _filled(numbers, "range_input_producer")
        options = num_epochs, shuffle, seed, capacity, shared_name
        return input_producer(numbers, [], *options, f"fraction_of_{capacity}_full", scope)


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """One row of each tensor, the same of each, and another one in each run."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [ops.convert_to_tensor(tensor) for tensor in tensor_list]
        if not tensors:
            raise ValueError("Expected at least one tensor in slice_input_producer().")
        count = ops.shape(tensors[0])[0]
        at = range_input_producer(count, num_epochs, shuffle, seed, capacity, shared_name).dequeue()
        return [ops.gather(tensor, at) for tensor in tensors]
