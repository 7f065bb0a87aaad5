"""Input layers and linear models over feature columns."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from numbatf import nn, ops
from numbatf.contrib.framework.variables import model_variable
from numbatf.contrib.layers import columns
from numbatf.contrib.layers.columns import Categorical, Column, RealValued
from numbatf.contrib.layers.embedding_ops import safe_embedding_lookup_sparse
from numbatf.contrib.layers.feature_column import real_valued_column
from numbatf.feature_column.base import Features, restore, with_ancestors
from numbatf.feature_column.models import dense_outputs, linear_term
from numbatf.layers.component import parts_of
from numbatf.layers.core import ZEROS

__all__ = [
    "check_feature_columns",
    "infer_real_valued_columns",
    "input_from_feature_columns",
    "joint_weighted_sum_from_feature_columns",
    "sequence_input_from_feature_columns",
    "transform_features",
    "weighted_sum_from_feature_columns",
]


def check_feature_columns(feature_columns: Iterable[Column]) -> None:
    """Raises ValueError if a column is there twice."""
    _ordered(feature_columns)


def _ordered(feature_columns: Iterable[Column]) -> list[Column]:
    if isinstance(feature_columns, dict):
        raise ValueError("feature_columns must be a list or a set of columns, not a dict")
    by_key: dict[str, Column] = {}
    for column in feature_columns:
        if column.key in by_key:
            raise ValueError(f"Column {column.name} is among the feature columns twice")
        by_key[column.key] = column
    return [by_key[key] for key in sorted(by_key)]


def transform_features(features: Features, feature_columns: Iterable[Column]) -> Features:
    """Each column's tensor: ids, buckets or normalized numbers."""
    made = dict(features)
    return {column: column.tensor(made) for column in _ordered(feature_columns)}


def infer_real_valued_columns(features: Any) -> list[RealValued]:
    """A `real_valued_column` for each tensor of a dict, or one named "" for a lone tensor."""
    found = []
    for name, tensor in (features if isinstance(features, dict) else {"": features}).items():
        if isinstance(tensor, ops.SparseTensor):
            raise ValueError(f"Feature {name!r} is sparse, so its column cannot be inferred")
        found.append(
            real_valued_column(name, math.prod(tensor.shape.as_list()[1:]), dtype=tensor.dtype)
        )
    return found


def input_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Column],
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: Features | None = None,
) -> Any:
    """A network's input: the columns' floats side by side. `cols_to_outs` is filled with each's."""
    if not isinstance(cols_to_outs, dict | None):
        raise ValueError(f"cols_to_outs must be a dict, not {cols_to_outs!r}")
    with ops.variable_scope(scope, "input_from_feature_columns", columns_to_tensors.values()):
        outputs = dense_outputs(
            dict(columns_to_tensors),
            _ordered(feature_columns),
            2,
            trainable=trainable,
            collections=weight_collections,
        )
        if cols_to_outs is not None:
            cols_to_outs.update(outputs)
        return ops.concat(list(outputs.values()), 1)


def sequence_input_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Column],
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """As `input_from_feature_columns`, for features with an axis for time after the batch's."""
    ordered = _ordered(feature_columns)
    for column in with_ancestors(ordered):
        if isinstance(column, columns.Bucketized | columns.Crossed | columns.ScatteredEmbedding):
            raise ValueError(f"Column {column.name} is of a kind that cannot hold sequences")
    with ops.variable_scope(
        scope, "sequence_input_from_feature_columns", columns_to_tensors.values()
    ):
        outputs = dense_outputs(
            dict(columns_to_tensors),
            ordered,
            3,
            trainable=trainable,
            collections=weight_collections,
        )
        return ops.concat(list(outputs.values()), 2)


def _zeros(name: str, shape: list[int], collections: Sequence[str] | None, trainable: bool) -> Any:
    return model_variable(
        name, shape=shape, initializer=ZEROS, trainable=trainable, collections=collections
    )


def weighted_sum_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Column],
    num_outputs: int,
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, dict[Column, list[Any]], Any]:
    """A linear model: its logits, each column's variables, and its bias."""
    made, options = dict(columns_to_tensors), (weight_collections, trainable)
    terms = []
    variables: dict[Column, list[Any]] = {}

    def zeros(name: str, rows: int) -> Any:
        return _zeros(name, [rows, num_outputs], *options)

    with ops.variable_scope(scope, "weighted_sum_from_feature_columns", made.values()):
        for column in _ordered(feature_columns):
            if not isinstance(column, Categorical | RealValued):
                raise ValueError(
                    f"Column {column.name} is for networks. A linear model takes the sparse "
                    "column itself"
                )
            with ops.variable_scope(None, column.name):
                name = "weight" if isinstance(column, RealValued) else "weights"
                term, weights = linear_term(made, column, None, partial(zeros, name))
            restore(column, weights)
            terms.append(ops.reshape(term, [-1, num_outputs]))
            variables[column] = parts_of(weights)
        bias = _zeros("bias_weight", [num_outputs], *options)
        return nn.bias_add(ops.add_n(terms), bias), variables, bias


def joint_weighted_sum_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Column],
    num_outputs: int,
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Any, list[Any], Any]:
    """A linear model with one table for all its columns: its logits, that table, and its bias."""
    made, options = dict(columns_to_tensors), (weight_collections, trainable)
    size, shifted = 0, []
    with ops.variable_scope(scope, "joint_weighted_sum_from_feature_columns", made.values()):
        for column in _ordered(feature_columns):
            if not isinstance(column, Categorical):
                raise NotImplementedError(f"A joint sum takes columns of ids, unlike {column.name}")
            ids, id_weights = column.ids(made)
            if id_weights is not None or column.combiner != "sum":
                raise ValueError(f"A joint sum takes plain sums of ids, unlike {column.name}'s")
            # An id of -1 means none, and must not turn into the last of the column before.
            values = ops.to_int64(ids.values)
            values = ops.where(values < 0, values, values + size)
            shifted.append(ops.SparseTensor(ids.indices, values, ids.dense_shape))
            size += column.num_buckets
        with ops.variable_scope(None, "linear_weights"):
            weights = _zeros("weights", [size, num_outputs], *options)
            total = safe_embedding_lookup_sparse(
                weights, ops.sparse_concat(1, shifted), None, "sum"
            )
        bias = _zeros("bias_weight", [num_outputs], *options)
        return nn.bias_add(total, bias), parts_of(weights), bias
