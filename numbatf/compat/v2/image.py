"""tf.compat.v2.image: resizing, which samples differently in TensorFlow 2."""

from numbatf.ops.pictures import resizing as _resizing
from numbatf.ops.pictures.resizing import resize_with_pad

ResizeMethod, resize = _resizing.ResizeMethodV2, _resizing.resize_v2
