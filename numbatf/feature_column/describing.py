"""The functions that describe feature columns, and check their arguments."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.feature_column import columns
from numbatf.feature_column.base import Categorical, Column
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.support import files

__all__ = [
    "bucketized_column",
    "categorical_column_with_hash_bucket",
    "categorical_column_with_identity",
    "categorical_column_with_vocabulary_file",
    "categorical_column_with_vocabulary_list",
    "crossed_column",
    "embedding_column",
    "indicator_column",
    "numeric_column",
    "sequence_categorical_column_with_hash_bucket",
    "sequence_categorical_column_with_identity",
    "sequence_categorical_column_with_vocabulary_file",
    "sequence_categorical_column_with_vocabulary_list",
    "sequence_numeric_column",
    "shared_embedding_columns",
    "weighted_categorical_column",
]

_Sequences = columns.SequenceCategoricalColumn


def numeric_dtype(dtype: Any, name: str) -> DType:
    """The dtype, which must be of integers or floats."""
    dtype = dtypes.as_dtype(dtype)
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"Column {name} must hold integers or floats, not {dtype.name}")
    return dtype


def discrete_dtype(dtype: Any, name: str) -> DType:
    """The dtype, which must be of strings or integers."""
    dtype = dtypes.as_dtype(dtype)
    if dtype is not dtypes.string and not dtype.is_integer:
        raise ValueError(f"Column {name} must hold strings or integers, not {dtype.name}")
    return dtype


def check_start(initializer: Any, checkpoint: str | None = None, tensor: str | None = None) -> None:
    """Checks the arguments that say what an embedding starts as."""
    if initializer is not None and not callable(initializer):
        raise ValueError(f"An initializer must be callable, but got {initializer!r}")
    if (checkpoint is None) != (tensor is None):
        raise ValueError("Give both ckpt_to_load_from and tensor_name_in_ckpt, or neither")


def _key(key: Any) -> str:
    if not isinstance(key, str):
        raise ValueError(f"A column's key must be a string, not {key!r}")
    return key


def _positive(value: Any, what: str, name: str) -> int:
    if value is None or value < 1:
        raise ValueError(f"Column {name} needs a {what} of at least 1, not {value}")
    return int(value)


def _categorical(column: Any) -> Categorical:
    if not isinstance(column, Categorical):
        raise ValueError(f"Expected a categorical column, but got {column!r}")
    return column


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _shape(shape: Any, key: str, normalizer_fn: Any) -> tuple[int, ...]:
    sizes = shape.as_list() if hasattr(shape, "as_list") else np.ravel(shape).tolist()
    if not all(isinstance(size, int) for size in sizes):
        raise TypeError(f"Column {key} needs a shape of integers, not {shape!r}")
    if normalizer_fn is not None and not callable(normalizer_fn):
        raise TypeError(f"normalizer_fn must be callable, but got {normalizer_fn!r}")
    return tuple(_positive(size, "size", key) for size in sizes)


def numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = None,
    dtype: DType = dtypes.float32,
    normalizer_fn: Callable[[Any], Any] | None = None,
) -> columns.NumericColumn:
    """Numbers of this shape for each example, which pass through `normalizer_fn` if there is one.

    `default_value` is what parsing gives an Example that lacks them.
    """
    shape, dtype = _shape(shape, key, normalizer_fn), numeric_dtype(dtype, key)
    if default_value is not None:
        given = np.asarray(default_value)
        if given.dtype.kind not in ("iu" if dtype.is_integer else "iuf"):
            raise TypeError(f"Column {key} of {dtype.name} cannot default to {default_value!r}")
        if given.shape not in ((), shape):
            raise ValueError(f"Column {key} of shape {shape} cannot default to {default_value!r}")
        default_value = _tuples(np.broadcast_to(given, shape).tolist())
    return columns.NumericColumn(_key(key), shape, default_value, dtype, normalizer_fn)


def sequence_numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: float = 0.0,
    dtype: DType = dtypes.float32,
    normalizer_fn: Callable[[Any], Any] | None = None,
) -> columns.SequenceNumericColumn:
    """Numbers of this shape for each step of a sequence. Short ones end in `default_value`."""
    shape, dtype = _shape(shape, key, normalizer_fn), numeric_dtype(dtype, key)
    return columns.SequenceNumericColumn(_key(key), shape, default_value, dtype, normalizer_fn)


def bucketized_column(source_column: Any, boundaries: Sequence[float]) -> columns.BucketizedColumn:
    """Which of the intervals between the boundaries each number is in. They are closed below."""
    if type(source_column) is not columns.NumericColumn or len(source_column.shape) != 1:
        raise ValueError(f"source_column must be a numeric_column of one axis: {source_column!r}")
    is_list = isinstance(boundaries, list | tuple) and len(boundaries) > 0
    if not is_list or list(boundaries) != sorted(set(boundaries)):
        raise ValueError(f"boundaries must be a sorted list that is not empty: {boundaries!r}")
    return columns.BucketizedColumn(source_column, tuple(boundaries))


def categorical_column_with_hash_bucket(
    key: str, hash_bucket_size: int, dtype: DType = dtypes.string
) -> Categorical:
    """Hashes of strings or integers as ids."""
    size = _positive(hash_bucket_size, "hash_bucket_size", key)
    return columns.HashedCategoricalColumn(_key(key), size, discrete_dtype(dtype, key))


def categorical_column_with_identity(
    key: str, num_buckets: int, default_value: int | None = None
) -> Categorical:
    """Integers below `num_buckets` as ids. Any other is `default_value`, or else an error."""
    size = _positive(num_buckets, "num_buckets", key)
    if default_value is not None and not 0 <= default_value < size:
        raise ValueError(f"Column {key} needs a default_value in [0, {size}): {default_value}")
    return columns.IdentityCategoricalColumn(_key(key), size, default_value)


def _check_unknown(key: str, buckets: int, has_default: bool) -> None:
    if buckets and has_default:
        raise ValueError(f"Column {key} can have num_oov_buckets or a default_value, but not both")
    if buckets < 0:
        raise ValueError(f"Column {key} cannot have {buckets} num_oov_buckets")


def categorical_column_with_vocabulary_list(
    key: str,
    vocabulary_list: Iterable[Any],
    dtype: DType | None = None,
    default_value: int = -1,
    num_oov_buckets: int = 0,
) -> Categorical:
    """Positions in a list as ids. Other values are hashed to further ids, or get the default."""
    given = () if vocabulary_list is None else vocabulary_list
    words = tuple(word.item() if isinstance(word, np.generic) else word for word in given)
    if not words or len(set(words)) < len(words):
        raise ValueError(f"Column {key} needs a vocabulary_list with words, and none of them twice")
    found = discrete_dtype(np.array(words).dtype, key)
    dtype = found if dtype is None else discrete_dtype(dtype, key)
    if dtype.is_integer != found.is_integer:
        raise ValueError(f"Column {key} is of {dtype.name}, but its vocabulary is of {found.name}")
    _check_unknown(key, num_oov_buckets, default_value != -1)
    return columns.VocabularyListCategoricalColumn(
        _key(key), words, dtype, default_value, num_oov_buckets
    )


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: DType = dtypes.string,
) -> Categorical:
    """Line numbers in a file as ids. Other values are hashed to further ids, or get the default."""
    if not vocabulary_file or (vocabulary_size is None and not files.exists(vocabulary_file)):
        raise ValueError(f"Column {key} finds no vocabulary_file {vocabulary_file!r}")
    if vocabulary_size is None:
        with files.GFile(vocabulary_file, "rb") as file:
            vocabulary_size = len(file.read().rstrip(b"\r\n").splitlines())
    _check_unknown(key, num_oov_buckets or 0, default_value is not None)
    return columns.VocabularyFileCategoricalColumn(
        _key(key),
        os.fspath(vocabulary_file),
        _positive(vocabulary_size, "vocabulary_size", key),
        num_oov_buckets or 0,
        discrete_dtype(dtype, key),
        -1 if default_value is None else default_value,
    )


def sequence_categorical_column_with_hash_bucket(
    key: str, hash_bucket_size: int, dtype: DType = dtypes.string
) -> Categorical:
    """`categorical_column_with_hash_bucket` for sequences."""
    return _Sequences(categorical_column_with_hash_bucket(**locals()))


def sequence_categorical_column_with_identity(
    key: str, num_buckets: int, default_value: int | None = None
) -> Categorical:
    """`categorical_column_with_identity` for sequences."""
    return _Sequences(categorical_column_with_identity(**locals()))


def sequence_categorical_column_with_vocabulary_list(
    key: str,
    vocabulary_list: Iterable[Any],
    dtype: DType | None = None,
    default_value: int = -1,
    num_oov_buckets: int = 0,
) -> Categorical:
    """`categorical_column_with_vocabulary_list` for sequences."""
    return _Sequences(categorical_column_with_vocabulary_list(**locals()))


def sequence_categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: DType = dtypes.string,
) -> Categorical:
    """`categorical_column_with_vocabulary_file` for sequences."""
    return _Sequences(categorical_column_with_vocabulary_file(**locals()))


def weighted_categorical_column(
    categorical_column: Any, weight_feature_key: str, dtype: DType = dtypes.float32
) -> Categorical:
    """A categorical column whose ids have weights, which another feature holds."""
    dtype = numeric_dtype(dtype, weight_feature_key)
    return columns.WeightedCategoricalColumn(
        _categorical(categorical_column), weight_feature_key, dtype
    )


def crossed_column(
    keys: Iterable[Any], hash_bucket_size: int, hash_key: int | None = None
) -> Categorical:
    """Hashes of every combination of one value from each key: a column, or a feature's name."""
    keys = tuple(keys or ())
    if len(keys) < 2:
        raise ValueError(f"A cross needs at least two keys, not {keys}")
    for key in keys:
        if not isinstance(key, str) and type(_categorical(key)) is columns.HashedCategoricalColumn:
            raise ValueError(f"Hashing twice adds collisions. Cross the name {key.name!r} instead")
    size = _positive(hash_bucket_size, "hash_bucket_size", "of a cross")
    return columns.CrossedColumn(keys, size, hash_key)


