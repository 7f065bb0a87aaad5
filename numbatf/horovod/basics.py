"""Horovod's ranks and collectives."""

import enum
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.collectives import exchanges, job
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.runtime import modes

__all__ = [
    "Adasum",
    "Average",
    "Compression",
    "Max",
    "Min",
    "Product",
    "Sum",
    "allgather",
    "allgather_object",
    "allreduce",
    "barrier",
    "broadcast",
    "broadcast_global_variables",
    "broadcast_object",
    "broadcast_variables",
    "cross_rank",
    "cross_size",
    "gloo_built",
    "gloo_enabled",
    "grouped_allreduce",
    "init",
    "is_initialized",
    "local_rank",
    "local_size",
    "mpi_built",
    "mpi_enabled",
    "mpi_threads_supported",
    "nccl_built",
    "rank",
    "shutdown",
    "size",
]


class Reduction(enum.Enum):
    """How `allreduce` combines."""

    Average, Sum, Adasum, Min, Max, Product = range(6)


Average, Sum, Adasum, Min, Max, Product = Reduction
_joined: list[Any] = []


def init(comm: Any = None, process_sets: Any = None) -> None:
    """Joins the job that `mpiexec` started. Without one, this process is a job of one rank."""
    if comm is not None or process_sets:
        raise NotImplementedError("numbatf's collectives take in all the ranks of the job")
    _joined[:] = [job.current()]


def shutdown() -> None:
    """Undoes `init`. MPI itself ends with the process."""
    _joined.clear()


def is_initialized() -> bool:
    """Whether `init` has been called."""
    return bool(_joined)


def _job() -> Any:
    if not _joined:
        raise ValueError("Horovod has not been initialized; use hvd.init().")
    return _joined[0]


def rank() -> int:
    """This process's number, from 0."""
    return _job().rank


def size() -> int:
    """How many processes the job has."""
    return _job().size


def local_rank() -> int:
    """This process's number on its machine."""
    return _job().local_rank


def local_size() -> int:
    """How many of the processes are on this machine."""
    return _job().local_size


def cross_rank() -> int:
    """This process's number among those with its local rank."""
    return _job().cross_rank


def cross_size() -> int:
    """How many processes have this one's local rank."""
    return _job().cross_size


def mpi_built() -> bool:
    """The collectives run on MPI."""
    return True


def gloo_built() -> bool:
    """They run on no other library."""
    return False


mpi_enabled, gloo_enabled, nccl_built = mpi_built, gloo_built, gloo_built


def mpi_threads_supported() -> bool:
    """Whether the program may use mpi4py from any thread."""
    return size() == 1 or _job().mpi.Query_thread() == _job().mpi.THREAD_MULTIPLE


class _AsItIs:
    @staticmethod
    def compress(tensor: Any) -> tuple[Any, Any]:
        return tensor, None

    @staticmethod
    def decompress(tensor: Any, context: Any) -> Any:
        return tensor if context is None else ops.cast(tensor, context)


class _Halved(_AsItIs):
    @staticmethod
    def compress(tensor: Any) -> tuple[Any, Any]:
        dtype = tensor.dtype.base_dtype
        return (ops.cast(tensor, dtypes.float16), dtype) if dtype.is_floating else (tensor, None)


class Compression:
    """`fp16` rounds as Horovod's does. It saves no bytes, as MPI adds only wider floats."""

    none, fp16 = _AsItIs, _Halved


def grouped_allreduce(
    tensors: Sequence[Any],
    average: bool | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    op: Reduction | None = None,
    prescale_factor: Any = 1.0,
    postscale_factor: Any = 1.0,
    name: str | None = None,
) -> list[Any]:
    """`allreduce` of several tensors, which travel together. None stays None."""
    if average is not None and op is not None:
        raise ValueError("Give `op` or `average`, but not both")
    op = Reduction(op or (Sum if average is False else Average))
    if op is Adasum:
        raise NotImplementedError("numbatf does not support op=Adasum")
    count = size() if op is Average else 1
    given = [x if x is None else ops.convert_to_tensor_or_indexed_slices(x) for x in tensors]
    given = [exchanges.scaled(x, prescale_factor) for x in given]
    packed = [compression.compress(x) if isinstance(x, Tensor) else (x, None) for x in given]
    if op in (Average, Sum):
        totals = exchanges.sums([x for x, _ in packed], name)
    else:
        combine: Any = {Min: ops.reduce_min, Max: ops.reduce_max, Product: ops.reduce_prod}[op]
        totals = [combine(exchanges.gather(ops.expand_dims(x, 0)), 0) for x, _ in packed]
    for at, (total, (_, context)) in enumerate(zip(totals, packed, strict=True)):
        total = compression.decompress(total, context) if isinstance(total, Tensor) else total
        totals[at] = exchanges.scaled(total, postscale_factor / count)
    return totals


def allreduce(
    tensor: Any,
    average: bool | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    op: Reduction | None = None,
    prescale_factor: Any = 1.0,
    postscale_factor: Any = 1.0,
    name: str | None = None,
) -> Any:
    """The mean of the ranks' tensors, or else what `op` says. IndexedSlices stay sparse."""
    factors = prescale_factor, postscale_factor
    return grouped_allreduce([tensor], average, "", "", compression, op, *factors, name)[0]


def allgather(tensor: Any, name: str | None = None) -> Tensor:
    """The rows of every rank's tensor, in the ranks' order."""
    _job()
    return exchanges.gather(tensor, name)


def broadcast(tensor: Any, root_rank: int, name: str | None = None) -> Tensor:
    """The tensor of one rank."""
    _job()
    return exchanges.broadcast(tensor, root_rank, name)


def broadcast_variables(variables: Any, root_rank: int) -> Any:
    """Gives each variable the value that it has on one rank. In a graph, the op that does so."""
    _job()
    return exchanges.broadcast_variables(list(variables), root_rank)


def broadcast_global_variables(root_rank: int) -> Any:
    """An op that gives all global variables the values that they have on one rank."""
    if modes.executing_eagerly():
        raise RuntimeError("With eager execution, use hvd.broadcast_variables(model.variables, 0)")
    return broadcast_variables(ops.global_variables(), root_rank)


def barrier() -> None:
    """Returns once every rank has called it."""
    if size() > 1:
        _job().barrier()


def allgather_object(obj: Any, session: Any = None, name: str | None = None) -> list[Any]:
    """Every rank's Python object. They are pickled, between the job's own processes."""
    if size() == 1:
        return [obj]
    return list(map(pickle.loads, _job().gather(np.array([pickle.dumps(obj)], object))))


def broadcast_object(
    obj: Any, root_rank: int = 0, session: Any = None, name: str | None = None
) -> Any:
    """The Python object of one rank."""
    return allgather_object(obj if rank() == root_rank else None)[root_rank]
