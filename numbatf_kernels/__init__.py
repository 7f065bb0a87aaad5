"""numbatf's kernels. They know arrays and numbers, and nothing of graphs.

>>> import numpy as np, numbatf_kernels
>>> numbatf_kernels.matmul(np.eye(2, dtype="float32"), np.float32([[1, 2], [3, 4]]))
array([[1., 2.],
       [3., 4.]], dtype=float32)
"""

from numbatf_kernels.arrays.dense import (
    avg_pool,
    avg_pool_gradient,
    conv,
    conv2d,
    conv3d,
    conv_filter_gradient,
    conv_input_gradient,
    matmul,
    max_pool,
    max_pool_gradient,
)
from numbatf_kernels.arrays.ranking import argsort, in_top_k, sort, top_k
from numbatf_kernels.arrays.segments import (
    segment_max,
    segment_mean,
    segment_min,
    segment_prod,
    segment_sum,
    sparse_segment_mean,
    sparse_segment_sqrt_n,
    sparse_segment_sum,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sqrt_n,
    unsorted_segment_sum,
)
from numbatf_kernels.arrays.sequences import edit_distance

__all__ = [
    "argsort",
    "avg_pool",
    "avg_pool_gradient",
    "conv",
    "conv2d",
    "conv3d",
    "conv_filter_gradient",
    "conv_input_gradient",
    "edit_distance",
    "in_top_k",
    "matmul",
    "max_pool",
    "max_pool_gradient",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "sort",
    "sparse_segment_mean",
    "sparse_segment_sqrt_n",
    "sparse_segment_sum",
    "top_k",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
]
