"""tf.debugging"""

from numbatf.ops import is_finite, is_inf, is_nan
from numbatf.ops.checks.assertion import *
from numbatf.ops.checks.assertions import *
from numbatf.ops.checks.numerics import check_numerics
from numbatf.ops.checks.numerics import verify_tensor_all_finite as assert_all_finite
from numbatf.ops.checks.structure import *
from numbatf.ops.checks.structure import assert_shapes
