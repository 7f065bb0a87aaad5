"""tf.debugging"""

from numbatf.lazy import deferred as _deferred
from numbatf.ops import is_finite, is_inf, is_nan
from numbatf.ops.checks.assertion import *
from numbatf.ops.checks.assertions import *
from numbatf.ops.checks.numerics import check_numerics
from numbatf.ops.checks.numerics import verify_tensor_all_finite as assert_all_finite
from numbatf.ops.checks.structure import *
from numbatf.ops.checks.structure import assert_shapes

__getattr__, __dir__ = _deferred(
    __name__,
    {"numbatf.version2.watching": ["get_log_device_placement", "set_log_device_placement"]},
)
