"""tf.experimental"""

from numbatf.version2.config import async_clear_error, async_scope, output_all_intermediates
