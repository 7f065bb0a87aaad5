"""tf.version"""

from numbatf.formats.versions import *  # noqa: F403
