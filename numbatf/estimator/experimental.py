"""tf.estimator.experimental"""

from numbatf.estimator.history import *
