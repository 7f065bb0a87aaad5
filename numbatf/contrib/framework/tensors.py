"""Small helpers for tensors and graphs."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.contrib.framework import nest
from numbatf.graph import dtypes
from numbatf.graph.graph import Graph, get_default_graph, graph_of
from numbatf.layers.core import choose, static_flag
from numbatf.ops.neural.weighting import squeezed_above

__all__ = [
    "assert_scalar_int",
    "get_graph_from_inputs",
    "get_name_scope",
    "get_placeholders",
    "prepend_name_scope",
    "py_func",
    "reduce_sum_n",
    "remove_squeezable_dimensions",
    "smart_case",
    "smart_cond",
    "smart_constant_value",
    "strip_name_scope",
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


def smart_case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, name: str = "smart_case"
) -> Any:
    """As `case`, but builds no branch that is already known not to run."""
    pairs = []
    for pred, function in (
        pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs
    ):
        known = static_flag(pred)
        if known and not exclusive:
            default = function
            break
        if known is not False:
            pairs.append((ops.convert_to_tensor(pred), function))
    if not pairs and default is not None:
        return default()
    return ops.case(pairs, default, exclusive, name=name)


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> Any:
    """Both tensors. If one has an axis more than the other, its last, of size 1, is dropped."""
    with ops.name_scope(name, "remove_squeezable_dimensions", [predictions, labels]):
        first, second = ops.convert_to_tensor(predictions), ops.convert_to_tensor(labels)
        return squeezed_above(first, second, 1), squeezed_above(second, first, 1)


def py_func(
    func: Any,
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.py_func` for nests. The types and shapes may be functions of the same arguments."""
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict | None):
        raise TypeError("args must be a list or a tuple, and kwargs a dict")
    given = args, kwargs or {}
    types, shapes = (
        x(*given[0], **given[1]) if callable(x) else x for x in (output_types, output_shapes)
    )

    def flat(*arrays: Any) -> list[Any]:
        positional, named = nest.pack_sequence_as(given, arrays)
        return nest.flatten_up_to(types, func(*positional, **named))

    outputs = ops.py_func(flat, nest.flatten(given), nest.flatten(types), stateful, name)
    if shapes is not None:
        for output, shape in zip(outputs, nest.flatten_up_to(types, shapes), strict=True):
            output.set_shape(shape)
    return nest.pack_sequence_as(types, outputs)


def _marked(name: str) -> tuple[str, str]:
    """The mark of a control input or a colocation, if there is one, and the name after it."""
    mark = next((mark for mark in ("^", "loc:@") if name.startswith(mark)), "")
    return mark, name.removeprefix(mark)


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """An op's name without the scope that it starts with."""
    mark, bare = _marked(name)
    return mark + bare.removeprefix(f"{export_scope.removesuffix('/')}/") if export_scope else name


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """An op's name within a scope."""
    mark, bare = _marked(name)
    return f"{mark}{import_scope.removesuffix('/')}/{bare}" if import_scope else name
