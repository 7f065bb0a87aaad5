"""tf.debugging, as TensorFlow 2 has it."""

from numbatf.debugging import (
    Assert,
    assert_integer,
    assert_proper_iterable,
    assert_same_float_dtype,
    assert_shapes,
    assert_type,
    is_numeric_tensor,
)
from numbatf.version2.checks import (
    assert_all_finite,
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
    assert_rank,
    assert_rank_at_least,
    assert_rank_in,
    assert_scalar,
)
from numbatf.version2.config import (
    disable_traceback_filtering,
    enable_traceback_filtering,
    is_traceback_filtering_enabled,
)
from numbatf.version2.elementwise import check_numerics
from numbatf.version2.watching import (
    disable_check_numerics,
    enable_check_numerics,
    get_log_device_placement,
    set_log_device_placement,
)
