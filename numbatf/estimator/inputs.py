"""tf.estimator.inputs"""

from numbatf.estimator.arrays import *
