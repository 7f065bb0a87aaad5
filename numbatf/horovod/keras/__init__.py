"""horovod.keras and horovod.tensorflow.keras"""

from numbatf.horovod.basics import *
from numbatf.horovod.training import DistributedOptimizer
from numbatf.horovod.values import (  # type: ignore[assignment]
    allgather,
    allreduce,
    broadcast,
    broadcast_global_variables,
    load_model,
)
from numbatf.lazy import attach as _attach

__getattr__, __dir__ = _attach(__name__, callbacks="numbatf.horovod.callbacks")
