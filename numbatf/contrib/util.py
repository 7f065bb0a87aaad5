"""tf.contrib.util: tensors to and from their messages."""

from numbatf.formats.tensors import make_ndarray, make_tensor_proto
from numbatf.graph.static import get_static_value as constant_value

__all__ = ["constant_value", "make_ndarray", "make_tensor_proto"]
