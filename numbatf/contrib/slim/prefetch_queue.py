"""A queue that keeps a few batches ready."""

from collections.abc import Mapping
from typing import Any

from numbatf import ops
from numbatf.pipelines.producers import summarize
from numbatf.pipelines.queues import FIFOQueue, PaddingFIFOQueue, QueueBase
from numbatf.pipelines.runners import QueueRunner, add_queue_runner


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> QueueBase:
    """A queue that threads fill with runs of a list or dict of tensors."""
    names = list(tensors) if isinstance(tensors, Mapping) else None
    listed = list(tensors.values() if names else tensors)
    with ops.name_scope(name, "prefetch_queue", listed):
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        queue = kind(
            capacity, [x.dtype for x in listed], [x.shape for x in listed], names, shared_name
        )
        add_queue_runner(QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        summarize(queue, capacity)
        return queue
