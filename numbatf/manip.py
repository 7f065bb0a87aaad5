"""`tf.manip`: rearranging tensors."""

from numbatf.ops.indexing import (
    batch_to_space_nd,
    gather_nd,
    reverse,
    roll,
    scatter_nd,
    space_to_batch_nd,
)
from numbatf.ops.shaping import reshape, tile

__all__ = [
    "batch_to_space_nd",
    "gather_nd",
    "reshape",
    "reverse",
    "roll",
    "scatter_nd",
    "space_to_batch_nd",
    "tile",
]
