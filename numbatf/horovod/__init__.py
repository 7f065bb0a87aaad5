"""Horovod's interface, for training on the ranks that `mpiexec -n N python train.py` starts."""

from numbatf.horovod.basics import *
from numbatf.horovod.training import *
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__)
