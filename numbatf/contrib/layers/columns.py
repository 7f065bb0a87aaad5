"""Feature columns: descriptions of how raw features become a model's inputs.

Columns are put in the order of their `key`, which decides the layout of the weights that follow.
So the classes' names sort as TensorFlow's do, and their first fields are the same.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from numbatf import ops, train
from numbatf.contrib.framework.remapping import read_vocabulary
from numbatf.contrib.framework.variables import model_variable
from numbatf.contrib.layers import embedding_ops
from numbatf.contrib.layers.unweighted import sparse_without
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.layers.component import parts_of
from numbatf.layers.specs import sizes_of

Features = dict[Any, Any]
"""Raw tensors by name, and those that columns have made of them, by column."""


def with_rank(tensor: Any, rank: int) -> Any:
    """The tensor with one more axis, or with its last axes merged, to make this rank."""
    is_sparse = isinstance(tensor, ops.SparseTensor)
    found = tensor.dense_shape.shape.as_list()[0] if is_sparse else tensor.shape.ndims
    if found == rank or (found is None and is_sparse):
        return tensor
    if found is None or found < rank - 1:
        raise ValueError(f"A feature must have a known rank of {rank - 1} or more: {tensor.shape}")
    if is_sparse:
        kept, merged = tensor.dense_shape[: rank - 1], tensor.dense_shape[rank - 1 :]
        return ops.sparse_reshape(tensor, ops.concat([kept, [ops.reduce_prod(merged)]], 0))
    sizes = sizes_of(tensor)
    return ops.reshape(tensor, [*sizes[: rank - 1], math.prod(sizes[rank - 1 :])])


def raw(features: Features, name: str) -> Any:
    """The feature of this name, as a tensor."""
    if name not in features:
        known = [key for key in features if isinstance(key, str)]
        raise KeyError(f"There is no feature {name!r} among {known}")
    return ops.convert_to_tensor_or_sparse_tensor(features[name])


def restore(column: Any, variable: Any) -> None:
    """Starts a variable from the checkpoint that its column names, if there is one."""
    if getattr(column, "ckpt_to_load_from", None) is not None:
        parts = parts_of(variable)
        target = parts if len(parts) > 1 else parts[0]
        train.init_from_checkpoint(column.ckpt_to_load_from, {column.tensor_name_in_ckpt: target})


def with_ancestors(columns: Iterable[Column]) -> Iterator[Column]:
    """The columns, and all that they are made from."""
    for column in columns:
        yield column
        yield from with_ancestors(column.parents)


class Column:
    """One input of a model."""

    @property
    def name(self) -> str:
        return vars(self)["column_name"]

    @property
    def key(self) -> str:
        return repr(self)

    @property
    def parents(self) -> tuple[Column, ...]:
        """The columns that this one is made from."""
        return ()

    def placeholder(self) -> Any:
        """For a column without parents, what its raw feature may be fed to."""
        fields = vars(self)
        name = f"Placeholder_{fields['column_name']}"
        return ops.sparse_placeholder(fields.get("dtype", dtypes.string), name=name)

    def tensor(self, features: Features) -> Any:
        """The transformed feature, which is made once."""
        if self not in features:
            features[self] = self._transform(features)
        return features[self]

    def _transform(self, features: Features) -> Any:
        return self.parents[0].tensor(features)

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        """The floats that a neural network takes."""
        raise ValueError(
            f"Column {self.name} is sparse. Wrap it in an embedding_column or a one_hot_column"
        )


class Categorical(Column):
    """A column of ids below `length`."""

    combiner: Any

    @property
    def length(self) -> int:
        raise NotImplementedError

    @property
    def id_count(self) -> int:
        """How many rows a table for its ids has."""
        return self.length

    def ids(self, features: Features) -> tuple[Any, Any]:
        """SparseTensors of the ids and of their weights, which may be None."""
        return self.tensor(features), None


@dataclass(frozen=True)
class RealValued(Column):
    column_name: str
    dimension: int
    default_value: tuple[Any, ...] | None
    dtype: DType
    normalizer: Callable[[Any], Any] | None = field(repr=False)

    def placeholder(self) -> Any:
        return ops.placeholder(self.dtype, [None, self.dimension], f"Placeholder_{self.name}")

    def _transform(self, features: Features) -> Any:
        values = raw(features, self.name)
        return ops.to_float(values if self.normalizer is None else self.normalizer(values))

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        return with_rank(self.tensor(features), rank)


@dataclass(frozen=True)
class Bucketized(Categorical):
    source_column: RealValued
    boundaries: tuple[float, ...]
    combiner = "sum"

    @property
    def name(self) -> str:
        return f"{self.source_column.name}_bucketized"

    @property
    def parents(self) -> tuple[Column, ...]:
        return (self.source_column,)

    @property
    def length(self) -> int:
        return len(self.boundaries) + 1

    @property
    def id_count(self) -> int:
        return self.length * self.source_column.dimension

    def _transform(self, features: Features) -> Any:
        return embedding_ops.bucketize(self.source_column.tensor(features), self.boundaries)

    def ids(self, features: Features) -> tuple[Any, Any]:
        """Each of the source's dimensions has buckets of its own."""
        buckets = ops.reshape(self.tensor(features), [-1, self.source_column.dimension])
        offsets = ops.range(0, self.id_count, self.length)
        return sparse_without(ops.to_int64(buckets + offsets), -1), None

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        return ops.reshape(ops.one_hot(self.tensor(features), self.length), [-1, self.id_count])


