"""Parsing Examples into the features that some columns read."""

from collections.abc import Iterable, Mapping
from typing import Any

from numbatf import ops, parsing
from numbatf.contrib.layers.columns import Column
from numbatf.contrib.layers.feature_column_ops import check_feature_columns, transform_features

__all__ = [
    "create_feature_spec_for_parsing",
    "parse_feature_columns_from_examples",
    "parse_feature_columns_from_sequence_examples",
]


def create_feature_spec_for_parsing(feature_columns: Any) -> dict[str, Any]:
    """The `features` for `parse_example` that give the raw features of these columns."""
    given = feature_columns.values() if isinstance(feature_columns, Mapping) else feature_columns
    return {key: spec for column in given for key, spec in column.parse_example_spec.items()}


def parse_feature_columns_from_examples(
    serialized: Any,
    feature_columns: Iterable[Column],
    name: str | None = None,
    example_names: Any = None,
) -> dict[Any, Any]:
    """Each column's transformed feature, from a vector of Examples."""
    check_feature_columns(feature_columns)
    spec = create_feature_spec_for_parsing(feature_columns)
    features: Any = parsing.parse_example(serialized, spec, name, example_names)
    return {**features, **transform_features(features, feature_columns)}


def parse_feature_columns_from_sequence_examples(
    serialized: Any,
    context_feature_columns: Iterable[Column] | None,
    sequence_feature_columns: Iterable[Column] | None,
    name: str | None = None,
    example_name: Any = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The raw features of the columns, from one SequenceExample: its context, and its lists."""
    lists = {
        key: parsing.FixedLenSequenceFeature(feature.shape, feature.dtype)
        if isinstance(feature, parsing.FixedLenFeature)
        else feature
        for key, feature in create_feature_spec_for_parsing(sequence_feature_columns or ()).items()
    }
    context = create_feature_spec_for_parsing(context_feature_columns or ())
    one = ops.reshape(serialized, [])
    return parsing.parse_single_sequence_example(one, context, lists, example_name, name)
