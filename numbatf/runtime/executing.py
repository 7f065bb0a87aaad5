"""Eager execution. An op is planned once for each kind of call, just as a Session plans a graph."""

from __future__ import annotations

import contextlib
import re
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from numbatf import ir
from numbatf.compiler.lower import RunContext
from numbatf.compiler.state import Cell
from numbatf.graph import defaults, dtypes, errors, literals
from numbatf.graph.bodies import PARAMETER
from numbatf.graph.concrete import EAGER, Applied, EagerTensor, Reading
from numbatf.graph.convert import make_constant
from numbatf.graph.graph import Graph
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Operation, Tensor, user_line
from numbatf.ir.views import is_whole
from numbatf.runtime import gpus, unplanned
from numbatf.runtime.plan import Frontier, Machine, Stage, remember
from numbatf_kernels import threads

T = TypeVar("T")

_MOST_RECIPES = 8192  # of about 11 kB each
_MOST_BOUND = 16  # elements of an input that shapes the result, for it to be part of the key
_RESHAPES = frozenset({"Identity", "StopGradient", "Reshape", "ExpandDims", "Squeeze"})
_TENSORS, _LISTS = frozenset({EagerTensor, Reading}), (list, tuple)
_TAKE = dtypes.INDICES | dtypes.FLOATS, dtypes.FLOATS  # the dtypes that an int and a float can
_stacks = defaults.stacks


class _SharedMachine(Machine):
    """Runs every eager op and tf.function. What belongs to an op goes when the op does."""

    def __init__(self) -> None:
        super().__init__()
        self.capacities = weakref.WeakKeyDictionary()  # type: ignore[assignment]
        self.generators: weakref.WeakSet[Operation] = weakref.WeakSet()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        op = next((x for x in (key if type(key) is tuple else [key]) if type(x) is Operation), None)
        if op is None:
            return super().get(key, make)
        state = vars(op).setdefault("state", {})
        if "seed2" in op.attrs:
            self.generators.add(op)
        return state[key] if key in state else state.setdefault(key, make())


MACHINE = _SharedMachine()


class DrawnSeed(int):
    """An op seed that was drawn for one call, and so has no stream to keep."""


_streams: dict[Hashable, int] = {}  # how far each seeded kind of op has got
_drawing = threads.fork_safe(threading.Lock())


def restart_generators() -> None:
    """Takes every seeded stream back to its start, as setting the global seed does."""
    _streams.clear()
    for op in list(MACHINE.generators):
        cell = op.state.get(op)  # type: ignore[attr-defined]
        if isinstance(cell, Cell) and (op.attrs["seed"] or op.attrs["seed2"]):
            cell.settle()[2] = 0
            cell.version += 1


class Recipe(Frontier):
    """One op, for inputs of given dtypes and shapes."""

    reuses_code = may_fold = True

    def __init__(
        self, definition: Op, inputs: Sequence[Any], attrs: dict[str, Any], on_host: bool = False
    ) -> None:
        """One that is `on_host` is never planned, and serves all shapes."""
        arguments, graph = definition.each_input(len(inputs)), Graph()
        self.on_host = on_host
        self.bound: dict[int, np.ndarray] = {}
        """The inputs whose values are part of the plan."""
        self.passed: list[int] = []
        with graph.entered():
            tensors = []
            for at, (x, argument) in enumerate(zip(inputs, arguments, strict=True)):
                if argument.is_ref:
                    tensors.append(x._storage_in(graph))
                elif not self.on_host and _is_bound(definition, argument.name, x):
                    self.bound[at] = x.array.copy()
                    tensors.append(make_constant(self.bound[at], x.dtype, None))
                else:
                    self.passed.append(at)
                    kind = [(x.dtype, None if self.on_host else x.sizes)]
                    tensors.append(graph._record(PARAMETER, f"x{at}", (), {}, kind, []).outputs[0])
            try:
                definition(*definition.grouped(tensors), **attrs)
            except (TypeError, ValueError) as error:
                raise errors.InvalidArgumentError(None, None, str(error)) from None
        ops = [op for op in graph.get_operations() if op.definition is not PARAMETER]
        self.op = ops[-1]
        # Where an op outputs its variable, the caller gets the variable and not a copy.
        fetches = [y for y in self.op.outputs if not y.dtype._is_ref_dtype]
        super().__init__(ops, set(fetches), fetches, [tensors[at] for at in self.passed])
        self.dtypes = [y.dtype for y in fetches]
        self.gives_one = not definition.has_several_outputs and len(fetches) == 1
        self.takes_all = len(self.passed) == len(inputs)
        self.stage: Stage | None = None
        """The whole plan, once it is known to be one tape that suits every call."""
        self.compute: Callable[[list[np.ndarray]], list[np.ndarray]] = self._run_plan
        if self.on_host:
            self.compute = RunContext(self.op, MACHINE).compute
        elif definition.name in _RESHAPES or (definition.shape_only and not definition.stateful):
            self.compute = self._first_reshape

    def _run_plan(self, arrays: list[np.ndarray]) -> list[np.ndarray]:
        results = self.run(MACHINE, arrays)
        has_flag = any(x.dtype is dtypes.bool and x.sizes == () for x in self.live)
        if len(self.stages) == 1 and not self.wanted and not has_flag:
            (stage,) = self.stages.values()
            self.stage = stage if stage.is_plain else None
        return results

    def _first_reshape(self, arrays: list[np.ndarray]) -> list[np.ndarray]:
        """Tensors never change, so a result may share its input's memory, or be kept for good."""
        lowering, live, waiting = self._lower(MACHINE, arrays, ())
        results = [lowering.values[y] for y in self.fetches if y in lowering.values]
        self.compute = self._run_plan
        if not waiting and not lowering.effects.checks and len(results) == 1 and not lowering.hosts:
            shape = results[0].shape
            if is_whole(results[0]) and ir.holder(results[0]) is live[0]:
                self.compute = lambda arrays: [arrays[0].reshape(shape)]
            elif self.op.definition.shape_only and results[0].size <= _MOST_BOUND:
                constant = ir.evaluate(results[0])
                self.compute = lambda arrays: [constant]
        return self.compute(arrays)

    def draw(self, arrays: list[np.ndarray], seed: int, seed2: int) -> list[np.ndarray]:
        """Runs a random op on the stream of these seeds, which all its shapes share."""
        key = self.op.type, self.op.attrs.get("dtype"), seed, seed2
        with _drawing:
            cell = MACHINE.get(self.op, lambda: Cell(self.op, np.zeros(3, np.uint64)))
            cell.settle()[:] = seed % 2**64, seed2 % 2**64, _streams.get(key, 0)
            cell.version += 1
            results = self.compute(arrays)
            if type(seed2) is not DrawnSeed:
                _streams[key] = int(cell.settle()[2])
        return results


