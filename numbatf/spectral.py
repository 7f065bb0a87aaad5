"""tf.spectral, the older name of tf.signal."""

from numbatf.signal import *  # noqa: F403
