"""numbatf's kernels. They know arrays and numbers, and nothing of graphs.

>>> import numpy as np, numbatf_kernels
>>> numbatf_kernels.matmul(np.eye(2, dtype="float32"), np.float32([[1, 2], [3, 4]]))
array([[1., 2.],
       [3., 4.]], dtype=float32)
"""

from numbatf_kernels.arrays import (
    avg_pool,
    avg_pool_gradient,
    conv,
    conv_filter_gradient,
    conv_input_gradient,
    matmul,
    max_pool,
    max_pool_gradient,
)

__all__ = [
    "avg_pool",
    "avg_pool_gradient",
    "conv",
    "conv_filter_gradient",
    "conv_input_gradient",
    "matmul",
    "max_pool",
    "max_pool_gradient",
]
