"""The names of tf.contrib.framework that load on first use."""

from numbatf import (
    TensorSpec,
    argsort,
    assert_same_float_dtype,
    assert_scalar,
    convert_to_tensor_or_sparse_tensor,
    is_tensor,
    sort,
)
from numbatf.contrib.framework.initializers import *
from numbatf.contrib.framework.remapping import *
from numbatf.train import init_from_checkpoint, list_variables, load_checkpoint, load_variable
