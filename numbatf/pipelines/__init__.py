"""Input pipelines of queues, readers and threads. All that this exports is at the top level."""

from numbatf.pipelines.accumulators import *
from numbatf.pipelines.queues import *
from numbatf.pipelines.readers import *
