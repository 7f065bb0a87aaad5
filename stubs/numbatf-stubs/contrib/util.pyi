# Written by `python -m tools.stubs`.
"""tf.contrib.util: tensors to and from their messages."""
from numbatf.formats.tensors import make_ndarray as make_ndarray
from numbatf.formats.tensors import make_tensor_proto as make_tensor_proto
from numbatf.graph.static import get_static_value as _constant_value
constant_value = _constant_value
