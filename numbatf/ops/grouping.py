"""Ops that only order others."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.graph import get_default_graph
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation
from numbatf.runtime.fetches import flatten

__all__ = ["group", "no_op", "tuple"]

NO_OP = Op("NoOp", "->").no_gradient()
NO_OP.lowering(lambda: None)


def no_op(name: str | None = None) -> Operation:
    """An op that does nothing but wait for its control dependencies."""
    return None if get_default_graph().is_eager else NO_OP(name=name)  # type: ignore[return-value]


def group(*inputs: Any, **kwargs: Any) -> Operation:
    """An op that is done when all of `inputs` are. It takes `name` by keyword."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    items = flatten(inputs)
    if get_default_graph().orders_effects:  # where an op that has run already gives None
        items = [item for item in items if item is not None]
    for item in items:
        if not hasattr(item, "graph"):
            raise TypeError(f"tf.group() expects tensors and ops, not {item!r}")
    with ops.name_scope(name, "group_deps", items) as scope, ops.control_dependencies(items):
        return no_op(scope)


def tuple(
    tensors: Sequence[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None
) -> list[Any]:
    """The same tensors, none of which is ready until all are, and `control_inputs` too."""
    with ops.name_scope(name, "tuple", tensors):
        items = [
            item if item is None or hasattr(item, "graph") else ops.convert_to_tensor(item)
            for item in tensors
        ]
        waits = [item for item in (*items, *(control_inputs or ())) if item is not None]
        if not waits:
            raise ValueError(f"Must have at least one Tensor: {tensors}")
        gate = group(*waits)
        return [item if item is None else after([gate], item) for item in items]


def after(dependencies: Iterable[Any], output: Any, name: str | None = None) -> Any:
    """`output`, once the dependencies have run."""
    with (
        ops.name_scope(name, "control_dependency", [output]) as scope,
        ops.control_dependencies(dependencies),
    ):
        if isinstance(output, Operation | None):
            return group(output, name=scope)
        if hasattr(output, "with_values"):
            return output.with_values(ops.identity(output.values, scope))
        return ops.identity(output, scope)
