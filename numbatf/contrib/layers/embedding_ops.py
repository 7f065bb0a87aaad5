"""Embeddings of ids, of bags of ids, and of hashed values."""

from collections.abc import Sequence
from typing import Any

from numbatf import nn, ops
from numbatf.contrib.framework.variables import model_variable
from numbatf.feature_column.bags import sparse_without
from numbatf.graph import dtypes
from numbatf.layers.component import parts_of
from numbatf.layers.specs import known_size
from numbatf.nn import (
    embedding_lookup_sparse as embedding_lookup_sparse_with_distributed_aggregation,
)
from numbatf.ops.segmenting.buckets import bucketize
from numbatf.ops.text import crossing, hashes

__all__ = [
    "SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY",
    "bow_encoder",
    "bucketize",
    "embed_sequence",
    "embedding_lookup_sparse_with_distributed_aggregation",
    "embedding_lookup_unique",
    "safe_embedding_lookup_sparse",
    "scattered_embedding_lookup",
    "scattered_embedding_lookup_sparse",
    "sparse_feature_cross",
]

SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY = hashes.SEED
# What an empty row is hashed as. Trained weights depend on these values.
_EMPTY_TEXT, _EMPTY_NUMBER = "6ZxWzWOHxZ", 1288896567


def sparse_feature_cross(
    inputs: Sequence[Any],
    hashed_output: bool = False,
    num_buckets: int = 0,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    """For each row, every way to pick one value of each input: joined by "_X_", or hashed."""
    return crossing.feature_cross(
        inputs, name, hashed_output=hashed_output, num_buckets=num_buckets, hash_key=hash_key or 0
    )


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = None,
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Any:
    """The function of this name in tf.nn."""
    combiner = combiner or "mean"
    return nn.safe_embedding_lookup_sparse(**locals())


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None
) -> Any:
    """As `embedding_lookup`, but each distinct id is looked up once."""
    with ops.name_scope(name, "EmbeddingLookupUnique", [ids]):
        ids = ops.convert_to_tensor(ids)
        distinct, places = ops.unique(ops.reshape(ids, [-1]))
        places = ops.reshape(places, ops.shape(ids))
        places.set_shape(ids.shape)
        return ops.gather(nn.embedding_lookup(params, distinct, partition_strategy), places)


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> Any:
    """Embeddings whose every component is picked from the vector `params` by a hash."""
    if dimension is None or dimension < 1:
        raise ValueError(f"dimension must be positive, not {dimension}")
    shards = params if isinstance(params, list) else parts_of(params)
    with ops.name_scope(name, "scattered_embedding_lookup", [*shards, values]) as scope:
        size = sum(known_size(shard.shape.with_rank(1), 0, scope) for shard in shards)
        column = ops.reshape(values, [-1, 1])
        components = ops.tile([ops.range(dimension)], ops.shape(column))
        ids = sparse_feature_cross([components, column], True, size, hash_key=hash_key).values
        found = nn.embedding_lookup(shards, ids, "div")
        return ops.reshape(found, ops.concat([ops.shape(values), [dimension]], 0))


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: Any,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    """For each row of a SparseTensor, the "sum", "mean" or "sqrtn" of its values' embeddings."""
    if not isinstance(sparse_values, ops.SparseTensor):
        raise TypeError(f"sparse_values must be a SparseTensor, not {sparse_values!r}")
    if default_value is None:
        default_value = _EMPTY_TEXT if sparse_values.dtype == dtypes.string else _EMPTY_NUMBER
    with ops.name_scope(name, "scattered_embedding_lookup_sparse", [sparse_values]) as scope:
        filled, _ = ops.sparse_fill_empty_rows(sparse_values, default_value)
        distinct, places = ops.unique(filled.values)
        table = scattered_embedding_lookup(params, distinct, dimension, hash_key=hash_key)
        ids = ops.SparseTensor(filled.indices, places, filled.dense_shape)
        return nn.embedding_lookup_sparse(table, ids, None, name=scope, combiner=combiner)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The mean embedding of each row of ids. With `sparse_lookup`, id 0 is padding."""
    if not vocab_size or not embed_dim:
        raise ValueError("bow_encoder needs a vocab_size and an embed_dim")
    is_sparse = isinstance(ids, ops.SparseTensor)
    if is_sparse and not sparse_lookup:
        raise TypeError("A SparseTensor of ids needs sparse_lookup=True")
    with ops.variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = model_variable(
            "embeddings",
            shape=[vocab_size, embed_dim],
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        if not sparse_lookup:
            return ops.reduce_mean(nn.embedding_lookup(table, ids), 1)
        return safe_embedding_lookup_sparse(
            table, ids if is_sparse else sparse_without(ids, 0), default_id=0
        )


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The embedding of each id, from a table that this makes or reuses."""
    shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
    if shape is None and not reuse:
        raise ValueError("embed_sequence needs a vocab_size and an embed_dim, unless it reuses")
    with ops.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings",
            shape=shape,
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        return embedding_lookup_unique(table, ids) if unique else nn.embedding_lookup(table, ids)
