"""Calls the function that a dataset is given, once, to build its body."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.data import structure
from numbatf.data.composites import TypeSpec
from numbatf.data.running.functions import Function, read_results
from numbatf.graph import dtypes
from numbatf.graph.bodies import Body
from numbatf.graph.dtypes import DType
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Tensor


class Traced(NamedTuple):
    """A function, the inputs that it adds to its op, and the spec of what it returns."""

    function: Function
    captured: list[Tensor]
    spec: Any


def trace(function: Callable[..., Any], spec: Any, what: str, rows: bool = False) -> Traced:
    """A plain tuple is passed as several arguments. With `rows`, the results can be sliced."""
    if not callable(function):
        raise TypeError(f"{what} needs a function, not {function!r}")
    body, flat = Body(), structure.flat(spec)
    with body.building(), ops.name_scope("function"):
        pairs = zip(flat["output_types"], flat["output_shapes"], strict=True)
        element = structure.from_tensors(spec, [body.parameter(x, y.sizes) for x, y in pairs])
        returned = function(*element) if type(element) is tuple else function(element)
        try:
            result = structure.normalized(tuple(returned) if type(returned) is list else returned)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"The function passed to {what} cannot return {returned!r}: {error}"
            ) from None
        found = structure.specs_of(result)
        body.results = read_results(body, structure.to_tensors(found, result, rows))
    return Traced(*Function.of(body), found)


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
    return ops.convert_to_tensor(value, dtypes.int64, name)


def flag(value: Any, name: str) -> Tensor:
    return ops.convert_to_tensor(value, dtypes.bool, name)


def seed_tensors(seed: Any) -> list[Tensor]:
    """A dataset's two seeds, of which the second may be given as a tensor."""
    first, second = ops.get_seed(0 if ops.is_tensor(seed) else seed)
    given = seed if ops.is_tensor(seed) else second or 0
    return [integer(first or 0, "seed"), integer(given, "seed2")]
