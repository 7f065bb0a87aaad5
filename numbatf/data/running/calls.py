"""Runs a function that a dataset was given: its body is a plan, as a Session's fetches are."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ir
from numbatf.compiler.lower import RunContext
from numbatf.compiler.prune import prune
from numbatf.compiler.state import Ref
from numbatf.data.running import vectorizing
from numbatf.data.running.items import Block, Element, boxed, rows_in_piece
from numbatf.graph import dtypes, errors
from numbatf.graph.bodies import CAPTURE, Body
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime.plan import Frontier

_FIRST_ROWS, _MOST_ROWS = 16, 1024
_READERS = {"ReadFile", "MatchingFiles"}

VARIABLE_HANDLE = Op("_VariableHandle", "ref: &T -> resource", stateful=True).no_gradient()
VARIABLE_HANDLE.shape(lambda ref: ())


@VARIABLE_HANDLE.lowering
def _(ref: Ref) -> ir.Value:
    return ir.constant(boxed(ref.cell))


def _variable_behind(tensor: Tensor) -> Tensor | None:
    while tensor.op.definition is CAPTURE or "_alias" in tensor.op.attrs:
        tensor = tensor.op.inputs[0]
    return tensor if tensor.op.type == "VariableV2" else None


def _with_nested(ops: Sequence[Operation]) -> list[Operation]:
    bodies = [body for op in ops if op.definition.nests for body in op.attrs["nest"].bodies]
    return [*ops, *(op for body in bodies for op in _with_nested(body.get_operations()))]


def _has_effect(op: Operation) -> bool:
    """As in TensorFlow, such an op runs even if no result depends on it."""
    is_bare = op.definition.stateful and not op.outputs
    return op.writes or is_bare or op.type in ("PyFunc", "Print")


def _is_quiet(op: Operation) -> bool:
    definition = op.definition
    if not definition.stateful or definition.nests or op.type in (*_READERS, "_Parameter"):
        return True
    parts = [value for value in op.attrs.values() if isinstance(value, Function)]
    is_dataset = op.type.endswith(("Dataset", "DatasetV2")) and op.type != "GeneratorDataset"
    return is_dataset and all(part.is_quiet for part in parts)


class Function:
    """A finished body. `captured` lists what the op that has it must take from the outer graph."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.needs = prune([*body.results, *filter(_has_effect, body.get_operations())])
        used = {inner: x for x, inner in body.captures.items() if inner in self.needs.tensors}
        variables = {inner: _variable_behind(x) for inner, x in used.items()}
        self.values = [inner for inner in used if variables[inner] is None]
        self.variables = [inner for inner in used if variables[inner] is not None]
        self.captured = [used[inner] for inner in self.values]
        self.captured += [VARIABLE_HANDLE(variables[inner]) for inner in self.variables]
        ops = _with_nested(self.needs.ops)
        self.is_quiet = not self.variables and all(map(_is_quiet, ops))
        self.is_quiet &= all(inner.dtype is not dtypes.variant for inner in self.values)
        for op in ops:
            if "seed2" in op.attrs:
                # Or else two threads could draw the same numbers.
                op.attrs["use_locking"] = True

    @functools.cached_property
    def on_rows(self) -> tuple[list[Tensor], list[Tensor]] | None:
        """The arguments and results of a twin that takes many elements at once, if there is one."""
        if not self.is_quiet:
            return None
        return vectorizing.on_rows(self.body, self.needs.ops, self.values)


class _Plans:
    """A function's plans in one Session."""

    def __init__(self, function: Function, cells: Sequence[Any]) -> None:
        body, variables = function.body, dict(zip(function.variables, cells, strict=True))
        live = [*body.parameters, *function.values]
        self.single = Frontier(*function.needs, body.results, live, cells=variables)
        self.rows, self.many = _FIRST_ROWS, None
        if function.on_rows is not None:
            arguments, results = function.on_rows
            self.many = Frontier(*prune(results, set(arguments)), results, arguments)


class Call:
    """A function with the values of what it captures. A failure is returned, and not raised."""

    def __init__(self, function: Function, captured: Element, context: RunContext) -> None:
        count = len(function.values)
        self._values, cells = captured[:count], [handle.item() for handle in captured[count:]]
        self._machine: Any = context.resources
        self._plans = self._machine.get((function, *cells), lambda: _Plans(function, cells))
        self.is_quiet, self.takes_blocks = function.is_quiet, self._plans.many is not None

    @property
    def rows(self) -> int:
        """How many elements `on_block` is best given."""
        return self._plans.rows

    def __call__(self, element: Sequence[np.ndarray]) -> Any:
        return self._run(self._plans.single, element)

    def on_block(self, block: Block) -> Block | None:
        """The results for all the rows, or None if they must be found one by one."""
        count, columns = len(block), block.columns
        # Repeating rows up to a power of two keeps the plans few.
        if count & (count - 1):
            block = Block(columns, np.resize(block.positions(), 1 << count.bit_length()))
        results = self._run(self._plans.many, block.arrays())
        if type(results) is not tuple:
            return None
        self._plans.rows = min(
            1 << rows_in_piece([*columns, *results]).bit_length() - 1, _MOST_ROWS
        )
        return Block(results, range(count))

    def _run(self, plan: Frontier, arrays: Sequence[np.ndarray]) -> Any:
        try:
            return tuple(plan.run(self._machine, [*arrays, *self._values]))
        except errors.OpError as error:
            return error.with_traceback(None)


def kept_in_process(value: Any, context: RunContext) -> Any:
    """An attribute that only Python can hold. A graph from another process has only its name."""
    if isinstance(value, str):
        message = (
            "This dataset was imported from a file, which does not hold its functions or its "
            "one-shot iterator. Feed the iterator's outputs, or build the dataset again."
        )
        raise context.error(message, errors.UnimplementedError)
    return value


def bound(
    attrs: dict[str, Any], arrays: Element, context: RunContext
) -> tuple[dict[str, Call], Element]:
    """A Call for each function in `attrs`, and the arrays before those that they capture."""
    calls = {}
    for key in reversed(context.op.definition.attrs):
        if key in ("f", "predicate") or key.endswith("_func"):
            function = kept_in_process(attrs[key], context)
            start = len(arrays) - len(function.captured)
            calls[key], arrays = Call(function, arrays[start:], context), arrays[:start]
    return calls, arrays
