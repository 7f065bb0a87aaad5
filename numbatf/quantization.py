"""tf.quantization"""

from numbatf.ops.maths.fake_quantizing import *  # noqa: F403
from numbatf.ops.maths.quantizing import dequantize, quantize  # noqa: F401
