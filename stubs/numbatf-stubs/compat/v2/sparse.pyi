# Written by `python -m tools.stubs`.
"""tf.sparse, as TensorFlow 2 has it."""
from numbatf._made import compat_v2_sparse as _in_compat_v2_sparse
from numbatf.ops.sparsity.cutting import sparse_mask as _mask
from numbatf.ops.sparsity.cutting import sparse_retain as _retain
from numbatf.ops.sparsity.cutting import sparse_slice as _slice
from numbatf.ops.sparsity.densify import eye as eye
from numbatf.ops.sparsity.densify import from_dense as from_dense
from numbatf.ops.sparsity.densify import sparse_tensor_to_dense as _to_dense
from numbatf.ops.sparsity.densify import sparse_to_indicator as _to_indicator
from numbatf.ops.sparsity.elementwise import sparse_maximum as _maximum
from numbatf.ops.sparsity.elementwise import sparse_minimum as _minimum
from numbatf.ops.sparsity.multiplying import sparse_tensor_dense_matmul as _sparse_dense_matmul
from numbatf.ops.sparsity.rearranging import expand_dims as expand_dims
from numbatf.ops.sparsity.rearranging import sparse_fill_empty_rows as _fill_empty_rows
from numbatf.ops.sparsity.rearranging import sparse_reorder as _reorder
from numbatf.ops.sparsity.rearranging import sparse_reset_shape as _reset_shape
from numbatf.ops.sparsity.rearranging import sparse_reshape as _reshape
from numbatf.ops.sparsity.rearranging import sparse_transpose as _transpose
from numbatf.ops.sparsity.reducing import sparse_softmax as _softmax
from numbatf.ops.sparsity.tensors import SparseTensor as SparseTensor
from numbatf.ops.text.crossing import cross_hashed as cross_hashed
from numbatf.version2.sparsity import add as add
from numbatf.version2.sparsity import bincount as bincount
from numbatf.version2.sparsity import concat as concat
from numbatf.version2.sparsity import cross as cross
from numbatf.version2.sparsity import map_values as map_values
from numbatf.version2.sparsity import reduce_max as reduce_max
from numbatf.version2.sparsity import reduce_sum as reduce_sum
from numbatf.version2.sparsity import sampled_addmm as sampled_addmm
from numbatf.version2.sparsity import split as split
fill_empty_rows = _fill_empty_rows
mask = _mask
maximum = _maximum
minimum = _minimum
reorder = _reorder
reset_shape = _reset_shape
reshape = _reshape
retain = _retain
segment_mean = _in_compat_v2_sparse.segment_mean
segment_sqrt_n = _in_compat_v2_sparse.segment_sqrt_n
segment_sum = _in_compat_v2_sparse.segment_sum
slice = _slice
softmax = _softmax
sparse_dense_matmul = _sparse_dense_matmul
to_dense = _to_dense
to_indicator = _to_indicator
transpose = _transpose
