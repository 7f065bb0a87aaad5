# Written by `python -m tools.stubs`.
"""tf.sets, as TensorFlow 2 has it."""
from numbatf.ops.sparsity.set_operations import difference as difference
from numbatf.ops.sparsity.set_operations import intersection as intersection
from numbatf.ops.sparsity.set_operations import size as size
from numbatf.ops.sparsity.set_operations import union as union
