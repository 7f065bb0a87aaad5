"""Strategy: replicas that take each step together, and the functions that find the current one."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from numbatf import data, ops
from numbatf.collectives import exchanges
from numbatf.data.base import checked
from numbatf.distribute import values, variables
from numbatf.distribute.contexts import InputContext, ReplicaContext, ValueContext
from numbatf.distribute.inputs import DistributedDataset, DistributedIterator, worker_share
from numbatf.distribute.turns import acting_as, take_turns
from numbatf.distribute.values import DistributedValues, ReduceOp
from numbatf.eager import Function
from numbatf.eager.autograph import converted
from numbatf.graph import nest, replicas
from numbatf.graph.concrete import HOST
from numbatf.graph.graph import get_default_graph
from numbatf.ops.variable_options import creators

Call = Callable[..., Any]


class _Scope(ExitStack):
    """Lasts until it is left, even if a program enters it by hand and drops it."""

    def __init__(self, strategy: "Strategy") -> None:
        super().__init__()
        self._strategy = strategy

    def __enter__(self) -> Any:
        current, strategy, stack = replicas.current, self._strategy, creators.stack
        if current.strategy not in (None, strategy):
            raise RuntimeError(f"Mixing different strategies: {strategy} is not {current.strategy}")
        if current.strategy is None and strategy is not _DEFAULT:
            self.callback(setattr, current, "strategy", None)
            self.callback(setattr, creators, "stack", stack)
            current.strategy = strategy
            creators.stack = (*stack, functools.partial(variables.mirrored, strategy))
        return strategy


class Strategy:
    """A replica on each of `devices`, in each of `ranks` processes."""

    cluster_resolver: Any = None

    def __init__(self, devices: Sequence[str] = (HOST,), rank: int = 0, ranks: int = 1) -> None:
        self._local, self._rank, self._ranks = len(devices), rank, ranks
        self._first_replica = rank * self._local
        self.num_replicas_in_sync = ranks * self._local
        self.extended = StrategyExtended(self, tuple(devices))
        self._functions: dict[Any, Function] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Strategy":
        return self

    def scope(self) -> AbstractContextManager["Strategy"]:
        """Variables, models and optimizers that are made inside belong to this strategy."""
        return _Scope(self)

    def run(self, fn: Call, args: Any = (), kwargs: Any = None, options: Any = None) -> Any:
        """Calls `fn` for each replica, with its own part of each distributed argument."""
        if not isinstance(args, list | tuple):
            raise ValueError(f"args must be a list or a tuple, not {type(args)}")
        if replicas.current.replica is not None and self is not _DEFAULT:
            raise RuntimeError("strategy.run cannot be called from one of its own replicas")
        is_shared = self.num_replicas_in_sync > 1
        if is_shared and isinstance(fn, Function) and get_default_graph().is_eager:
            # A tf.function is traced for all the replicas together.
            if fn not in self._functions:
                self._functions[fn] = Function(functools.partial(self._run, fn))
            return self._functions[fn](tuple(args), kwargs or {})
        return self._run(fn, args, kwargs or {})

    experimental_run_v2 = run

    def _run(self, fn: Call, args: Any, kwargs: dict[str, Any]) -> Any:
        fn = converted(fn)
        contexts = [ReplicaContext(self, self._first_replica + at) for at in range(self._local)]
        parts = [values.part_of((args, kwargs), at) for at in range(self._local)]
        calls = [functools.partial(fn, *own, **named) for own, named in parts]
        with self.scope():
            if self._local > 1:
                return take_turns(contexts, calls)
            with acting_as(replicas.current.strategy, contexts[0]):
                return calls[0]()

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """What each replica of this process has. A plain value gives a tuple of itself."""
        leaves = [x for x in nest.flatten(value) if isinstance(x, DistributedValues)]
        return tuple(values.part_of(value, at) for at in range(self._local if leaves else 1))

    unwrap = experimental_local_results

    def _reduce_all(self, reduce_op: Any, leaves: Sequence[Any]) -> list[Any]:
        is_mean = values.reduce_op_of(reduce_op) is ReduceOp.MEAN
        totals = [values.added(values.each_of(leaf, self._local)) for leaf in leaves]
        totals = exchanges.sums(totals) if self._ranks > 1 else totals
        return [values.divided(x, self.num_replicas_in_sync if is_mean else 1) for x in totals]

    def reduce(self, reduce_op: Any, value: Any, axis: Any = None) -> Any:
        """Combines the replicas' values, and with `axis` also the elements along it."""
        _require_cross_replica(self, "reduce")
        if axis is None:
            return nest.pack_sequence_as(value, self._reduce_all(reduce_op, nest.flatten(value)))
        is_mean = values.reduce_op_of(reduce_op) is ReduceOp.MEAN

        def along(leaf: Any) -> Any:
            parts = list(map(ops.convert_to_tensor, values.each_of(leaf, self._local)))
            found = [[ops.reduce_sum(x, axis) for x in parts]]
            if is_mean:
                found.append(
                    [ops.reduce_prod(ops.gather(ops.shape(x), _axes(x, axis))) for x in parts]
                )
            total, *count = self._reduce_all(ReduceOp.SUM, list(map(values.PerReplica, found)))
            return total / ops.cast(count[0], total.dtype) if is_mean else total

        return nest.map_structure(along, value)

    def gather(self, value: Any, axis: int) -> Any:
        """The replicas' tensors, joined along `axis`."""
        _require_cross_replica(self, "gather")
        return nest.map_structure(
            lambda x: values.joined(values.each_of(x, self._local), axis, self._ranks > 1), value
        )

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        """Shares each batch of a dataset among the replicas."""
        dataset = checked(dataset, "The dataset to distribute")
        if self is _DEFAULT:
            return dataset
        own = worker_share(dataset, self._rank, self._ranks)
        return DistributedDataset(own, self._local, True, own._batch_size)

    def distribute_datasets_from_function(self, dataset_fn: Call, options: Any = None) -> Any:
        """Gives each replica whole batches of this worker's `dataset_fn(input_context)`."""
        context = InputContext(self._ranks, self._rank, self.num_replicas_in_sync)
        dataset = checked(dataset_fn(context), "What dataset_fn returns")
        if self is _DEFAULT:
            return dataset
        return DistributedDataset(dataset, self._local, False, dataset._batch_size)

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def experimental_distribute_values_from_function(self, value_fn: Call) -> Any:
        """Each replica's `value_fn(value_context)`."""
        ids = range(self._first_replica, self._first_replica + self._local)
        found = [value_fn(ValueContext(at, self.num_replicas_in_sync)) for at in ids]
        return found[0] if len(found) == 1 else nest.map_structure(_per_replica, *found)

    def experimental_make_numpy_dataset(self, numpy_input: Any, session: Any = None) -> Any:
        """A dataset of the arrays' rows."""
        return data.Dataset.from_tensor_slices(numpy_input)

    def make_dataset_iterator(self, dataset: Any) -> DistributedIterator:
        """TensorFlow 1's iterator over a dataset's shared batches."""
        own = worker_share(dataset, self._rank, self._ranks)
        shared = DistributedDataset(own, self._local, True, own._batch_size)
        eager = get_default_graph().is_eager
        return iter(shared) if eager else shared.make_initializable_iterator()

    def experimental_run(self, fn: Call, input_iterator: Any = None) -> Any:
        """`run`, on the iterator's next element if there is an iterator."""
        return self.run(fn, () if input_iterator is None else (input_iterator.get_next(),))

    def update_config_proto(self, config_proto: Any) -> Any:
        """A copy of the ConfigProto. A strategy needs nothing of it."""
        return type(config_proto).FromString(config_proto.SerializeToString())

    def _worker_share(self, dataset: Any) -> Any:
        return worker_share(dataset, self._rank, self._ranks)

    def _run_on_batch(self, step: Call, batch: Any) -> Any:
        """Keras's step, on each replica's rows. All replicas see the same metrics."""
        count = self._local
        if count > 1:
            batch = values.regrouped(
                [values.rows_of(batch, at, at + 1, count) for at in range(count)]
            )
        return values.part_of(self._run(step, (batch,), {}), 0)


