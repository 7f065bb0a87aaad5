"""The functions that describe feature columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.contrib.layers import columns
from numbatf.contrib.layers.columns import (
    Bucketized,
    Crossed,
    Embedding,
    RealValued,
    Sparse,
    Weighted,
)
from numbatf.feature_column.base import with_ancestors
from numbatf.feature_column.describing import check_start, numeric_dtype
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType

__all__ = [
    "bucketized_column",
    "crossed_column",
    "embedding_column",
    "make_place_holder_tensors_for_base_features",
    "one_hot_column",
    "real_valued_column",
    "scattered_embedding_column",
    "shared_embedding_columns",
    "sparse_column_with_hash_bucket",
    "sparse_column_with_integerized_feature",
    "sparse_column_with_keys",
    "sparse_column_with_vocabulary_file",
    "weighted_sparse_column",
]


def _check_kind(column: Any, kinds: Any, what: str) -> None:
    if not isinstance(column, kinds):
        raise TypeError(f"Expected {what}, but got {column!r}")


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: DType = dtypes.float32,
    normalizer: Any = None,
) -> RealValued:
    """`dimension` numbers for each example, which pass through `normalizer` if there is one."""
    _check_kind(dimension, int, "an integer as the dimension")
    if dimension < 1:
        raise ValueError(f"Column {column_name} needs a positive dimension, not {dimension}")
    numeric_dtype(dtype, column_name)
    if default_value is not None:
        given = np.asarray(default_value)
        if given.shape not in ((), (dimension,)):
            raise ValueError(f"default_value must be one number or {dimension}: {default_value}")
        converted = given.astype(dtype.as_numpy_dtype, casting="same_kind")
        default_value = tuple(np.broadcast_to(converted, dimension).tolist())
    return RealValued(column_name, dimension, default_value, dtype, normalizer)


def bucketized_column(source_column: RealValued, boundaries: Sequence[float]) -> Bucketized:
    """Which of the intervals between the boundaries each number is in. They are closed below."""
    _check_kind(source_column, RealValued, "a real_valued_column")
    if (
        not isinstance(boundaries, list | tuple)
        or not boundaries
        or list(boundaries) != sorted(boundaries)
    ):
        raise ValueError(f"boundaries must be a sorted list that is not empty: {boundaries!r}")
    return Bucketized(source_column, tuple(dict.fromkeys(boundaries)))


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: DType = dtypes.int64
) -> Sparse:
    """Integers as ids, modulo `bucket_size`."""
    if not dtype.is_integer:
        raise ValueError(f"Column {column_name} must hold integers, not {dtype.name}")
    return columns.SparseIntegerized(column_name, bucket_size, combiner, dtype)


def sparse_column_with_hash_bucket(
    column_name: str,
    hash_bucket_size: int,
    combiner: str = "sum",
    dtype: DType = dtypes.string,
    hash_keys: Sequence[Sequence[int]] | None = None,
) -> Sparse:
    """Hashes as ids. With `hash_keys`, a list of pairs, each value has one id for each pair."""
    if hash_keys is not None and (not hash_keys or any(np.shape(key) != (2,) for key in hash_keys)):
        raise ValueError(f"hash_keys must be a list of pairs of integers, not {hash_keys!r}")
    keys = tuple(map(tuple, hash_keys or ()))
    return columns.SparseHashed(column_name, hash_bucket_size, combiner, dtype, keys)


def sparse_column_with_keys(
    column_name: str,
    keys: Iterable[Any],
    default_value: int = -1,
    combiner: str = "sum",
    dtype: DType = dtypes.string,
) -> Sparse:
    """Positions among `keys` as ids. Other values get `default_value`."""
    keys = tuple(keys)
    return columns.SparseKeys(column_name, len(keys), combiner, dtype, keys, default_value)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: str,
    num_oov_buckets: int = 0,
    vocab_size: Any = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: DType = dtypes.string,
) -> Sparse:
    """Line numbers in a file as ids. Other values are hashed into `num_oov_buckets` further ids."""
    if vocab_size is None:
        raise ValueError(f"Column {column_name} needs a vocab_size")
    return columns.SparseVocabulary(
        column_name, vocab_size, combiner, dtype, vocabulary_file, num_oov_buckets, default_value
    )


def weighted_sparse_column(
    sparse_id_column: Any, weight_column_name: str, dtype: DType = dtypes.float32
) -> Weighted:
    """A sparse column whose ids have weights, which another feature holds."""
    return Weighted(sparse_id_column, weight_column_name, numeric_dtype(dtype, weight_column_name))


def crossed_column(
    columns: Iterable[Any],
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> Crossed:
    """Hashes of every combination of one value from each column."""
    factors = list(columns)
    for column in factors:
        _check_kind(column, Sparse | Crossed | Bucketized, "a sparse, crossed or bucketized column")
    if len(factors) < 2 or hash_bucket_size < 2:
        raise ValueError("A cross needs at least two columns and at least two buckets")
    check_start(None, ckpt_to_load_from, tensor_name_in_ckpt)
    ordered = tuple(sorted(factors, key=lambda column: column.name))
    return Crossed(
        ordered, hash_bucket_size, hash_key, combiner, ckpt_to_load_from, tensor_name_in_ckpt
    )


def one_hot_column(sparse_id_column: Any) -> columns.OneHot:
    """A vector that counts each id."""
    _check_kind(sparse_id_column, columns.Categorical, "a column of ids")
    return columns.OneHot(sparse_id_column)


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> Embedding:
    """A learned vector for each id. An example's are combined by "sum", "mean" or "sqrtn"."""
    _check_kind(sparse_id_column, columns.Categorical, "a column of ids")
    check_start(initializer, ckpt_to_load_from, tensor_name_in_ckpt)
    return Embedding(**locals(), shared_embedding_name=None)


