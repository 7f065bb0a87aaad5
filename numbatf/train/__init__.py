"""tf.train"""

import typing as _typing

from numbatf.lazy import attach as _attach
from numbatf.train.optimizer import Optimizer
from numbatf.train.optimizers import AdamOptimizer, GradientDescentOptimizer, MomentumOptimizer
from numbatf.train.steps import *

if _typing.TYPE_CHECKING:
    from numbatf.train.later import *

__getattr__, __dir__ = _attach(__name__)
