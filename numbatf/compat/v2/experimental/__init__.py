"""tf.experimental"""

from numbatf.compat.v2.experimental import dlpack, numpy
from numbatf.data.optionals import Optional
from numbatf.version2.config import async_clear_error, async_scope
