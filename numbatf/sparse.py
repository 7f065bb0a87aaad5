"""tf.sparse"""

from numbatf.ops.segmenting import sparse_segment_mean as segment_mean
from numbatf.ops.segmenting import sparse_segment_sqrt_n as segment_sqrt_n
from numbatf.ops.segmenting import sparse_segment_sum as segment_sum
from numbatf.ops.sparsity.cutting import sparse_concat as concat
from numbatf.ops.sparsity.cutting import sparse_mask as mask
from numbatf.ops.sparsity.cutting import sparse_retain as retain
from numbatf.ops.sparsity.cutting import sparse_slice as slice
from numbatf.ops.sparsity.cutting import sparse_split as split
from numbatf.ops.sparsity.densify import eye, from_dense
from numbatf.ops.sparsity.densify import sparse_tensor_to_dense as to_dense
from numbatf.ops.sparsity.densify import sparse_to_indicator as to_indicator
from numbatf.ops.sparsity.elementwise import sparse_add as add
from numbatf.ops.sparsity.elementwise import sparse_maximum as maximum
from numbatf.ops.sparsity.elementwise import sparse_minimum as minimum
from numbatf.ops.sparsity.multiplying import sparse_tensor_dense_matmul as matmul
from numbatf.ops.sparsity.multiplying import sparse_tensor_dense_matmul as sparse_dense_matmul
from numbatf.ops.sparsity.rearranging import expand_dims
from numbatf.ops.sparsity.rearranging import sparse_fill_empty_rows as fill_empty_rows
from numbatf.ops.sparsity.rearranging import sparse_merge as merge
from numbatf.ops.sparsity.rearranging import sparse_reorder as reorder
from numbatf.ops.sparsity.rearranging import sparse_reset_shape as reset_shape
from numbatf.ops.sparsity.rearranging import sparse_reshape as reshape
from numbatf.ops.sparsity.rearranging import sparse_transpose as transpose
from numbatf.ops.sparsity.reducing import sparse_reduce_max as reduce_max
from numbatf.ops.sparsity.reducing import sparse_reduce_max_sparse as reduce_max_sparse
from numbatf.ops.sparsity.reducing import sparse_reduce_sum as reduce_sum
from numbatf.ops.sparsity.reducing import sparse_reduce_sum_sparse as reduce_sum_sparse
from numbatf.ops.sparsity.reducing import sparse_softmax as softmax
from numbatf.ops.sparsity.tensors import SparseTensor
from numbatf.ops.sparsity.tensors import sparse_placeholder as placeholder
from numbatf.ops.text.crossing import cross, cross_hashed

__all__ = [
    "SparseTensor",
    "add",
    "concat",
    "cross",
    "cross_hashed",
    "expand_dims",
    "eye",
    "fill_empty_rows",
    "from_dense",
    "mask",
    "matmul",
    "maximum",
    "merge",
    "minimum",
    "placeholder",
    "reduce_max",
    "reduce_max_sparse",
    "reduce_sum",
    "reduce_sum_sparse",
    "reorder",
    "reset_shape",
    "reshape",
    "retain",
    "segment_mean",
    "segment_sqrt_n",
    "segment_sum",
    "slice",
    "softmax",
    "sparse_dense_matmul",
    "split",
    "to_dense",
    "to_indicator",
    "transpose",
]
