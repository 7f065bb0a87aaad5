"""tf.estimator.export"""

from numbatf.estimator.serving import *
