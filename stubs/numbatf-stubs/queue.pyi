# Written by `python -m tools.stubs`.
"""tf.queue"""
from numbatf.pipelines.queues import FIFOQueue as FIFOQueue
from numbatf.pipelines.queues import PaddingFIFOQueue as PaddingFIFOQueue
from numbatf.pipelines.queues import PriorityQueue as PriorityQueue
from numbatf.pipelines.queues import QueueBase as QueueBase
from numbatf.pipelines.queues import RandomShuffleQueue as RandomShuffleQueue