def _is_for_host(definition: Op, inputs: Sequence[Any]) -> bool:
    if definition.writes or "seed2" in definition.attrs:
        return False
    has_objects = any(x.dtype.storage.hasobject for x in inputs) and not definition.shape_only
    return definition.lowering_rule is None or has_objects


def _is_bound(definition: Op, name: str, x: EagerTensor) -> bool:
    return name in definition.static and x._peek().size <= _MOST_BOUND


def _frozen(value: Any) -> Any:
    """An attribute, as part of a key."""
    if type(value) in (int, str, bool):
        return value
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping):
        return _frozen(list(value.items()))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, tuple(value.flat)
    return (TensorShape, value.sizes) if isinstance(value, TensorShape) else value


def _inputs(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> list[Any] | None:
    """The arguments as tensors, but for variables that are written. None if one is symbolic."""
    inputs: list[Any] = []
    for argument, value in zip(definition.inputs, arguments, strict=True):
        kind = type(value)
        if argument.is_list:
            if kind not in _LISTS or not _TENSORS.issuperset(map(type, value)):
                return _converted(definition, arguments, attrs)
            inputs += value
        elif hasattr(value, "_storage_in"):
            inputs.append(value if argument.is_ref else value._as_tensor())
        elif kind in _TENSORS and not argument.is_ref:
            inputs.append(value)
        elif (tensor := _literal(definition, argument.kind, value, arguments)) is not None:
            inputs.append(tensor)
        else:
            return _converted(definition, arguments, attrs)
    return inputs


def _if_eager(inputs: list[Any]) -> list[Any] | None:
    for x in inputs:
        if x.graph is not EAGER:
            if x.graph.orders_effects:
                x.graph.release(x)
            return None
    return inputs


def _literal(definition: Op, kind: str, value: Any, arguments: Sequence[Any]) -> Tensor | None:
    """A number, an axis or a shape, for which the general rules are too slow. Else None."""
    items = value if type(value) in _LISTS else (value,)
    is_small = len(items) <= _MOST_BOUND
    for item in items if is_small else ():
        is_small = is_small and type(item) is int and -(2**31) <= item < 2**31
    if not is_small and type(value) is not float:
        return None
    for argument, other in zip(definition.inputs, arguments, strict=True):
        if argument.kind == kind and other is not value:
            if type(other) not in _TENSORS or other.dtype not in _TAKE[type(value) is float]:
                return None
            return EagerTensor(*literals.as_array(value, other.dtype))
    is_index = kind == "int32" or definition.types.get(kind) is dtypes.INDICES
    if is_small and is_index and kind not in definition.attrs:
        return EagerTensor(np.array(value, np.int32), dtypes.int32)
    return None


def _converted(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> list[Any] | None:
    inputs: list[Any] = []
    try:
        definition._convert(arguments, definition._complete(attrs), inputs)
    except (TypeError, ValueError) as error:
        explained = definition._explained(error, definition.name, inputs)
        # TensorFlow finds a tensor's wrong dtype only when the op runs.
        if re.search("does not match type|not among the types", str(error)):
            raise errors.InvalidArgumentError(None, None, str(explained)) from None
        raise explained from None
    return _if_eager(inputs)


_recipes: dict[Hashable, Recipe] = {}


def _recipe(definition: Op, inputs: Sequence[Any], attrs: dict[str, Any], key: Any) -> Recipe:
    """The recipe for a call whose key is new. With no key, one that serves all shapes."""
    on_host = key is None or _is_for_host(definition, inputs)
    # Each call makes a new table, queue or iterator. A dataset's errors name its own line.
    if "shared_name" in definition.attrs or definition.name.endswith(("Dataset", "DatasetV2")):
        return Recipe(definition, inputs, attrs, on_host)
    if on_host:
        key = definition, _frozen(attrs), *(x.dtype.name for x in inputs)
    recipes = next((x._recipes for x in inputs if type(x) not in _TENSORS), _recipes)
    found = recipes.get(key)
    if found is None:
        found = Recipe(definition, inputs, attrs, on_host)
        # A function holds on to what it has captured, which may be large.
        if not any(callable(item) or hasattr(item, "body") for item in attrs.values()):
            remember(recipes, key, found, _MOST_RECIPES)
    return found


_met: set[int] = set()  # the hashes of the calls that have had their one run without a plan


def _first_run(
    definition: Op, inputs: Sequence[Any], attrs: dict[str, Any], key: Any
) -> tuple[Recipe, list[np.ndarray] | None]:
    """A recipe for a new call, and the results if they could be had without planning it."""
    is_small = all(x._peek().size <= unplanned.MOST_ELEMENTS for x in inputs)
    is_pure = not (definition.stateful or definition.check_rule or _is_for_host(definition, inputs))
    if is_small and is_pure and hash(key) not in _met:
        if len(_met) > 16 * _MOST_RECIPES:
            _met.clear()
        _met.add(hash(key))
        loose = None
        with contextlib.suppress(errors.InvalidArgumentError):  # some ops must know a shape
            loose = _recipe(definition, inputs, attrs, None)
        if loose is not None and loose.may_fold:
            static = definition.static_places(len(inputs))
            results = unplanned.folded(loose.op, [x.array for x in inputs], static)
            if results is not None:
                return loose, results
            loose.may_fold = False
    return _recipe(definition, inputs, attrs, key), None


def execute(definition: Op, arguments: Sequence[Any], attrs: dict[str, Any]) -> Any:
    """Runs an op, and tells the tapes. NotImplemented if an argument belongs to a graph."""
    # Plain loops, as every eager op comes this way.
    inputs: Any = arguments
    for x in arguments:
        if type(x) not in _TENSORS or definition.writes:
            inputs = _inputs(definition, arguments, attrs)
            if inputs is None:
                return NotImplemented
            break
    parts: list[Any] = [definition]
    arrays: list[Any] = []
    recipes = _recipes
    for x in inputs:
        if type(x) in _TENSORS:
            parts += x.dtype.name, x.sizes
            arrays.append(x.array if type(x) is EagerTensor else x.loan.array)
        else:  # a variable, which keeps the recipes that name it, so that they go when it does
            parts.append(x._cell)
            arrays.append(None)
            recipes = x._recipes if recipes is _recipes else recipes
    for at in definition.static_places(len(inputs)) if definition.static else ():
        if arrays[at].size <= _MOST_BOUND:
            parts.append(
                tuple(arrays[at].flat) if arrays[at].dtype.hasobject else arrays[at].tobytes()
            )
    if gpus.known:
        parts.append(EAGER.scopes.devices)
    is_seeded = False
    if attrs:
        is_seeded = "seed2" in attrs and bool(attrs["seed"] or attrs["seed2"])
        parts += ({**attrs, "seed": 1, "seed2": 1} if is_seeded else attrs).items()
    try:
        recipe = recipes.get(key := tuple(parts))
    except TypeError:  # an attribute is a list
        recipe = recipes.get(key := _frozen(parts))
    results = None
    try:
        if recipe is None:
            recipe, results = _first_run(definition, inputs, attrs, key)
        stage = recipe.stage
        if results is not None:
            arrays = results
        elif is_seeded and "shared_name" not in attrs:
            arrays = [inputs[at].array for at in recipe.passed]
            arrays = recipe.draw(arrays, attrs["seed"] or 0, attrs["seed2"] or 0)
        elif stage is not None and stage.is_current(MACHINE):
            if not recipe.takes_all:
                arrays = list(map(arrays.__getitem__, recipe.passed))
            arrays = stage.run(MACHINE, arrays)
        else:  # what it returns may share memory with what it gets, which a variable must not
            arrays = recipe.compute([inputs[at].array for at in recipe.passed])
    except (errors.OpError, MemoryError) as error:
        if recipe is not None:
            recipe.op._line = user_line()
        raise errors.for_caller(error) from error.__cause__
    if recipe.gives_one:
        result: Any = EagerTensor(arrays[0], recipe.dtypes[0])
        if _stacks.tapes:
            record(Applied(recipe, inputs, (result,)))
        return result
    result = list(map(EagerTensor, arrays, recipe.dtypes))
    if _stacks.tapes and not definition.writes:
        record(Applied(recipe, inputs, tuple(result)))
    if definition.has_several_outputs:
        return result if definition.outputs else None
    return inputs[0]


def record(applied: Applied) -> None:
    for tape in _stacks.tapes:
        if tape.graph is EAGER:
            tape.record(applied)


EAGER.execute = execute
