# Written by `python -m tools.stubs`.
"""tf.debugging, as TensorFlow 2 has it."""
from numbatf._made import compat_v2 as _in_compat_v2
from numbatf._made import compat_v2_debugging as _in_compat_v2_debugging
from numbatf.ops.checks.assertion import Assert as Assert
from numbatf.ops.checks.structure import assert_integer as assert_integer
from numbatf.ops.checks.structure import assert_proper_iterable as assert_proper_iterable
from numbatf.ops.checks.structure import assert_same_float_dtype as assert_same_float_dtype
from numbatf.ops.checks.structure import assert_shapes as assert_shapes
from numbatf.ops.checks.structure import assert_type as assert_type
from numbatf.ops.checks.structure import is_numeric_tensor as is_numeric_tensor
from numbatf.version2.checks import assert_all_finite as assert_all_finite
from numbatf.version2.checks import assert_near as assert_near
from numbatf.version2.checks import assert_none_equal as assert_none_equal
from numbatf.version2.checks import assert_rank as assert_rank
from numbatf.version2.checks import assert_rank_at_least as assert_rank_at_least
from numbatf.version2.checks import assert_rank_in as assert_rank_in
from numbatf.version2.checks import assert_scalar as assert_scalar
from numbatf.version2.config import disable_traceback_filtering as disable_traceback_filtering
from numbatf.version2.config import enable_traceback_filtering as enable_traceback_filtering
from numbatf.version2.config import is_traceback_filtering_enabled as is_traceback_filtering_enabled
from numbatf.version2.watching import disable_check_numerics as disable_check_numerics
from numbatf.version2.watching import enable_check_numerics as enable_check_numerics
from numbatf.version2.watching import get_log_device_placement as get_log_device_placement
from numbatf.version2.watching import set_log_device_placement as set_log_device_placement
assert_equal = _in_compat_v2.assert_equal
assert_greater = _in_compat_v2.assert_greater
assert_greater_equal = _in_compat_v2_debugging.assert_greater_equal
assert_less = _in_compat_v2.assert_less
assert_less_equal = _in_compat_v2_debugging.assert_less_equal
assert_negative = _in_compat_v2_debugging.assert_negative
assert_non_negative = _in_compat_v2_debugging.assert_non_negative
assert_non_positive = _in_compat_v2_debugging.assert_non_positive
assert_positive = _in_compat_v2_debugging.assert_positive
check_numerics = _in_compat_v2_debugging.check_numerics
