"""Builds TensorFlow's nodes for datasets and iterators.

A dataset that cannot be built becomes one that says why when it is run. The model behind it can
then still be restored, and fed.
"""

from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.data.running import batching, consuming, mapping, ordering, packing, shuffling, sources
from numbatf.data.running.functions import Function, read_results
from numbatf.data.running.records import DATASET_OPS
from numbatf.formats.raising.nodes import Node
from numbatf.formats.raising.translators import Functions
from numbatf.graph import dtypes, errors
from numbatf.graph.bodies import CAPTURE, Body
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor

_FAULTS = AttributeError, LookupError, TypeError, ValueError, errors.NotFoundError
_HINTS = [
    "Finalize",
    "MaxIntraOpParallelism",
    "Model",
    "Optimize",
    "Options",
    "PrivateThreadPool",
    "Rewrite",
]
_SCALAR_STRINGS = {"output_types": [dtypes.string], "output_shapes": [TensorShape([])]}


def _element_shapes(dataset: Tensor) -> Sequence[TensorShape]:
    while dataset.op.type == "Identity" or dataset.op.definition is CAPTURE:
        dataset = dataset.op.inputs[0]
    return dataset.op.attrs.get("output_shapes", ())


class _Reader:
    """One node. `inputs` has those that have not been taken yet."""

    def __init__(self, node: Node, inputs: list[Any], functions: Functions) -> None:
        self.node, self.inputs, self._functions = node, inputs, functions
        keys = [key for key in _SCALAR_STRINGS if key in node.attr]
        self.element = {key: node.get(key) for key in keys} or dict(_SCALAR_STRINGS)
        self.element.setdefault("output_types", node.get("Toutput_types", ()))

    def take(self, count: int) -> list[Any]:
        taken, self.inputs = self.inputs[:count], self.inputs[count:]
        return taken

    def function(
        self, key: str, listing: str = "Targuments", shapes: Sequence[TensorShape] = ()
    ) -> tuple[Function, list[Tensor]]:
        """The function in an attribute, and what it captures, which is taken from the inputs."""
        given = self.take(len(self.node.get(listing, ())))
        types, call = self._functions(self.node.get(key).name)
        types, body = types[: len(types) - len(given)], Body()
        known = [shape.sizes for shape in shapes] if len(shapes) == len(types) else None
        with body.building():
            parameters = list(map(body.parameter, types, known or [None] * len(types)))
            results, _ = call([*parameters, *given])
            if not all(isinstance(y, Tensor) for y in results):
                raise TypeError("its function returns a list or a variable")
            body.results = read_results(body, results)
        return Function.of(body)

    def mapper(self, key: str = "f") -> tuple[Tensor, dict[str, Function], list[Tensor]]:
        """The input dataset, the function of its elements as an attribute, and its captures."""
        (dataset,) = self.take(1)
        function, captured = self.function(key, shapes=_element_shapes(dataset))
        return dataset, {key: function}, captured

    def make(self, op: Op, *inputs: Any, **attrs: Any) -> Any:
        return op(*inputs, **self.element, **attrs)


def _same(own: _Reader, op: Op, *keys: str) -> Any:
    """An op whose first inputs are ours, as are the attributes `keys`."""
    has_list = any(argument.is_list for argument in op.inputs)
    inputs = op.grouped(own.inputs) if has_list else own.inputs[: len(op.inputs)]
    return own.make(op, *inputs, **{key: own.node.get(key, None) for key in keys})


def _each(op: Op, key: str = "f") -> Callable[[_Reader], Any]:
    def build(own: _Reader) -> Any:
        dataset, function, captured = own.mapper(key)
        return own.make(op, dataset, captured, **function)

    return build


def _parallel_map(own: _Reader) -> Tensor:
    dataset, function, captured = own.mapper()
    calls = ops.cast(own.inputs[0], dtypes.int64)
    return own.make(mapping.PARALLEL_MAP, dataset, calls, captured, **function)


def _map_and_batch(own: _Reader) -> Tensor:
    dataset, function, captured = own.mapper()
    size, calls, drops = own.inputs
    element = own.element | {"output_shapes": [x[1:] for x in own.element["output_shapes"]]}
    mapped = mapping.PARALLEL_MAP(dataset, calls, captured, **function, **element)
    return own.make(batching.BATCH, mapped, size, drops)


def _interleave(own: _Reader) -> Tensor:
    dataset, function, captured = own.mapper()
    cycle, block, *rest = own.inputs
    inputs = dataset, cycle, block, cycle if rest else 1, captured
    return own.make(mapping.INTERLEAVE, *inputs, parallel=bool(rest), **function)


def _fold(op: Op) -> Callable[[_Reader], Any]:
    def build(own: _Reader) -> Any:
        dataset, *state = own.take(1 + len(own.node.get("Tstate")))
        function, captured = own.function("f")
        return own.make(op, dataset, [*state, *captured], f=function)

    return build


