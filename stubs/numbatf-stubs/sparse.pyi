# Written by `python -m tools.stubs`.
"""tf.sparse"""
from numbatf.ops.segmenting.ordered import sparse_segment_mean as _segment_mean
from numbatf.ops.segmenting.ordered import sparse_segment_sqrt_n as _segment_sqrt_n
from numbatf.ops.segmenting.ordered import sparse_segment_sum as _segment_sum
from numbatf.ops.sparsity.cutting import sparse_concat as _concat
from numbatf.ops.sparsity.cutting import sparse_mask as _mask
from numbatf.ops.sparsity.cutting import sparse_retain as _retain
from numbatf.ops.sparsity.cutting import sparse_slice as _slice
from numbatf.ops.sparsity.cutting import sparse_split as _split
from numbatf.ops.sparsity.densify import eye as eye
from numbatf.ops.sparsity.densify import from_dense as from_dense
from numbatf.ops.sparsity.densify import sparse_tensor_to_dense as _to_dense
from numbatf.ops.sparsity.densify import sparse_to_indicator as _to_indicator
from numbatf.ops.sparsity.elementwise import sparse_add as _add
from numbatf.ops.sparsity.elementwise import sparse_maximum as _maximum
from numbatf.ops.sparsity.elementwise import sparse_minimum as _minimum
from numbatf.ops.sparsity.multiplying import sparse_tensor_dense_matmul as _matmul
from numbatf.ops.sparsity.multiplying import sparse_tensor_dense_matmul as _sparse_dense_matmul
from numbatf.ops.sparsity.rearranging import expand_dims as expand_dims
from numbatf.ops.sparsity.rearranging import sparse_fill_empty_rows as _fill_empty_rows
from numbatf.ops.sparsity.rearranging import sparse_merge as _merge
from numbatf.ops.sparsity.rearranging import sparse_reorder as _reorder
from numbatf.ops.sparsity.rearranging import sparse_reset_shape as _reset_shape
from numbatf.ops.sparsity.rearranging import sparse_reshape as _reshape
from numbatf.ops.sparsity.rearranging import sparse_transpose as _transpose
from numbatf.ops.sparsity.reducing import sparse_reduce_max as _reduce_max
from numbatf.ops.sparsity.reducing import sparse_reduce_max_sparse as _reduce_max_sparse
from numbatf.ops.sparsity.reducing import sparse_reduce_sum as _reduce_sum
from numbatf.ops.sparsity.reducing import sparse_reduce_sum_sparse as _reduce_sum_sparse
from numbatf.ops.sparsity.reducing import sparse_softmax as _softmax
from numbatf.ops.sparsity.tensors import SparseTensor as SparseTensor
from numbatf.ops.sparsity.tensors import sparse_placeholder as _placeholder
from numbatf.ops.text.crossing import cross as cross
from numbatf.ops.text.crossing import cross_hashed as cross_hashed
add = _add
concat = _concat
fill_empty_rows = _fill_empty_rows
mask = _mask
matmul = _matmul
maximum = _maximum
merge = _merge
minimum = _minimum
placeholder = _placeholder
reduce_max = _reduce_max
reduce_max_sparse = _reduce_max_sparse
reduce_sum = _reduce_sum
reduce_sum_sparse = _reduce_sum_sparse
reorder = _reorder
reset_shape = _reset_shape
reshape = _reshape
retain = _retain
segment_mean = _segment_mean
segment_sqrt_n = _segment_sqrt_n
segment_sum = _segment_sum
slice = _slice
softmax = _softmax
sparse_dense_matmul = _sparse_dense_matmul
split = _split
to_dense = _to_dense
to_indicator = _to_indicator
transpose = _transpose
