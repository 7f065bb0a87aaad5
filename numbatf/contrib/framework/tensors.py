"""Small helpers for tensors and graphs."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.graph import Graph, get_default_graph, graph_of
from numbatf.layers.core import choose, static_flag

__all__ = [
    "assert_scalar_int",
    "get_graph_from_inputs",
    "get_name_scope",
    "get_placeholders",
    "reduce_sum_n",
    "smart_cond",
    "smart_constant_value",
    "with_same_shape",
    "with_shape",
]


def smart_constant_value(pred: Any) -> bool | None:
    """A condition's value, or None if it is only known when the graph runs."""
    return static_flag(pred)


def smart_cond(
    pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None
) -> Any:
    """As `cond`, but builds only one branch if the condition is already known."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("Both branches of smart_cond must be callable")
    return choose(pred, true_fn, false_fn, name)


def get_name_scope() -> str:
    """The prefix of new ops' names, without its last slash."""
    return get_default_graph().get_name_scope()


def get_graph_from_inputs(op_input_list: Sequence[Any], graph: Graph | None = None) -> Graph:
    """The graph that these values belong to, which must be `graph` if that is given."""
    with (graph or get_default_graph()).as_default():
        found = graph_of(op_input_list)
    if graph not in (None, found):
        raise ValueError("The inputs are not from the given graph")
    return found


def get_placeholders(graph: Graph) -> list[Any]:
    """Every tensor of the graph that has to be fed."""
    if not isinstance(graph, Graph):
        raise TypeError(f"get_placeholders takes a Graph, not {graph!r}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def reduce_sum_n(tensors: Sequence[Any], name: str | None = None) -> Any:
    """The sum of all the elements of all the tensors."""
    with ops.name_scope(name, "reduce_sum_n", tensors) as scope:
        return ops.add_n([ops.reduce_sum(tensor) for tensor in tensors], scope)


def assert_scalar_int(tensor: Any, name: str | None = None) -> Any:
    """The tensor, if it is one integer."""
    tensor = ops.convert_to_tensor(tensor)
    if not tensor.dtype.is_integer:
        raise ValueError(f"{tensor.name} must be an integer, not {tensor.dtype.name}")
    return ops.assert_scalar(tensor, name)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """The tensor, checked to have this shape: now if that is known, and otherwise when it runs."""
    if not ops.is_tensor(expected_shape):
        if tensor.shape.is_fully_defined():
            tensor.shape.assert_is_compatible_with(list(expected_shape))
            return tensor
        return ops.ensure_shape(tensor, list(expected_shape))
    expected, found = ops.cast(expected_shape, dtypes.int32), ops.shape(tensor)
    with ops.control_dependencies([ops.assert_equal(ops.size(expected), ops.size(found))]):
        check = ops.assert_equal(expected, found, message=f"{tensor.name} has the wrong shape")
    with ops.control_dependencies([check]):
        return ops.identity(tensor)


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    """`tensor`, checked to have the shape of `expected_tensor`."""
    known = expected_tensor.shape.is_fully_defined()
    return with_shape(
        expected_tensor.shape.as_list() if known else ops.shape(expected_tensor), tensor
    )
