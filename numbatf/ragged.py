"""tf.ragged"""

from numbatf.ops.uneven.arrays import boolean_mask, stack, stack_dynamic_partitions
from numbatf.ops.uneven.making import constant, constant_value, map_flat_values, placeholder
from numbatf.ops.uneven.making import ranges as range
from numbatf.ops.uneven.rows import row_splits_to_segment_ids, segment_ids_to_row_splits
from numbatf.ops.uneven.tensors import RaggedTensorValue
from numbatf.version2.sparsity import ragged_cross as cross
from numbatf.version2.sparsity import ragged_cross_hashed as cross_hashed
