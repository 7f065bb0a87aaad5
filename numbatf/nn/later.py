"""The names of tf.nn that load on first use."""

from numbatf.ops.neural import *
from numbatf.ops.segmenting.ranking import in_top_k, top_k
from numbatf.recurrent.exports import *