def indicator_column(categorical_column: Any) -> columns.IndicatorColumn:
    """A vector that counts each id."""
    return columns.IndicatorColumn(_categorical(categorical_column))


def embedding_column(
    categorical_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> columns.EmbeddingColumn:
    """A learned vector for each id. An example's are combined by "sum", "mean" or "sqrtn"."""
    dimension = _positive(dimension, "dimension", _categorical(categorical_column).name)
    check_start(initializer, ckpt_to_load_from, tensor_name_in_ckpt)
    if initializer is None:
        initializer = ops.truncated_normal_initializer(stddev=1 / dimension**0.5)
    return columns.EmbeddingColumn(**locals())


def _kind(column: Column) -> tuple[type, int]:
    while isinstance(column, columns.WeightedCategoricalColumn | _Sequences):
        column = column.categorical_column
    return type(column), _categorical(column).num_buckets


def shared_embedding_columns(
    categorical_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> list[columns.SharedEmbeddingColumn]:
    """An `embedding_column` for each of the columns, all with one table."""
    if len(set(map(_kind, categorical_columns))) != 1:
        raise ValueError("Columns can share an embedding only if they have the same kind of ids")
    start = initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    first = embedding_column(categorical_columns[0], dimension, combiner, *start)
    names = sorted(column.name for column in categorical_columns)
    name = shared_embedding_collection_name or "_".join([*names, "shared_embedding"])
    common: Any = vars(first) | {"shared_embedding_collection_name": name, "_held": []}
    return [
        columns.SharedEmbeddingColumn(**common | {"categorical_column": column})
        for column in categorical_columns
    ]
