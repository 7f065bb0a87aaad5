"""Calls the function that a dataset is given, once, to build its body."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.data import structure
from numbatf.data.composites import TypeSpec
from numbatf.data.running.functions import Function, read_results
from numbatf.graph import dtypes
from numbatf.graph.bodies import Body
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.dtypes import DType
from numbatf.graph.functions import FuncGraph
from numbatf.graph.graph import get_default_graph
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Operation, Tensor


class Traced(NamedTuple):
    """A function, the inputs that it adds to its op, and the spec of what it returns."""

    function: Function
    captured: list[Tensor]
    spec: Any


def converted(function: Callable[..., Any]) -> Callable[..., Any]:
    """In a TensorFlow 2 program, the function with its control flow turned into the graph's."""
    if not get_default_graph().orders_effects:
        return function
    from numbatf.eager import autograph

    return autograph.converted(function)


def trace(function: Callable[..., Any], spec: Any, what: str, rows: bool = False) -> Traced:
    """A plain tuple is passed as several arguments. With `rows`, the results can be sliced."""
    if not callable(function):
        raise TypeError(f"{what} needs a function, not {function!r}")
    flat = structure.flat(spec)
    kinds = list(zip(flat["output_types"], flat["output_shapes"], strict=True))
    if get_default_graph().is_eager:
        # As in a tf.function, what it captures is part of its graph.
        with (graph := FuncGraph("Dataset_function")).entered():
            parameters = [
                graph.placeholder(x, y.sizes, f"args_{at}") for at, (x, y) in enumerate(kinds)
            ]
            found, results = _called(function, spec, parameters, what, rows)
        return Traced(Function(graph.get_operations(), parameters, results), [], found)
    with (body := Body()).building(), ops.name_scope("function"):
        parameters = [body.parameter(x, y.sizes) for x, y in kinds]
        found, body.results = _called(function, spec, parameters, what, rows)
    return Traced(*Function.of(body), found)


def _called(
    function: Callable[..., Any], spec: Any, parameters: list[Tensor], what: str, rows: bool
) -> tuple[Any, list[Tensor]]:
    """The spec of what the function returns, and its tensors."""
    element, graph = structure.from_tensors(spec, parameters), get_default_graph()
    returned = converted(function)(*(element if type(element) is tuple else [element]))
    try:
        if isinstance(returned, Operation) and graph.orders_effects:
            returned = None
        if returned is None and not graph.orders_effects:
            raise ValueError("it is not a tensor")
        result = structure.normalized(tuple(returned) if type(returned) is list else returned)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"The function passed to {what} cannot return {returned!r:.200}: {error}"
        ) from None
    found = structure.specs_of(result)
    return found, read_results(graph, structure.to_tensors(found, result, rows))


def trace_scalar(function: Callable[..., Any], spec: Any, what: str, dtype: DType) -> Traced:
    traced = trace(function, spec, what)
    found = traced.spec
    if not isinstance(found, TensorSpec) or not found.is_compatible_with(TensorSpec([], dtype)):
        raise ValueError(
            f"The function passed to {what} must return a {dtype.name} scalar: {found}"
        )
    return traced


def trace_dataset(function: Callable[..., Any], spec: Any, what: str) -> Traced:
    """For a function that returns a dataset. The spec is that of its elements."""
    traced = trace(function, spec, what)
    if not isinstance(traced.spec, TypeSpec) or not hasattr(traced.spec, "element_spec"):
        raise TypeError(f"The function passed to {what} must return a Dataset, not {traced.spec}")
    return traced._replace(spec=traced.spec.element_spec)


def trace_fold(
    function: Callable[..., Any], state: Any, element: Any, what: str, has_output: bool = False
) -> tuple[Traced, Any]:
    """For `function(state, element)`. Also returns the state's spec, loosened until it holds."""
    while True:
        traced = trace(function, (state, element), what)
        if has_output and not (isinstance(traced.spec, tuple) and len(traced.spec) == 2):
            raise TypeError(f"The function passed to {what} must return a state and an output")
        new = traced.spec[0] if has_output else traced.spec
        looser = structure.relaxed(state, new, f"The old and the new state of {what}")
        if looser == state:
            return traced, state
        state = looser


def integer(value: Any, name: str) -> Tensor:
    if isinstance(value, EagerTensor) and value.dtype.is_integer:
        value = value.array
    return ops.convert_to_tensor(value, dtypes.int64, name)


def flag(value: Any, name: str) -> Tensor:
    return ops.convert_to_tensor(value, dtypes.bool, name)


def seed_tensors(seed: Any) -> list[Tensor]:
    """A dataset's two seeds, of which the second may be given as a tensor."""
    first, second = ops.get_seed(0 if ops.is_tensor(seed) else seed)
    given = seed if ops.is_tensor(seed) else second or 0
    return [integer(first or 0, "seed"), integer(given, "seed2")]
