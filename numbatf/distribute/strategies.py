"""The strategies, and the hints that they take."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numbatf.collectives import job
from numbatf.distribute.cluster_resolver import TFConfigClusterResolver
from numbatf.distribute.strategy import Strategy
from numbatf.graph import devices as names
from numbatf.graph.concrete import HOST


def _resolved(devices: Sequence[Any] | None) -> list[str]:
    found = [names.merged(HOST, "/" + getattr(x, "name", x).lstrip("/")) for x in devices or ()]
    if len(set(found)) < len(found):
        raise ValueError(f"A device may be named only once: {found}")
    return found or [HOST]


class OneDeviceStrategy(Strategy):
    """A single replica."""

    def __init__(self, device: Any) -> None:
        super().__init__(_resolved([device]))


class MirroredStrategy(Strategy):
    """A replica for each of `devices`. By default there is one, which uses all the cores."""

    def __init__(self, devices: Sequence[Any] | None = None, cross_device_ops: Any = None) -> None:
        super().__init__(_resolved(devices))


class CentralStorageStrategy(Strategy):
    """As MirroredStrategy, whose replicas share one copy of each variable too."""

    def __init__(self, compute_devices: Any = None, parameter_device: Any = None) -> None:
        super().__init__(_resolved(compute_devices))


class MultiWorkerMirroredStrategy(Strategy):
    """A replica in each of the processes that `mpiexec -n N python train.py` starts."""

    def __init__(
        self,
        cluster_resolver: Any = None,
        communication_options: Any = None,
        *,
        communication: Any = None,
    ) -> None:
        own = job.current()
        is_resolver = hasattr(cluster_resolver, "cluster_spec")
        resolver = cluster_resolver if is_resolver else TFConfigClusterResolver()
        cluster = resolver.cluster_spec().as_dict()
        workers = sum(len(cluster.get(name, ())) for name in ("chief", "worker"))
        if workers > 1 and workers != own.size:
            raise RuntimeError(
                f"The cluster has {workers} workers, but this job has {own.size}. numbatf's "
                f"workers meet through MPI: start them with `mpiexec -n {workers} python ...`"
            )
        super().__init__([HOST], own.rank, own.size)
        if own.size > 1:
            resolver = TFConfigClusterResolver("worker", own.rank)
        self.cluster_resolver = resolver


class CrossDeviceOps:
    """How TensorFlow moves values between devices. It changes no result, so it is only a hint."""


@dataclass
class ReductionToOneDevice(CrossDeviceOps):
    """A hint to add up on one device."""

    reduce_to_device: Any = None
    accumulation_fn: Any = None

    def __post_init__(self) -> None:
        if self.accumulation_fn is not None:
            raise NotImplementedError("numbatf does not support accumulation_fn")


@dataclass
class NcclAllReduce(CrossDeviceOps):
    """A hint to use NCCL."""

    num_packs: int = 1


@dataclass
class HierarchicalCopyAllReduce(CrossDeviceOps):
    """A hint to add up along a tree of devices."""

    num_packs: int = 1


class CommunicationImplementation(enum.Enum):
    """A hint at an algorithm."""

    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


@dataclass
class CommunicationOptions:
    """Hints for collectives."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None
    implementation: Any = CommunicationImplementation.AUTO


@dataclass
class RunOptions:
    """Hints for `strategy.run`."""

    experimental_enable_dynamic_batch_size: bool = True
    experimental_bucketizing_dynamic_shape: bool = False
    experimental_xla_options: Any = None


class InputReplicationMode(enum.Enum):
    """Each worker has one input pipeline."""

    PER_WORKER = "PER_WORKER"


@dataclass
class InputOptions:
    """Hints for a distributed dataset."""

    experimental_fetch_to_device: bool | None = None
    experimental_replication_mode: Any = InputReplicationMode.PER_WORKER
    experimental_place_dataset_on_device: bool = False
    experimental_per_replica_buffer_size: int = 1