@dataclass(frozen=True)
class Sparse(Categorical):
    """Ids made from a raw feature. In a dense one, "" and -1 stand for no value."""

    column_name: str
    size: int
    combiner: str
    dtype: DType

    def __post_init__(self) -> None:
        if self.dtype != dtypes.string and not self.dtype.is_integer:
            raise ValueError(f"Column {self.name} must hold strings or integers: {self.dtype!r}")
        if self.size is None or self.size < 1:
            raise ValueError(f"Column {self.name} needs at least one id, not {self.size}")

    @property
    def length(self) -> int:
        return self.size

    def _transform(self, features: Features) -> Any:
        given = raw(features, self.name)
        if not isinstance(given, ops.SparseTensor):
            given = sparse_without(with_rank(given, 2), "" if given.dtype == dtypes.string else -1)
        found = self._number(given.values)
        each = [ops.SparseTensor(given.indices, ids, given.dense_shape) for ids in found]
        return each[0] if len(each) == 1 else ops.sparse_concat(1, each)

    def _number(self, values: Any) -> list[Any]:
        """One or more ids for each value."""
        raise NotImplementedError


def _text(values: Any) -> Any:
    return values if values.dtype == dtypes.string else ops.as_string(values)


@dataclass(frozen=True)
class SparseHashed(Sparse):
    hash_keys: tuple[tuple[int, ...], ...]

    def _number(self, values: Any) -> list[Any]:
        keyed = [
            ops.string_to_hash_bucket_strong(_text(values), self.size, list(key))
            for key in self.hash_keys
        ]
        return keyed or [ops.string_to_hash_bucket_fast(_text(values), self.size)]


@dataclass(frozen=True)
class SparseIntegerized(Sparse):
    def _number(self, values: Any) -> list[Any]:
        return [values % self.size]


def _positions(keys: list[Any], values: Any, otherwise: Any) -> Any:
    """Where each value is among the keys: a binary search of their hashes, then a check."""
    if len(set(keys)) < len(keys):
        raise ValueError("A vocabulary must not hold the same key twice")
    table, values = _text(ops.constant(keys)), _text(values)
    codes, wanted = (ops.string_to_hash_bucket_fast(x, 2**63 - 1) for x in (table, values))
    order = ops.argsort(codes)
    places = ops.searchsorted([ops.gather(codes, order)], [wanted])[0]
    found = ops.to_int64(ops.gather(order, ops.minimum(places, len(keys) - 1)))
    return ops.where(
        ops.equal(ops.gather(table, found), values), found, ops.zeros_like(found) + otherwise
    )


@dataclass(frozen=True)
class SparseKeys(Sparse):
    keys: tuple[Any, ...]
    default_value: int

    def _number(self, values: Any) -> list[Any]:
        return [_positions(list(self.keys), values, self.default_value)]


@dataclass(frozen=True)
class SparseVocabulary(Sparse):
    vocabulary_file: str
    num_oov_buckets: int
    default_value: int

    @property
    def length(self) -> int:
        return self.size + self.num_oov_buckets

    def _number(self, values: Any) -> list[Any]:
        keys = read_vocabulary(self.vocabulary_file, self.size)
        otherwise: Any = self.default_value
        if self.num_oov_buckets:
            otherwise = (
                ops.string_to_hash_bucket_fast(_text(values), self.num_oov_buckets) + self.size
            )
        return [_positions(keys, values, otherwise)]


@dataclass(frozen=True)
class Crossed(Categorical):
    columns: tuple[Categorical, ...]
    hash_bucket_size: int
    hash_key: int | None
    combiner: str
    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None

    @property
    def name(self) -> str:
        return "_X_".join(column.name for column in self.columns)

    @property
    def parents(self) -> tuple[Column, ...]:
        return self.columns

    @property
    def length(self) -> int:
        return self.hash_bucket_size

    def _factors(self, features: Features) -> list[Any]:
        """A sparse column gives its raw values, so that its own collisions do not carry over."""
        factors = []
        for column in self.columns:
            if isinstance(column, Crossed):
                factors += column._factors(features)
            else:
                is_raw = isinstance(column, Sparse)
                factors.append(
                    with_rank(raw(features, column.name), 2) if is_raw else column.ids(features)[0]
                )
        return factors

    def _transform(self, features: Features) -> Any:
        return embedding_ops.sparse_feature_cross(
            self._factors(features), True, self.length, "cross", self.hash_key
        )


