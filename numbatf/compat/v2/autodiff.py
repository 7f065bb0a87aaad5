"""tf.autodiff"""

from numbatf.eager import GradientTape
from numbatf.version2.forward import ForwardAccumulator
