"""tf.io"""

from numbatf.formats.tensors import parse_tensor, serialize_tensor
from numbatf.io import gfile
