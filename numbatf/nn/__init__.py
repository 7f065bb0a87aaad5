"""tf.nn"""

import typing as _typing

from numbatf.lazy import attach as _attach
from numbatf.ops.activations import *
from numbatf.ops.convolution import *
from numbatf.ops.cross_entropy import *
from numbatf.ops.exponentials import sigmoid, tanh
from numbatf.ops.pooling import *

if _typing.TYPE_CHECKING:
    from numbatf.nn.later import *

__getattr__, __dir__ = _attach(__name__)
