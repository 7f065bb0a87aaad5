"""tf.queue"""

from numbatf.pipelines.queues import *
