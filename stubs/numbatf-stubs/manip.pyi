# Written by `python -m tools.stubs`.
"""`tf.manip`: rearranging tensors."""
from numbatf.ops.indexing.blocks import batch_to_space_nd as batch_to_space_nd
from numbatf.ops.indexing.blocks import space_to_batch_nd as space_to_batch_nd
from numbatf.ops.indexing.gathering import gather_nd as gather_nd
from numbatf.ops.indexing.reordering import reverse as reverse
from numbatf.ops.indexing.reordering import roll as roll
from numbatf.ops.indexing.scattering import scatter_nd as scatter_nd
from numbatf.ops.shaping import reshape as reshape
from numbatf.ops.shaping import tile as tile
