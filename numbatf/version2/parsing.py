"""The parsers of tf.io."""

import collections
from typing import Any

from numbatf import ops, parsing
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.ops.uneven.converting import dense_if_uniform
from numbatf.ops.uneven.tensors import RaggedTensor
from numbatf.version2.common import Name

_Partition = collections.namedtuple("_Partition", "key")


class RaggedFeature(
    collections.namedtuple("RaggedFeature", "dtype value_key partitions row_splits_dtype validate")
):
    """Any number of values, cut into rows by the int64 features that `partitions` name."""

    class RowSplits(_Partition):
        """The feature that holds the row splits."""

        build = "from_row_splits"

    class RowLengths(_Partition):
        """The feature that holds the row lengths."""

        build = "from_row_lengths"

    class RowStarts(_Partition):
        """The feature that holds the row starts."""

        build = "from_row_starts"

    class RowLimits(_Partition):
        """The feature that holds the row limits."""

        build = "from_row_limits"

    class ValueRowIds(_Partition):
        """The feature that holds each value's row."""

        build = "from_value_rowids"

    UniformRowLength = collections.namedtuple("UniformRowLength", "length")

    def __new__(
        cls,
        dtype: Any,
        value_key: Any = None,
        partitions: Any = (),
        row_splits_dtype: Any = dtypes.int32,
        validate: bool = False,
    ) -> "RaggedFeature":
        if dtypes.as_dtype(dtype) not in (dtypes.int64, dtypes.float32, dtypes.string):
            raise ValueError(f"A RaggedFeature is of int64, float32 or string, not {dtype!r}")
        if not all(isinstance(part, _Partition | cls.UniformRowLength) for part in partitions):
            raise TypeError(f"partitions must be such as RaggedFeature.RowLengths: {partitions}")
        kinds = dtypes.as_dtype(dtype), dtypes.as_dtype(row_splits_dtype)
        return super().__new__(cls, kinds[0], value_key, tuple(partitions), kinds[1], validate)


def _flat_features(features: Any) -> dict[str, Any]:
    """The features, with variable-length ones for the parts of each ragged one."""
    flat = {}
    for key, feature in (features or {}).items():
        if not isinstance(feature, RaggedFeature):
            flat[key] = feature
            continue
        flat[feature.value_key or key] = parsing.VarLenFeature(feature.dtype)
        for part in feature.partitions:
            if isinstance(part, _Partition):
                flat[part.key] = parsing.VarLenFeature(dtypes.int64)
    return flat


def _cut(values: Any, part: Any, given: Any) -> Any:
    """The values of one example, cut as one partition says."""
    if not isinstance(part, _Partition):
        return dense_if_uniform(RaggedTensor.from_uniform_row_length(values, part.length))
    return getattr(RaggedTensor, part.build)(values, given)  # type: ignore[attr-defined]


def _cut_each(values: RaggedTensor, part: Any, given: Any) -> RaggedTensor:
    """The values of a batch. `given` has a row for each example, which counts from its own 0."""
    if not isinstance(part, _Partition):
        return RaggedTensor(_cut(values.values, part, None), values.row_splits // part.length)
    if isinstance(part, RaggedFeature.ValueRowIds):
        counts = ops.maximum(ops.uneven.reducing.reduce_max(given, 1, False), -1) + 1
        splits = ops.uneven.rows.splits_of(counts)
        ids = (given + splits[:-1, None]).values
        return RaggedTensor(RaggedTensor.from_value_rowids(values.values, ids, splits[-1]), splits)
    if isinstance(part, RaggedFeature.RowSplits):
        given, part = given[:, 1:], RaggedFeature.RowLimits(part.key)
    if not isinstance(part, RaggedFeature.RowLengths):
        given += values.row_starts()[:, None]
    return given.with_values(_cut(values.values, part, given.values))


def _assembled(features: Any, parsed: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for key, feature in features.items():
        if not isinstance(feature, RaggedFeature):
            found[key] = parsed[key]
            continue
        is_batch = parsed[feature.value_key or key].shape.rank == 2
        read = RaggedTensor.from_sparse if is_batch else lambda sparse: sparse.values
        values = read(parsed[feature.value_key or key])
        for part in reversed(feature.partitions):
            given = read(parsed[part.key]) if isinstance(part, _Partition) else None
            values = (_cut_each if is_batch else _cut)(values, part, given)
        is_ragged = isinstance(values, RaggedTensor)
        found[key] = values.with_row_splits_dtype(feature.row_splits_dtype) if is_ragged else values
    return found


def parse_example(
    serialized: Any, features: Any, example_names: Any = None, name: Name = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from a vector of serialized Examples or from one."""
    serialized = ops.convert_to_tensor(serialized, dtypes.string, "serialized")
    if serialized.sizes == ():
        return parse_single_example(serialized, features, example_names, name)
    flat = _flat_features(features)
    return _assembled(features, parsing.parse_example(serialized, flat, name, example_names))


def parse_single_example(
    serialized: Any, features: Any, example_names: Any = None, name: Name = None
) -> dict[str, Any]:
    """As `parse_example`, for one Example and with no batch axis."""
    flat = _flat_features(features)
    return _assembled(features, parsing.parse_single_example(serialized, flat, name, example_names))


def parse_single_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_name: Any = None,
    name: Name = None,
) -> Any:
    """The context of a SequenceExample, and its feature lists, which have the steps first."""
    both = context_features or {}, sequence_features or {}
    context, lists = map(_flat_features, both)
    parsed = parsing.parse_single_sequence_example(serialized, context, lists, example_name, name)
    return tuple(map(_assembled, both, parsed))


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: Name = None,
) -> Any:
    """A tensor for each column of lines of CSV, with the dtype of the column's default."""
    given = records, record_defaults, field_delim, use_quote_delim
    return parsing.decode_csv(*given, name, na_value, select_cols)


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: Name = None,
) -> Tensor:
    """The bytes of each string as numbers, after cutting or padding them to `fixed_length`."""
    if fixed_length is not None:
        padding = ops.reduce_join(ops.fill([fixed_length], "\0"))
        input_bytes = ops.substr(ops.add(input_bytes, padding), 0, fixed_length)
    numbers = parsing.decode_raw(input_bytes, out_type, little_endian, name)
    if isinstance(fixed_length, int) and numbers.shape.rank:
        numbers.set_shape([*numbers.shape[:-1], fixed_length // numbers.dtype.size])
    return numbers


def serialize_sparse(sp_input: Any, out_type: Any = dtypes.string, name: Name = None) -> Tensor:
    """A sparse tensor as three strings."""
    return parsing.serialize_sparse(sp_input, name, out_type)


def serialize_many_sparse(
    sp_input: Any, out_type: Any = dtypes.string, name: Name = None
) -> Tensor:
    """Each row of a sparse tensor as three strings."""
    return parsing.serialize_many_sparse(sp_input, name, out_type)
