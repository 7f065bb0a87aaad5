"""The variables of a strategy with several replicas.

A process keeps one copy. What its replicas assign is combined, as the variable's `aggregation`
says, and then written once.
"""

import functools
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.collectives import exchanges
from numbatf.distribute.values import ReduceOp, divided, each_of
from numbatf.graph import replicas
from numbatf.ops.variable_options import VariableAggregation
from numbatf.runtime import modes

_REDUCTIONS = {VariableAggregation.SUM: ReduceOp.SUM, VariableAggregation.MEAN: ReduceOp.MEAN}


def _write(variable: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    write = functools.partial(getattr(type(variable), method), variable)
    if not replicas.has_peers():
        return write(*args, **kwargs)
    replica, reduction = replicas.current.replica, _REDUCTIONS.get(variable.aggregation)
    given = args[0] if args else kwargs.pop("value" if method == "assign" else "delta")
    own = ops.convert_to_tensor(given, variable.dtype.base_dtype)
    if reduction is ReduceOp.MEAN and not own.dtype.is_floating:
        raise ValueError(f"{variable.name} holds integers, so its aggregation cannot be MEAN")

    def once(strategy: Any, values: Any) -> Any:
        value = each_of(values, 1)[0]
        if reduction is not None:
            (value,) = strategy._reduce_all(reduction, [values])
        elif variable.aggregation is VariableAggregation.ONLY_FIRST_REPLICA and strategy._ranks > 1:
            value = exchanges.broadcast(value, 0)
        return write(value, *args[1:], **kwargs)

    if replica._can_merge():
        return replica.merge_call(once, [own])
    # In a cond or a loop the replicas cannot meet, but each can add its own part.
    if reduction is not None and method != "assign":
        own = exchanges.sums([own])[0] if replica.strategy._ranks > 1 else own
        count = replica.num_replicas_in_sync if reduction is ReduceOp.MEAN else 1
        return write(divided(own, count), *args[1:], **kwargs)
    if reduction is not None:
        raise RuntimeError(f"Replicas cannot combine values for {variable.name} in a cond or loop")
    is_first = replica._id == replica.strategy._first_replica
    return write(own, *args[1:], **kwargs) if is_first else variable


def mirrored(strategy: Any, make: Callable[..., Any], **arguments: Any) -> Any:
    """A variable creator. Every rank starts from the first one's value."""
    is_eager = modes.executing_eagerly_outside_functions()
    if strategy._ranks > 1 and not is_eager:
        given, dtype = arguments["initial_value"], arguments.get("dtype")
        arguments["initial_value"] = lambda: exchanges.broadcast(
            ops.convert_to_tensor(given() if callable(given) else given, dtype), 0
        )
    variable = make(**arguments)
    if strategy._ranks > 1 and is_eager:
        with ops.init_scope():
            type(variable).assign(variable, exchanges.broadcast(variable, 0))
    variable._distribute_strategy = strategy
    if strategy.num_replicas_in_sync > 1:
        for method in "assign", "assign_add", "assign_sub":
            setattr(variable, method, functools.partial(_write, variable, method))
    return variable
