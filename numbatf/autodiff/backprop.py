"""`tf.gradients`: reverse-mode differentiation, which adds the gradients' ops to the graph."""

import enum
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.dtypes import INEXACT
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.indexed_slices import IndexedSlices

__all__ = ["AggregationMethod", "UnconnectedGradients", "gradients"]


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
    ys, xs, stops = _as_list(ys), _as_list(xs), _as_list(stop_gradients)
    weights = [None] * len(ys) if grad_ys is None else _as_list(grad_ys)
    if len(weights) != len(ys):
        raise ValueError(f"Passed {len(weights)} grad_ys for {len(ys)} ys")
    zero = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    with ops.name_scope(name, "gradients", [*ys, *xs]):
        ys = [ops.convert_to_tensor(y, name="y") for y in ys]
        xs = [_source(x) for x in xs]
        seeds = [
            _seed(y, weight, at) for at, (y, weight) in enumerate(zip(ys, weights, strict=True))
        ]
        found = backpropagate(ys, seeds, xs, {_source(stop).op for stop in stops}, gate_gradients)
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
) -> list[Any]:
    """The gradients of `xs`, given those of `ys`."""
    terms: dict[Tensor, list[Any]] = defaultdict(list)
    for y, seed in zip(ys, seeds, strict=True):
        terms[y].append(seed)

    def total(tensor: Tensor) -> Any:
        if len(terms[tensor]) > 1:
            terms[tensor] = [add_up(terms[tensor])]
        return terms[tensor][0] if terms[tensor] else None

    for op in reversed(_between(xs, ys)):
        if (
            op in stops
            or not op.definition.differentiable
            or not any(terms[out] for out in op.outputs)
        ):
            continue
        with ops.name_scope(f"{op.name}_grad"):
            found = _input_gradients(op, [total(output) for output in op.outputs])
            if gate and sum(gradient is not None for gradient in found) > 1:
                found = ops.tuple(found)
        for source, gradient in zip(op.inputs, found, strict=True):
            if gradient is not None:
                terms[source].append(gradient)
    return [total(x) for x in xs]


def add_up(terms: Sequence[Any]) -> Any:
    """The sum of gradients, which stays sparse if they all are."""
    if not all(isinstance(term, IndexedSlices) for term in terms):
        return ops.add_n(list(terms))
    indices = [ops.cast(term.indices, terms[0].indices.dtype) for term in terms]
    values = ops.concat([term.values for term in terms], 0)
    return IndexedSlices(values, ops.concat(indices, 0), terms[0].dense_shape)


def _input_gradients(op: Operation, given: list[Any]) -> list[Any]:
    definition = op.definition
    if definition.gradient_rule is None:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {op.type})\n"
            + op.whereabouts()
        )
    if not definition.passes_slices:
        given = [item if item is None else ops.convert_to_tensor(item) for item in given]
    if definition.takes_zeros:
        given = [
            ops.zeros_like(output) if gradient is None and carries_gradient(output) else gradient
            for output, gradient in zip(op.outputs, given, strict=True)
        ]
    found = _as_list(definition.gradient_rule(op, *given)) or [None]
    if len(found) != len(op.inputs):
        raise ValueError(
            f"{len(found)} gradients were given for the {len(op.inputs)} inputs of {op!r}"
        )
    for source, gradient in zip(op.inputs, found, strict=True):
        if isinstance(gradient, Tensor):
            what = f"The shapes of {source.name} and its gradient through '{op.name}',"
            gradient.sizes = sizes.merge(source.sizes, gradient.sizes, what)
    return found


def carries_gradient(tensor: Tensor) -> bool:
    return tensor.dtype.base_dtype in INEXACT


def _between(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> list[Operation]:
    """The ops on a path of floats from one of `xs` to one of `ys`, in the order they were made."""
    earliest = min((x.op._id for x in xs), default=0)
    ancestors = {y.op for y in ys}
    pending = list(ancestors)
    while pending:
        for source in pending.pop().inputs:
            if source.op not in ancestors and source.op._id > earliest:
                ancestors.add(source.op)
                pending.append(source.op)
    # As in early TensorFlow, a result that is all integers has gradients through integers.
    is_whole = all(y.dtype.is_integer for y in ys)
    carries = (lambda tensor: tensor.dtype.is_integer) if is_whole else carries_gradient
    reached, between = set(filter(carries, xs)), []
    for op in sorted(ancestors, key=lambda op: op._id):
        if not reached.isdisjoint(op.inputs):
            between.append(op)
            reached.update(filter(carries, op.outputs))
    return between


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