def _grouping(op: Op) -> Callable[[_Reader], Any]:
    def build(own: _Reader) -> Tensor:
        (dataset,), keys = own.take(1), [key for key in op.attrs if key.endswith("_func")]
        found = {key: own.function(key, f"T{key}_other_arguments") for key in keys}
        captured = [x for _, inputs in found.values() for x in inputs]
        return own.make(op, dataset, captured, **{key: pair[0] for key, pair in found.items()})

    return build


def _shuffle_and_repeat(own: _Reader) -> Tensor:
    shuffled = _same(own, shuffling.SHUFFLE, "reshuffle_each_iteration")
    return own.make(ordering.REPEAT, shuffled, own.inputs[4])


def _batch(own: _Reader) -> Tensor:
    return own.make(batching.BATCH, *[*own.inputs, False][:3])


def _padded_batch(own: _Reader) -> Tensor:
    dataset, size = own.take(2)
    padding = own.take(2 * len(own.element["output_types"]))
    return own.make(batching.PADDED_BATCH, dataset, size, padding, [*own.inputs, False][0])


def _fixed_records(own: _Reader) -> Tensor:
    return own.make(sources.FIXED_RECORDS, *[*own.inputs, ""][:6])


def _one_shot(own: _Reader) -> Tensor:
    try:
        factory, _ = own.function("dataset_factory")
    except _FAULTS as error:
        with (body := Body()).building():
            body.results = [_unusable(own, error)]
        factory, _ = Function.of(body)
    return own.make(consuming.ONE_SHOT, dataset_factory=factory)


def _unusable(own: _Reader, error: Exception) -> Tensor:
    cause = getattr(error, "message", error)
    return own.make(sources.UNUSABLE, cause=f"'{own.node.name}' ({own.node.op}): {cause}")


def _unpack(own: _Reader) -> list[Tensor]:
    types, shapes = (
        [dtypes.int64, own.node.get("dtype"), dtypes.int64],
        [[None] * 2, [None], [None]],
    )
    return packing.UNPACK(
        *own.inputs, layout="sparse", types=types, shapes=list(map(TensorShape, shapes))
    )


_BUILDERS: dict[str, Callable[[_Reader], Any]] = {
    **{f"{hint}Dataset": lambda own: own.inputs[0] for hint in _HINTS},
    "BatchDataset": _batch,
    "DeserializeSparse": _unpack,
    "DirectedInterleaveDataset": lambda own: _same(own, ordering.CHOOSE, "stop_on_empty_dataset"),
    "DummyMemoryCache": lambda own: ops.constant(0),
    "DummySeedGenerator": lambda own: ops.constant(0),
    "FilterDataset": _each(mapping.FILTER, "predicate"),
    "FixedLengthRecordDataset": _fixed_records,
    "FlatMapDataset": _each(mapping.FLAT_MAP),
    "GroupByReducerDataset": _grouping(mapping.GROUP_BY_REDUCER),
    "GroupByWindowDataset": _grouping(mapping.GROUP_BY_WINDOW),
    "InterleaveDataset": _interleave,
    "Iterator": lambda own: _same(own, consuming.ITERATOR, "shared_name"),
    "IteratorFromStringHandle": lambda own: _same(own, consuming.FROM_STRING),
    "IteratorGetNextSync": lambda own: _same(own, consuming.GET_NEXT),
    "LegacyParallelInterleaveDataset": _interleave,
    "MapAndBatchDataset": _map_and_batch,
    "MapDataset": _each(mapping.MAP),
    "OneShotIterator": _one_shot,
    "PaddedBatchDataset": _padded_batch,
    "ParallelBatchDataset": lambda own: own.make(batching.BATCH, *own.take(2), own.inputs[1]),
    "ParallelInterleaveDataset": _interleave,
    "ParallelMapDataset": _parallel_map,
    "ReduceDataset": _fold(consuming.REDUCE),
    "ScanDataset": _fold(mapping.SCAN),
    "SerializeManySparse": lambda own: packing.PACK(own.inputs, layout="sparse", rows=True),
    "SerializeSparse": lambda own: packing.PACK(own.inputs, layout="sparse"),
    "ShuffleAndRepeatDataset": _shuffle_and_repeat,
    "ShuffleDataset": lambda own: _same(own, shuffling.SHUFFLE, "reshuffle_each_iteration"),
    "TakeWhileDataset": _each(mapping.TAKE_WHILE, "predicate"),
}


def build(node: Node, inputs: list[Any], functions: Functions) -> list[Tensor]:
    """The outputs of a node for which `translators.is_of_datasets` holds."""
    own = _Reader(node, inputs, functions)
    kind = node.op.removeprefix("Experimental").rstrip("0123456789").removesuffix("V")
    try:
        if kind in _BUILDERS:
            found = _BUILDERS[kind](own)
        elif kind in DATASET_OPS and DATASET_OPS[kind] is not sources.GENERATOR:
            found = _same(own, DATASET_OPS[kind])
        else:
            raise ValueError("numbatf does not have this op")
    except _FAULTS as error:
        if not kind.endswith("Dataset") or kind == consuming.REDUCE.name:
            raise
        found = _unusable(own, error)
    return found if isinstance(found, list) else [found]
