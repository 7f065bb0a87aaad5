"""What a function can learn about the replica or the input pipeline that it runs for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numbatf import ops
from numbatf.distribute.turns import Turn, acting_as
from numbatf.distribute.values import ReduceOp
from numbatf.graph import nest, replicas
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor


@dataclass(frozen=True)
class InputContext:
    """Which of the workers' input pipelines this is."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """Each replica's equal share."""
        if global_batch_size % self.num_replicas_in_sync:
            raise ValueError(
                f"The global batch size {global_batch_size} cannot be divided among "
                f"{self.num_replicas_in_sync} replicas"
            )
        return global_batch_size // self.num_replicas_in_sync


@dataclass(frozen=True)
class ValueContext:
    """Which replica a value is for."""

    replica_id_in_sync_group: int = 0
    num_replicas_in_sync: int = 1


def _own(merged: Any) -> Any:
    """Tensors that are one replica's alone, so that `run` gives a value for each."""
    return nest.map_structure(lambda x: ops.identity(x) if isinstance(x, Tensor) else x, merged)


class ReplicaContext:
    """One replica, inside `strategy.run`."""

    _turn: Turn | None = None

    def __init__(self, strategy: Any, replica_id_in_sync_group: int) -> None:
        self.strategy, self._id = strategy, replica_id_in_sync_group
        self.num_replicas_in_sync: int = strategy.num_replicas_in_sync

    @property
    def replica_id_in_sync_group(self) -> Any:
        """The replica's number among those of all workers, as a tensor."""
        return ops.constant(self._id)

    @property
    def devices(self) -> tuple[str, ...]:
        devices = self.strategy.extended.worker_devices
        return (devices[self._id % len(devices)],)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        """Waits for the other replicas, and then calls `merge_fn(strategy, ...)` once for all."""
        if self._turn is not None:
            return self._turn.merge(merge_fn, tuple(args), kwargs or {})
        with acting_as(replicas.current.strategy, None):
            return merge_fn(self.strategy, *args, **(kwargs or {}))

    def _can_merge(self) -> bool:
        return self._turn is None or get_default_graph() is self._turn.graph

    def all_reduce(self, reduce_op: Any, value: Any, options: Any = None) -> Any:
        """A nest of tensors, each combined over all replicas."""
        leaves = nest.flatten(value)

        def combine(strategy: Any, *leaves: Any) -> list[Any]:
            return strategy._reduce_all(reduce_op, leaves)

        return nest.pack_sequence_as(value, _own(self.merge_call(combine, leaves)))

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """A nest of tensors, each joined along `axis` with those of all replicas."""
        return _own(self.merge_call(lambda strategy, value: strategy.gather(value, axis), [value]))

    def _step_once(
        self, apply: Callable[[list[Any]], Any], pairs: list[Any], sums: bool = True
    ) -> Any:
        """An optimizer's step, taken once with the sum of the replicas' gradients."""
        variables = [variable for _, variable in pairs]

        def step(strategy: Any, *gradients: Any) -> Any:
            if sums:
                found = strategy._reduce_all(ReduceOp.SUM, gradients)
            else:
                found = strategy.experimental_local_results(gradients)[0]
            return apply(list(zip(found, variables, strict=True)))

        return self.merge_call(step, [gradient for gradient, _ in pairs])
