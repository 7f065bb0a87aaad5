"""The global step: the variable that counts a model's updates."""

from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.graph import Graph, get_default_graph, home_of
from numbatf.graph.scopes import GraphKeys
from numbatf.runtime import modes

__all__ = [
    "assert_global_step",
    "create_global_step",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
]


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The step's value in a Session, or with eager execution, now."""
    return int(global_step_tensor if modes.executing_eagerly() else sess.run(global_step_tensor))


def assert_global_step(global_step_tensor: Any) -> None:
    """Raises TypeError unless this is an integer scalar."""
    step = global_step_tensor
    if (
        not ops.is_tensor(step)
        or not step.dtype.is_integer
        or not step.shape.is_compatible_with(())
    ):
        raise TypeError(f"The global step must be an integer scalar, not {step!r}")


def get_global_step(graph: Graph | None = None) -> Any:
    """The variable in the GLOBAL_STEP collection, or else the tensor "global_step:0", or None."""
    graph = graph or home_of(get_default_graph())
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    try:
        step = found[0] if found else graph.get_tensor_by_name("global_step:0")
    except KeyError:
        return None
    assert_global_step(step)
    return step if len(found) <= 1 else None


def create_global_step(graph: Graph | None = None) -> ops.Variable:
    """Makes the global step, an int64 that starts at 0."""
    graph = graph or home_of(get_default_graph())
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    collections = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
    with graph.as_default(), graph.name_scope(None):
        return ops.get_variable(
            GraphKeys.GLOBAL_STEP,
            (),
            dtypes.int64,
            ops.zeros_initializer(),
            trainable=False,
            collections=collections,
            aggregation=ops.VariableAggregation.ONLY_FIRST_REPLICA,
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The global step, which is made if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step
