"""tf.nn"""

from numbatf.ops.activations import *
from numbatf.ops.convolution import *
from numbatf.ops.cross_entropy import *
from numbatf.ops.exponentials import sigmoid, tanh
from numbatf.ops.pooling import *
from numbatf.ops.segmenting.ranking import in_top_k, top_k
