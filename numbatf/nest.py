"""tf.nest"""

from numbatf.graph.nest import *
