"""`tf.gradients`: reverse-mode differentiation, which adds the gradients' ops to the graph."""

import enum
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.convert import REGISTRY
from numbatf.graph.dtypes import INEXACT, INTEGERS, DType
from numbatf.graph.graph import get_default_graph, graph_of
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.indexed_slices import IndexedSlices

__all__ = ["AggregationMethod", "UnconnectedGradients", "gradients"]

REGISTERED: dict[str, Callable[..., Any]] = {}
"""The gradient functions that programs have registered, by name."""


class AggregationMethod:
    """How to add up gradients. Only a hint: the sums are fused whichever is chosen."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


class UnconnectedGradients(enum.Enum):
    """What the gradient is where there is no path."""

    NONE = "none"
    ZERO = "zero"


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """The gradient of the sum of `ys`, each weighted by its `grad_ys`, for each of `xs`.

    It is None for an x that no y depends on. `stop_gradients` count as constants.
    """
    if graph_of(_as_list(ys)).is_eager:
        raise RuntimeError(
            "tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape."
        )
    ys, xs, stops = _as_list(ys), _as_list(xs), _as_list(stop_gradients)
    weights = [None] * len(ys) if grad_ys is None else _as_list(grad_ys)
    if len(weights) != len(ys):
        raise ValueError(f"Passed {len(weights)} grad_ys for {len(ys)} ys")
    zero = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    with ops.name_scope(name, "gradients", [*ys, *xs]):
        ys = [ops.convert_to_tensor(y, name="y") for y in ys]
        xs = [_source(x) for x in xs]
        xs = [get_default_graph().own(x) if x.graph.is_eager else x for x in xs]
        seeds = [
            _seed(y, weight, at) for at, (y, weight) in enumerate(zip(ys, weights, strict=True))
        ]
        # As in early TensorFlow, a result that is all integers has gradients through integers.
        kinds = INTEGERS if all(y.dtype.is_integer for y in ys) else INEXACT
        stopped = {_source(stop).op for stop in stops}
        found = backpropagate(ys, seeds, xs, stopped, gate_gradients, kinds)
        return [
            ops.zeros_like(x) if zero and dx is None else dx
            for x, dx in zip(xs, found, strict=True)
        ]


def backpropagate(
    ys: Sequence[Tensor],
    seeds: Sequence[Any],
    xs: Sequence[Tensor],
    stops: Collection[Operation] = (),
    gate: bool = False,
    kinds: Collection[DType] = INEXACT,
    among: Iterable[Any] | None = None,
) -> list[Any]:
    """The gradients of `xs`, given those of `ys`. With `among`, only through those ops."""
    terms: dict[Tensor, list[Any]] = defaultdict(list)
    for y, seed in zip(ys, seeds, strict=True):
        terms[y].append(seed)

    def total(tensor: Tensor) -> Any:
        if len(terms[tensor]) > 1:
            terms[tensor] = [add_up(terms[tensor])]
        return terms[tensor][0] if terms[tensor] else None

    path = between(xs, ys, kinds) if among is None else _reached(xs, among, kinds)
    reached = {*xs, *(y for op in path for y in op.outputs)}
    for op in reversed(path):
        if op in stops or not any(terms[out] for out in op.outputs):
            continue
        with ops.name_scope(f"{op.name}_grad"):
            given = [total(output) for output in op.outputs]
            if op.definition.nests:
                from numbatf.autodiff import control

                needed = [x in reached and carries_gradient(x) for x in op.inputs]
                found = control.input_gradients(op, given, needed)
            elif _gives_variable(op):
                found = [*given, *[None] * (len(op.inputs) - 1)]
            else:
                found = _input_gradients(op, given)
            if gate and sum(gradient is not None for gradient in found) > 1:
                found = ops.tuple(found)
        for source, gradient in zip(op.inputs, found, strict=True):
            if gradient is not None:
                terms[source].append(gradient)
    return [total(x) for x in xs]


def by_group(
    ys: Sequence[Tensor],
    seeds: Sequence[Any],
    groups: Sequence[Sequence[Tensor]],
    among: Iterable[Any],
) -> list[Any]:
    """For each group of tensors, such as the readings of a variable, the sum of their gradients."""
    found = iter(backpropagate(ys, seeds, [x for group in groups for x in group], among=among))
    terms = [
        [dx for dx in itertools.islice(found, len(group)) if dx is not None] for group in groups
    ]
    return [add_up(own) if len(own) > 1 else own[0] if own else None for own in terms]


def add_up(terms: Sequence[Any]) -> Any:
    """The sum of gradients, which stays sparse if they all are."""
    if not all(isinstance(term, IndexedSlices) for term in terms):
        return ops.add_n(list(terms))
    indices = [ops.cast(term.indices, terms[0].indices.dtype) for term in terms]
    values = ops.concat([term.values for term in terms], 0)
    return IndexedSlices(values, ops.concat(indices, 0), terms[0].dense_shape)


def _is_differentiable(op: Operation) -> bool:
    name = op.attrs.get("_gradient_op_type", op.type)
    has_rule = name in REGISTERED or name not in REGISTRY or REGISTRY[name].differentiable
    return has_rule or _gives_variable(op)


def _gives_variable(op: Operation) -> bool:
    """Whether it is a write in a tf.function, where using its result is reading the variable."""
    is_write = op.definition.writes and len(op.outputs) == 1 and op.outputs[0].dtype._is_ref_dtype
    return bool(is_write) and op.graph.orders_effects


def _input_gradients(op: Operation, given: list[Any]) -> list[Any]:
    name = op.attrs.get("_gradient_op_type", op.type)
    definition = REGISTRY.get(name, op.definition)
    own = getattr(op, "custom_gradient", None) or REGISTERED.get(name)
    rule = own or (definition.gradient_rule if name in REGISTRY else None)
    if rule is None:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {name})\n{op.whereabouts()}"
        )
    if own or not definition.passes_slices:
        given = [item if item is None else ops.convert_to_tensor(item) for item in given]
    if own or definition.takes_zeros:
        given = [
            ops.zeros_like(output) if gradient is None and carries_gradient(output) else gradient
            for output, gradient in zip(op.outputs, given, strict=True)
        ]
    found = _as_list(rule(op, *given)) or [None]
    if own:
        found = [dx if dx is None else ops.convert_to_tensor_or_indexed_slices(dx) for dx in found]
    if len(found) != len(op.inputs):
        raise ValueError(
            f"{len(found)} gradients were given for the {len(op.inputs)} inputs of {op!r}"
        )
    for source, gradient in zip(op.inputs, found, strict=True):
        if type(gradient) is Tensor:
            what = f"The shapes of {source.name} and its gradient through '{op.name}',"
            gradient.sizes = sizes.merge(source.sizes, gradient.sizes, what)
    return found


def carries_gradient(tensor: Tensor) -> bool:
    return tensor.dtype.base_dtype in INEXACT


def between(
    xs: Sequence[Tensor], ys: Sequence[Tensor], kinds: Collection[DType] = INEXACT
) -> list[Operation]:
    """The ops on a differentiable path from one of `xs` to one of `ys`, oldest first."""
    earliest = min((x.op._id for x in xs), default=0)
    ancestors = {y.op for y in ys}
    pending = list(ancestors)
    while pending:
        for source in pending.pop().inputs:
            if source.op not in ancestors and source.op._id > earliest:
                ancestors.add(source.op)
                pending.append(source.op)
    return _reached(xs, sorted(ancestors, key=lambda op: op._id), kinds)


def _reached(xs: Sequence[Tensor], among: Iterable[Any], kinds: Collection[DType]) -> list[Any]:
    reached, path = {x for x in xs if x.dtype.base_dtype in kinds}, []
    for op in among:
        if not reached.isdisjoint(op.inputs) and _is_differentiable(op):
            path.append(op)
            reached.update(y for y in op.outputs if y.dtype.base_dtype in kinds)
    return path


def _source(x: Any) -> Tensor:
    if x is None:
        raise ValueError("None values not supported: a gradient needs a tensor or a variable")
    return x._as_tensor(True) if ops.is_tensor(x) else ops.convert_to_tensor(x, name="x")


def _seed(y: Tensor, weight: Any, number: int) -> Any:
    label = f"grad_ys_{number}"
    if weight is None:
        if y.dtype.is_complex:
            raise TypeError(
                f"Gradients of complex tensors must set grad_ys ({y.name} is {y.dtype.name})"
            )
        return ops.fill(ops.shape(y), ops.constant(1, y.dtype, name=label))
    weight = ops.convert_to_tensor(weight, name=label, dtype_hint=y.dtype)
    if weight.dtype.is_complex != y.dtype.is_complex:
        raise TypeError(
            f"The gradient of {y.name}, which is {y.dtype.name}, cannot be {weight.dtype.name}"
        )
    return ops.identity(weight, label)


def _as_list(items: Any) -> list[Any]:
    return [] if items is None else list(items) if isinstance(items, list | tuple) else [items]
