"""tf.autodiff"""

from numbatf.eager import GradientTape