@dataclass(frozen=True)
class _Wrapping(Column):
    sparse_id_column: Any

    @property
    def parents(self) -> tuple[Column, ...]:
        return (self.sparse_id_column,)

    @property
    def length(self) -> int:
        return self.sparse_id_column.length

    def _ids(self, features: Features, rank: int) -> list[Any]:
        return [
            None if x is None else with_rank(x, rank) for x in self.sparse_id_column.ids(features)
        ]


@dataclass(frozen=True)
class Weighted(_Wrapping, Categorical):
    weight_column_name: str
    dtype: DType

    @property
    def name(self) -> str:
        return f"{self.sparse_id_column.name}_weighted_by_{self.weight_column_name}"

    @property
    def combiner(self) -> str:
        return self.sparse_id_column.combiner

    def _transform(self, features: Features) -> Any:
        weights = raw(features, self.weight_column_name)
        if not isinstance(weights, ops.SparseTensor):
            weights = sparse_without(with_rank(weights, 2), 0)
        return self.sparse_id_column.tensor(features), ops.cast(weights, dtypes.float32)

    def ids(self, features: Features) -> tuple[Any, Any]:
        return self.tensor(features)


@dataclass(frozen=True)
class OneHot(_Wrapping):
    @property
    def name(self) -> str:
        return f"{self.sparse_id_column.name}_one_hot"

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        """Each id's count, or the sum of its weights. Ids out of range count for nothing."""
        ids, weights = self._ids(features, rank)
        values = ops.to_int64(ids.values)
        amounts = ops.to_float((values >= 0) & (values < self.length))
        amounts = amounts if weights is None else amounts * weights.values
        places = [ids.indices[:, :-1], ops.clip_by_value(values, 0, self.length - 1)[:, None]]
        shape = ops.concat([ids.dense_shape[:-1], [self.length]], 0)
        counts = ops.scatter_nd(ops.concat(places, 1), amounts, shape)
        counts.set_shape([None] * (rank - 1) + [self.length])
        return counts


@dataclass(frozen=True)
class Embedding(_Wrapping):
    dimension: int
    combiner: str
    initializer: Any = field(repr=False)
    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None
    shared_embedding_name: str | None
    max_norm: Any
    trainable: bool

    @property
    def name(self) -> str:
        shared = "" if self.shared_embedding_name is None else "_shared"
        return f"{self.sparse_id_column.name}{shared}_embedding"

    def _table(self, trainable: bool, **options: Any) -> Any:
        shape, shared = [self.sparse_id_column.id_count, self.dimension], self.shared_embedding_name
        made = (
            ops.get_collection_ref(f"SHARED_EMBEDDING_COLLECTION_{shared.upper()}")
            if shared
            else []
        )
        if not made:
            start = self.initializer or ops.truncated_normal_initializer(stddev=self.length**-0.5)
            made.append(
                model_variable(
                    shared or "weights",
                    shape=shape,
                    initializer=start,
                    trainable=trainable and self.trainable,
                    **options,
                )
            )
            restore(self, made[0])
        if made[0].shape.as_list() != shape:
            raise ValueError(f"The embedding {shared} has shape {made[0].shape}, not {shape}")
        return made[0]

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        ids, weights = self._ids(features, rank)
        table = self._table(**variable_options)
        found = embedding_ops.safe_embedding_lookup_sparse(
            table, ids, weights, self.combiner, max_norm=self.max_norm
        )
        found.set_shape([None] * (rank - 1) + [self.dimension])
        return found


@dataclass(frozen=True)
class ScatteredEmbedding(Column):
    column_name: str
    size: int
    dimension: int
    hash_key: int
    combiner: str
    initializer: Any = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.column_name}_scattered_embedding"

    def _transform(self, features: Features) -> Any:
        return raw(features, self.column_name)

    def dense(self, features: Features, rank: int, **variable_options: Any) -> Any:
        start = self.initializer or ops.truncated_normal_initializer(stddev=0.1)
        weights = model_variable(
            "weights", shape=[self.size], initializer=start, **variable_options
        )
        values = with_rank(self.tensor(features), rank)
        return embedding_ops.scattered_embedding_lookup_sparse(
            weights, values, self.dimension, self.combiner, hash_key=self.hash_key
        )
