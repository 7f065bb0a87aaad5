"""tf.train.queue_runner"""

from numbatf.pipelines.runners import *
from numbatf.supervision.coordinator import start_queue_runners