def shared_embedding_columns(
    sparse_id_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> tuple[Embedding, ...]:
    """An `embedding_column` for each of the columns, all with one table."""
    _check_kind(sparse_id_columns, list | tuple, "a list of columns")
    for column in sparse_id_columns:
        _check_kind(column, Sparse | Weighted, "a sparse column")
    bases = [getattr(column, "sparse_id_column", column) for column in sparse_id_columns]
    vocabularies = {getattr(base, "keys", getattr(base, "vocabulary_file", None)) for base in bases}
    if (
        len({(base.length, base.dtype.is_integer) for base in bases}) != 1
        or len(vocabularies - {None}) > 1
    ):
        raise ValueError("Columns can share an embedding only if they have the same ids")
    if not shared_embedding_name and len(bases) > 1:
        ordered = sorted(
            sparse_id_columns, key=lambda item: (isinstance(item, Weighted), item.name)
        )
        others = [f"plus_{len(ordered) - 3}_others"] * (len(ordered) > 3)
        shared_embedding_name = "_".join(
            [*(item.name for item in ordered[:3]), *others, "shared_embedding"]
        )
    options = (
        dimension,
        combiner,
        initializer,
        ckpt_to_load_from,
        tensor_name_in_ckpt,
        max_norm,
        trainable,
    )
    return tuple(
        replace(embedding_column(column, *options), shared_embedding_name=shared_embedding_name)
        for column in sparse_id_columns
    )


def scattered_embedding_column(
    column_name: str,
    size: int,
    dimension: int,
    hash_key: int,
    combiner: str = "mean",
    initializer: Any = None,
) -> columns.ScatteredEmbedding:
    """Embeddings whose components are picked by hashing from `size` weights in all."""
    if min(size, dimension) < 1:
        raise ValueError(f"size and dimension must be positive, but are {size} and {dimension}")
    if combiner not in ("mean", "sqrtn", "sum"):
        raise ValueError(f"combiner must be 'mean', 'sqrtn' or 'sum', not {combiner!r}")
    check_start(initializer)
    return columns.ScatteredEmbedding(**locals())


def make_place_holder_tensors_for_base_features(feature_columns: Any) -> dict[str, Any]:
    """A placeholder, by name, for each raw feature that the columns read."""
    column: Any
    given = feature_columns.values() if isinstance(feature_columns, dict) else feature_columns
    found: dict[str, Any] = {}
    for column in with_ancestors(given):
        if isinstance(column, Weighted) and (name := column.weight_column_name) not in found:
            found[name] = ops.sparse_placeholder(column.dtype, name=f"Placeholder_{name}")
        elif not column.parents and (name := vars(column)["column_name"]) not in found:
            found[name] = column.placeholder()
    return found
