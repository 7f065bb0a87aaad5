"""horovod.tensorflow"""

from numbatf.horovod.basics import *
from numbatf.horovod.hooks import BroadcastGlobalVariablesHook
from numbatf.horovod.training import *
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__, keras="numbatf.horovod.keras")
