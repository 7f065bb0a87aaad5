"""The ops that parse Examples and SequenceExamples.

Each gives a group of outputs for the features, and another for any feature lists. A group is the
sparse features' indices, then their values, then their shapes, and then the dense features.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numbatf.graph import dtypes, sizes
from numbatf.graph.dtypes import DType
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.sizes import Shape, Sizes
from numbatf.graph.tensor import Operation
from numbatf.ops.text.elements import as_bytes, items
from numbatf.parsing.columns import KINDS, Batch

Attrs = dict[str, Any]


class _Parser(Op):
    """An op with several lists among its inputs and outputs, whose attributes say how long."""

    def __init__(self, name: str, outputs: Sequence[str], others: str) -> None:
        signature = "serialized: string, rest: **Trest -> **" + ", **".join(outputs)
        counts = {key: 0 if key.startswith(("N", "num_")) else () for key in others.split()}
        super().__init__(name, signature, attrs={**dict.fromkeys(outputs, ()), **counts})
        self.no_gradient()

    def implied_attrs(self, op: Operation) -> Attrs:
        return {}

    def _outputs(self, bound: Attrs, shapes: list[Shape]) -> list[tuple[DType, Shape]]:
        kinds: list[DType] = []
        lists = [bound[argument.kind] for argument in self.outputs]
        for dtype in itertools.chain(*lists):
            if dtype not in KINDS:
                raise TypeError(f"a feature can be float32, int64 or string, not {dtype.name}")
        for sparse, dense in zip(lists[::2], lists[1::2], strict=True):
            kinds += [*[dtypes.int64] * len(sparse), *sparse, *[dtypes.int64] * len(sparse), *dense]
        lengths = [dtypes.int64] * (len(shapes) - len(kinds))
        return list(zip(kinds + lengths, shapes, strict=True))


def _group_shapes(
    sparse: Sequence[DType], dense: Sequence[TensorShape], lead: Sizes
) -> list[Shape]:
    parts: list[Shape] = [(None, len(lead) + 1), (None,), (len(lead) + 1,)]
    shapes = [part for part in parts for _ in sparse]
    for shape in dense:
        if shape.sizes is None or None in shape.sizes[1:]:
            raise ValueError(f"only the first size of a dense feature may be unknown, not {shape}")
        shapes.append((*lead, *shape.sizes))
    return shapes


def _group(sparse: list[list[np.ndarray]], dense: list[np.ndarray], single: bool) -> list[Any]:
    if single:
        sparse = [[indices[:, 1:], values, shape[1:]] for indices, values, shape in sparse]
        dense = [array.reshape(array.shape[1:]) for array in dense]
    return [*itertools.chain(*zip(*sparse, strict=True)), *dense] if sparse else dense


def _features(
    batch: Batch, keys: list[bytes], defaults: Sequence[np.ndarray], attrs: Attrs, single: bool
) -> list[Any]:
    """The group for features. `keys` has the sparse ones first."""
    prefix = "" if "Tdense" in attrs else "context_"
    types, shapes = attrs[f"{prefix}sparse_types"], attrs[f"{prefix}dense_shapes"]
    columns = batch.features(keys, types + attrs[f"T{prefix}dense"])
    dense = zip(columns[len(types) :], shapes, defaults, strict=True)
    return _group(
        [batch.sparse(column) for column in columns[: len(types)]],
        [batch.dense(column, shape.sizes, default) for column, shape, default in dense],
        single,
    )


def _lists(
    batch: Batch, keys: list[bytes], optional: list[bytes], attrs: Attrs, single: bool
) -> list[Any]:
    """The group for feature lists, and then the lengths of the dense ones."""
    types, shapes = attrs["feature_list_sparse_types"], attrs["feature_list_dense_shapes"]
    found = batch.feature_lists(keys, types + attrs["feature_list_dense_types"])
    dense = [
        batch.dense_steps(steps, column, shape.sizes, steps.key in optional)
        for (steps, column), shape in zip(found[len(types) :], shapes, strict=True)
    ]
    group = _group([batch.sparse_steps(*pair) for pair in found[: len(types)]], dense, single)
    return group + _group([], [steps.lengths for steps, _ in found[len(types) :]], single)


def _named(attrs: Attrs, prefix: str = "") -> list[bytes]:
    return list(map(as_bytes, attrs[f"{prefix}sparse_keys"] + attrs[f"{prefix}dense_keys"]))


def _taken(inputs: Iterator[np.ndarray], count: int) -> list[bytes]:
    return [key.item() for key in itertools.islice(inputs, count)]


_TYPES = "sparse_types", "Tdense"
PARSE = _Parser("ParseExample", _TYPES, "Nsparse Ndense dense_shapes")
PARSE_SINGLE = _Parser(
    "ParseSingleExample", _TYPES, "num_sparse sparse_keys dense_keys dense_shapes"
)


@PARSE.shape
def _(serialized: Shape, rest: Any, *, sparse_types: Any, dense_shapes: Any) -> list[Shape]:
    return _group_shapes(sparse_types, dense_shapes, sizes.with_rank(serialized, 1, "serialized"))


@PARSE.host
def _(serialized: np.ndarray, rest: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    inputs = iter(rest)
    batch = Batch(serialized, next(inputs))
    keys = _taken(inputs, attrs["Nsparse"] + attrs["Ndense"])
    return _features(batch, keys, list(inputs), attrs, False)


@PARSE_SINGLE.shape
def _(serialized: Shape, rest: Any, *, sparse_types: Any, dense_shapes: Any) -> list[Shape]:
    return _group_shapes(sparse_types, dense_shapes, sizes.with_rank(serialized, 0, "serialized"))


@PARSE_SINGLE.host
def _(serialized: np.ndarray, defaults: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    return _features(Batch(serialized), _named(attrs), defaults, attrs, True)


def _of_either_rank(serialized: Shape, shapes: list[Shape]) -> list[Shape]:
    if len(serialized or ()) > 1:
        raise ValueError("serialized must be a scalar or a vector")
    return [None] * len(shapes) if serialized is None else shapes


# What TensorFlow 2 writes. Its ragged outputs would come last, and are left out.
PARSE_2 = _Parser("ParseExampleV2", _TYPES, "num_sparse dense_shapes")


@PARSE_2.shape
def _(serialized: Shape, rest: Any, *, sparse_types: Any, dense_shapes: Any) -> list[Shape]:
    return _of_either_rank(serialized, _group_shapes(sparse_types, dense_shapes, serialized or ()))


@PARSE_2.host
def _(serialized: np.ndarray, rest: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    labels, sparse_keys, dense_keys, _, *defaults = rest
    keys = items(sparse_keys) + items(dense_keys)
    return _features(Batch(serialized, labels), keys, defaults, attrs, not serialized.ndim)


_SEQUENCE_TYPES = (
    "context_sparse_types",
    "Tcontext_dense",
    "feature_list_sparse_types",
    "feature_list_dense_types",
)
_SEQUENCE_ATTRS = (
    "Ncontext_sparse Ncontext_dense Nfeature_list_sparse Nfeature_list_dense "
    "context_dense_shapes feature_list_dense_shapes "
)
PARSE_SINGLE_SEQUENCE = _Parser("ParseSingleSequenceExample", _SEQUENCE_TYPES, _SEQUENCE_ATTRS)
PARSE_SEQUENCE = _Parser(
    "ParseSequenceExample",
    _SEQUENCE_TYPES,
    _SEQUENCE_ATTRS + "feature_list_dense_missing_assumed_empty context_sparse_keys "
    "context_dense_keys feature_list_sparse_keys feature_list_dense_keys",
)


def _sequence_shapes(lead: Sizes, attrs: Attrs) -> list[Shape]:
    context = attrs["context_sparse_types"], attrs["context_dense_shapes"]
    lists = attrs["feature_list_sparse_types"], attrs["feature_list_dense_shapes"]
    return _group_shapes(*context, lead) + _group_shapes(*lists, (*lead, None))


@PARSE_SINGLE_SEQUENCE.shape
def _(serialized: Shape, rest: Any, *, attrs: Attrs) -> list[Shape]:
    return _sequence_shapes(sizes.with_rank(serialized, 0, "serialized"), attrs)


@PARSE_SINGLE_SEQUENCE.host
def _(serialized: np.ndarray, rest: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    inputs, label = iter(rest[1:-1]), rest[-1]
    batch = Batch(serialized, label if label.item() else None)
    context = _taken(inputs, attrs["Ncontext_sparse"] + attrs["Ncontext_dense"])
    lists = _taken(inputs, attrs["Nfeature_list_sparse"] + attrs["Nfeature_list_dense"])
    features = _features(batch, context, list(inputs), attrs, True)
    outputs = features + _lists(batch, lists, items(rest[0]), attrs, True)
    return outputs[: len(outputs) - attrs["Nfeature_list_dense"]]


@PARSE_SEQUENCE.shape
def _(serialized: Shape, rest: Any, *, attrs: Attrs) -> list[Shape]:
    lead = sizes.with_rank(serialized, 1, "serialized")
    return _sequence_shapes(lead, attrs) + [lead] * attrs["Nfeature_list_dense"]


@PARSE_SEQUENCE.host
def _(serialized: np.ndarray, rest: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    batch = Batch(serialized, rest[0])
    optional = list(map(as_bytes, attrs["feature_list_dense_missing_assumed_empty"]))
    features = _features(batch, _named(attrs, "context_"), rest[1:], attrs, False)
    return features + _lists(batch, _named(attrs, "feature_list_"), optional, attrs, False)


PARSE_SEQUENCE_2 = _Parser(
    "ParseSequenceExampleV2", _SEQUENCE_TYPES, _SEQUENCE_ATTRS + "context_ragged_value_types"
)


@PARSE_SEQUENCE_2.shape
def _(serialized: Shape, rest: Any, *, attrs: Attrs) -> list[Shape]:
    if attrs["context_ragged_value_types"]:
        raise ValueError("numbatf cannot parse ragged features")
    lead = serialized or ()
    lengths = [lead] * attrs["Nfeature_list_dense"]
    return _of_either_rank(serialized, [*_sequence_shapes(lead, attrs), *lengths])


@PARSE_SEQUENCE_2.host
def _(serialized: np.ndarray, rest: list[np.ndarray], *, attrs: Attrs) -> list[Any]:
    batch, single = Batch(serialized, rest[0]), not serialized.ndim
    sparse, dense, _, sparse_lists, dense_lists, _, may_lack = map(items, rest[1:8])
    optional = list(itertools.compress(dense_lists, may_lack))
    features = _features(batch, sparse + dense, rest[8:], attrs, single)
    return features + _lists(batch, sparse_lists + dense_lists, optional, attrs, single)
