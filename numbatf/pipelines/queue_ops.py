"""The ops that make and use queues."""

from typing import Any

import numpy as np

from numbatf.graph import sizes
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.ops.handles import handle_op, held
from numbatf.pipelines import stores

_MADE: dict[str, Any] = {"component_types": (), "shapes": (), "capacity": -1}
FIFO = handle_op("FIFOQueueV2", stores.Fifo, **_MADE)
PADDING = handle_op("PaddingFIFOQueueV2", stores.Padding, **_MADE)
PRIORITY = handle_op("PriorityQueueV2", stores.Prioritized, **_MADE)
SHUFFLING = handle_op(
    "RandomShuffleQueueV2", stores.Shuffling, min_after_dequeue=0, seed=0, seed2=0, **_MADE
)


def queue_at(handle: np.ndarray) -> stores.Fifo:
    return held(handle, stores.Fifo, "a queue")


def _op(name: str, inputs: str = "", outputs: str = "", **attrs: Any) -> Op:
    signature = f"handle: resource, {inputs} -> {outputs}"
    return Op(name, signature, attrs=attrs, stateful=True).no_gradient()


def _taking(name: str, inputs: str = "") -> Op:
    return _op(name, inputs, "**component_types", component_types=..., timeout_ms=-1)


ENQUEUE = _op("QueueEnqueueV2", "components: **Tcomponents", timeout_ms=-1)
ENQUEUE_MANY = _op("QueueEnqueueManyV2", "components: **Tcomponents", timeout_ms=-1)
DEQUEUE = _taking("QueueDequeueV2")
DEQUEUE_MANY = _taking("QueueDequeueManyV2", "n: int32")
DEQUEUE_UP_TO = _taking("QueueDequeueUpToV2", "n: int32")
CLOSE = _op("QueueCloseV2", cancel_pending_enqueues=False)
IS_CLOSED = _op("QueueIsClosedV2", outputs="bool")
SIZE = _op("QueueSizeV2", outputs="int32")

ENQUEUE.host(lambda handle, arrays, *, context: queue_at(handle).enqueue(arrays, context))
DEQUEUE.host(lambda handle, *, context: queue_at(handle).dequeue(context))


@ENQUEUE_MANY.host
def _(handle: np.ndarray, arrays: list[np.ndarray], *, context: Context) -> None:
    queue_at(handle).enqueue_many([array.copy() for array in arrays], context)


@DEQUEUE_MANY.shape
@DEQUEUE_UP_TO.shape
def _(handle: Shape, n: Shape, *, component_types: Any) -> list[Shape]:
    sizes.with_rank(n, 0, "n")
    return [None] * len(component_types)


@DEQUEUE_MANY.host
@DEQUEUE_UP_TO.host
def _(handle: np.ndarray, n: np.ndarray, *, context: Context) -> list[np.ndarray]:
    return queue_at(handle).dequeue_many(int(n), context.op.definition is DEQUEUE_UP_TO, context)


@CLOSE.host
def _(handle: np.ndarray, *, cancel_pending_enqueues: bool, context: Context) -> None:
    queue_at(handle).close(cancel_pending_enqueues, context)


IS_CLOSED.shape(lambda handle: ())
IS_CLOSED.host(lambda handle: queue_at(handle).is_closed)
SIZE.shape(lambda handle: ())
SIZE.host(lambda handle: len(queue_at(handle)))
