# Written by `python -m tools.stubs`.
"""tf.debugging"""
from numbatf._made import numbatf as _in_numbatf
from numbatf.ops.checks.assertion import Assert as Assert
from numbatf.ops.checks.assertions import assert_near as assert_near
from numbatf.ops.checks.assertions import is_non_decreasing as is_non_decreasing
from numbatf.ops.checks.assertions import is_strictly_increasing as is_strictly_increasing
from numbatf.ops.checks.numerics import check_numerics as check_numerics
from numbatf.ops.checks.numerics import verify_tensor_all_finite as _assert_all_finite
from numbatf.ops.checks.structure import assert_integer as assert_integer
from numbatf.ops.checks.structure import assert_proper_iterable as assert_proper_iterable
from numbatf.ops.checks.structure import assert_rank as assert_rank
from numbatf.ops.checks.structure import assert_rank_at_least as assert_rank_at_least
from numbatf.ops.checks.structure import assert_rank_in as assert_rank_in
from numbatf.ops.checks.structure import assert_same_float_dtype as assert_same_float_dtype
from numbatf.ops.checks.structure import assert_scalar as assert_scalar
from numbatf.ops.checks.structure import assert_shapes as assert_shapes
from numbatf.ops.checks.structure import assert_type as assert_type
from numbatf.ops.checks.structure import is_numeric_tensor as is_numeric_tensor
from numbatf.ops.logic import is_finite as is_finite
from numbatf.ops.logic import is_inf as is_inf
from numbatf.ops.logic import is_nan as is_nan
from numbatf.version2.watching import get_log_device_placement as get_log_device_placement
from numbatf.version2.watching import set_log_device_placement as set_log_device_placement
assert_all_finite = _assert_all_finite
assert_equal = _in_numbatf.assert_equal
assert_greater = _in_numbatf.assert_greater
assert_greater_equal = _in_numbatf.assert_greater_equal
assert_less = _in_numbatf.assert_less
assert_less_equal = _in_numbatf.assert_less_equal
assert_negative = _in_numbatf.assert_negative
assert_non_negative = _in_numbatf.assert_non_negative
assert_non_positive = _in_numbatf.assert_non_positive
assert_none_equal = _in_numbatf.assert_none_equal
assert_positive = _in_numbatf.assert_positive
