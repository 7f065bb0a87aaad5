"""The ops of tf.nn that load on first use."""

from numbatf.ops.neural import old_ops
from numbatf.ops.neural.batch_norm import *
from numbatf.ops.neural.convolutions import *
from numbatf.ops.neural.ctc import *
from numbatf.ops.neural.decoders import *
from numbatf.ops.neural.depthwise import *
from numbatf.ops.neural.embeddings import *
from numbatf.ops.neural.fractional import *
from numbatf.ops.neural.local_response import *
from numbatf.ops.neural.morphology import *
from numbatf.ops.neural.pools import *
from numbatf.ops.neural.quantized import *
from numbatf.ops.neural.rectifiers import *
from numbatf.ops.neural.sampled import *
from numbatf.ops.neural.statistics import *
from numbatf.ops.neural.weighting import compute_average_loss, scale_regularization_loss