def _per_replica(*parts: Any) -> values.PerReplica:
    return values.PerReplica(parts)


def _axes(x: Any, axis: Any) -> Any:
    return ops.reshape(axis, [-1]) % ops.rank(x)


def _require_cross_replica(strategy: Strategy, name: str) -> None:
    if replicas.current.replica is not None and strategy is not _DEFAULT:
        raise RuntimeError(
            f"strategy.{name} is for what strategy.run returns. Inside a replica, use "
            f"tf.distribute.get_replica_context().all_{name}"
        )


class StrategyExtended:
    """What optimizers and other libraries need of a strategy."""

    def __init__(self, strategy: Strategy, devices: tuple[str, ...]) -> None:
        self._strategy, self.worker_devices, self.parameter_devices = strategy, devices, devices

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any, options: Any = None) -> Any:
        """The replicas' values combined."""
        return self._strategy._reduce_all(reduce_op, [value])[0]

    def batch_reduce_to(
        self, reduce_op: Any, value_destination_pairs: Any, options: Any = None
    ) -> list[Any]:
        """`reduce_to` for several values at once."""
        return self._strategy._reduce_all(reduce_op, [x for x, _ in value_destination_pairs])

    def update(
        self, var: Any, fn: Call, args: Any = (), kwargs: Any = None, group: bool = True
    ) -> Any:
        """Calls `fn(var, ...)` for the one copy that a process has of a variable."""
        args, kwargs = values.part_of((args, kwargs or {}), 0)
        with acting_as(replicas.current.strategy, None):
            result = fn(var, *args, **kwargs)
        return result if group else [result]

    def call_for_each_replica(self, fn: Call, args: Any = (), kwargs: Any = None) -> Any:
        """The older spelling of `strategy.run`."""
        return self._strategy.run(fn, args, kwargs)

    def variable_created_in_scope(self, v: Any) -> bool:
        """Whether the variable was made in the strategy's scope."""
        return getattr(v, "_distribute_strategy", _DEFAULT) is self._strategy

    @contextmanager
    def colocate_vars_with(self, colocate_with_variable: Any) -> Iterator[None]:
        """All variables are together as it is."""
        yield


_DEFAULT = Strategy()
_DEFAULT_REPLICA = ReplicaContext(_DEFAULT, 0)
_lasting: list[_Scope] = []


def get_strategy() -> Strategy:
    """The strategy whose scope this is in, or else a default one with a single replica."""
    return replicas.current.strategy or _DEFAULT


def has_strategy() -> bool:
    """Whether this is in the scope of a strategy."""
    return replicas.current.strategy is not None


def get_replica_context() -> ReplicaContext | None:
    """The replica that this runs for. None in a strategy's scope outside `run`."""
    return replicas.current.replica if has_strategy() else _DEFAULT_REPLICA


def in_cross_replica_context() -> bool:
    """Whether this is in a strategy's scope, and outside `run`."""
    return get_replica_context() is None


def experimental_set_strategy(strategy: Strategy | None) -> None:
    """Enters a strategy's scope until the next call."""
    while _lasting:
        _lasting.pop().close()
    if has_strategy():
        raise RuntimeError("experimental_set_strategy cannot be called in a strategy's scope")
    if strategy is not None:
        _lasting.append(_Scope(strategy))
        _lasting[0].__enter__()
