"""tf.contrib.distributions: those that are also in tf.distributions."""

from numbatf.distributions import *  # noqa: F403
