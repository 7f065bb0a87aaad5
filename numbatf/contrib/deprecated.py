"""tf.contrib.deprecated"""

from numbatf.summary.older import *  # noqa: F403
