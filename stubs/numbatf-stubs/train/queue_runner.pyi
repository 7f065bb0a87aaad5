# Written by `python -m tools.stubs`.
"""tf.train.queue_runner"""
from numbatf.pipelines.runners import QueueRunner as QueueRunner
from numbatf.pipelines.runners import add_queue_runner as add_queue_runner
from numbatf.supervision.coordinator import start_queue_runners as start_queue_runners
