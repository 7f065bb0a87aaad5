"""The functions of Horovod for Keras, which take and give values and not tensors."""

from typing import Any

from numbatf import keras, ops
from numbatf.horovod import basics
from numbatf.horovod.callbacks import broadcast_now
from numbatf.horovod.training import DistributedOptimizer
from numbatf.keras.engine.state import get_value


def allreduce(
    value: Any, name: str | None = None, average: bool | None = None, **options: Any
) -> Any:
    """The mean of the ranks' values, or else what `op` says."""
    return get_value(basics.allreduce(value, average, name=name, **options))


def allgather(value: Any, name: str | None = None) -> Any:
    """The rows of every rank's value."""
    return get_value(basics.allgather(value, name))


def broadcast(value: Any, root_rank: int, name: str | None = None) -> Any:
    """The value of one rank."""
    return get_value(basics.broadcast(value, root_rank, name))


def broadcast_global_variables(root_rank: int) -> None:
    """In graph mode, gives all global variables the values of one rank."""
    if not ops.global_variables():
        raise RuntimeError("There are no global variables: use BroadcastGlobalVariablesCallback")
    broadcast_now(ops.global_variables(), root_rank)


def load_model(
    filepath: Any,
    custom_optimizers: Any = None,
    custom_objects: Any = None,
    compression: Any = basics.Compression.none,
) -> Any:
    """A saved model, whose optimizer averages its gradients over the ranks."""
    named = {kind.__name__: kind for kind in custom_optimizers or ()} | (custom_objects or {})
    model = keras.models.load_model(filepath, named)
    if model.optimizer is not None:
        DistributedOptimizer(model.optimizer, compression=compression)
    return model
