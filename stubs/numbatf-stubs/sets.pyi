# Written by `python -m tools.stubs`.
"""tf.sets"""
from numbatf.ops.sparsity.set_operations import difference as _set_difference
from numbatf.ops.sparsity.set_operations import difference as difference
from numbatf.ops.sparsity.set_operations import intersection as _set_intersection
from numbatf.ops.sparsity.set_operations import intersection as intersection
from numbatf.ops.sparsity.set_operations import size as _set_size
from numbatf.ops.sparsity.set_operations import size as size
from numbatf.ops.sparsity.set_operations import union as _set_union
from numbatf.ops.sparsity.set_operations import union as union
set_difference = _set_difference
set_intersection = _set_intersection
set_size = _set_size
set_union = _set_union
