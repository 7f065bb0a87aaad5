"""tf.errors"""

from numbatf.graph.errors import *
