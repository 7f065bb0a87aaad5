"""tf.sets"""

from numbatf.ops.sparsity.set_operations import difference, intersection, size, union
from numbatf.ops.sparsity.set_operations import difference as set_difference
from numbatf.ops.sparsity.set_operations import intersection as set_intersection
from numbatf.ops.sparsity.set_operations import size as set_size
from numbatf.ops.sparsity.set_operations import union as set_union

__all__ = [
    "difference",
    "intersection",
    "set_difference",
    "set_intersection",
    "set_size",
    "set_union",
    "size",
    "union",
]
