"""slim.metrics"""

from numbatf.contrib.metrics import *  # noqa: F403
