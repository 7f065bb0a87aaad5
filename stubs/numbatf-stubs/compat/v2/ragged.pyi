# Written by `python -m tools.stubs`.
"""tf.ragged, as TensorFlow 2 has it."""
from numbatf.ops.uneven.arrays import boolean_mask as boolean_mask
from numbatf.ops.uneven.arrays import stack as stack
from numbatf.ops.uneven.arrays import stack_dynamic_partitions as stack_dynamic_partitions
from numbatf.ops.uneven.making import constant as constant
from numbatf.ops.uneven.making import map_flat_values as map_flat_values
from numbatf.ops.uneven.making import ranges as _range
from numbatf.ops.uneven.rows import row_splits_to_segment_ids as row_splits_to_segment_ids
from numbatf.ops.uneven.rows import segment_ids_to_row_splits as segment_ids_to_row_splits
from numbatf.version2.sparsity import ragged_cross as _cross
from numbatf.version2.sparsity import ragged_cross_hashed as _cross_hashed
cross = _cross
cross_hashed = _cross_hashed
range = _range
