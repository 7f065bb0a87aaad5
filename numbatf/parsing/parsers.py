"""parse_example and its relatives, which take a dict that says how to parse each feature."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.scopes import name_scope
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.parsing import example_ops
from numbatf.parsing.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    SparseFeature,
    VarLenFeature,
)

__all__ = ["parse_example", "parse_single_example", "parse_single_sequence_example"]

Features = Mapping[str, Any]
_OF_EXAMPLE = VarLenFeature, SparseFeature, FixedLenFeature, FixedLenSequenceFeature


def _index_keys(feature: SparseFeature) -> list[Any]:
    keys = feature.index_key
    return [keys] if isinstance(keys, str | bytes) else list(keys)


class _Request:
    """A dict of features, sorted into what the ops take."""

    def __init__(self, features: Features | None, *allowed: type, as_steps: bool = False) -> None:
        self.features, self._as_steps = dict(sorted((features or {}).items())), as_steps
        self.sparse: dict[str, DType] = {}
        self.dense: dict[str, DType] = {}
        self.shapes: list[TensorShape] = []
        for key, feature in self.features.items():
            if not isinstance(feature, allowed):
                names = ", ".join(kind.__name__ for kind in allowed)
                raise ValueError(f"The feature {key!r} must be one of {names}, not {feature!r}")
            self._add(key, feature)
        if both := self.sparse.keys() & self.dense.keys():
            raise ValueError(f"Dense and sparse keys must not intersect, but both have {both}")

    def _add(self, key: str, feature: Any) -> None:
        if feature.dtype is None:
            raise ValueError(f"Missing type for feature {key}")
        dtype = dtypes.as_dtype(feature.dtype)
        if isinstance(feature, VarLenFeature):
            self._add_sparse(key, dtype)
        elif isinstance(feature, SparseFeature):
            if not (feature.index_key and feature.value_key and feature.size):
                raise ValueError(f"The feature {key} needs an index_key, a value_key and a size")
            for index_key in sorted(_index_keys(feature)):
                self._add_sparse(index_key, dtypes.int64)
            self._add_sparse(feature.value_key, dtype)
        else:
            shape = TensorShape(feature.shape)
            if not shape.is_fully_defined():
                raise ValueError(f"The feature {key} needs a whole shape, not {feature.shape}")
            if isinstance(feature, FixedLenSequenceFeature) and not self._as_steps:
                if not feature.allow_missing:
                    raise ValueError(f"In an Example, {key} needs allow_missing=True")
                shape = TensorShape([None]).concatenate(shape)
            elif self._as_steps and feature.default_value is not None:
                raise ValueError(f"The feature list {key} cannot have a default_value")
            self.dense[key] = dtype
            self.shapes.append(shape)

    def _add_sparse(self, key: str, dtype: DType) -> None:
        if self.sparse.setdefault(key, dtype) is not dtype:
            raise ValueError(f"Conflicting types for the feature {key}")

    @property
    def keys(self) -> list[str]:
        return [*self.sparse, *self.dense]

    @property
    def optional(self) -> list[str]:
        return [key for key in self.dense if self.features[key].allow_missing]

    def defaults(self) -> list[Tensor]:
        """For each dense feature: its default, which may be empty, or else what pads it."""
        found = []
        for (key, dtype), shape in zip(self.dense.items(), self.shapes, strict=True):
            value, pads = self.features[key].default_value, not shape.is_fully_defined()
            if value is None:
                padding = "" if dtype is dtypes.string else 0
                found.append(ops.constant(padding if pads else [], dtype))
            else:
                tensor = ops.convert_to_tensor(value, dtype, "default")
                found.append(ops.reshape(tensor, [] if pads else shape.as_list()))
        return found

    def attrs(self, op: Any, prefix: str = "") -> dict[str, Any]:
        """Those of the attributes that describe such a group of outputs that `op` has."""
        every = {
            f"N{prefix}sparse": len(self.sparse),
            f"N{prefix}dense": len(self.dense),
            "num_sparse": len(self.sparse),
            f"{prefix}sparse_keys": list(self.sparse),
            f"{prefix}dense_keys": list(self.dense),
            f"{prefix}sparse_types": list(self.sparse.values()),
            f"{prefix}dense_types": list(self.dense.values()),
            f"T{prefix}dense": list(self.dense.values()),
            f"{prefix}dense_shapes": self.shapes,
        }
        return {key: value for key, value in every.items() if key in op.attrs}

    def results(self, outputs: Iterator[Tensor]) -> dict[str, Any]:
        """The tensor for each feature, from the next group of an op's outputs."""
        parts = [list(itertools.islice(outputs, len(self.sparse))) for _ in range(3)]
        tensors = [*map(ops.SparseTensor, *parts), *itertools.islice(outputs, len(self.dense))]
        raw = dict(zip(self.keys, tensors, strict=True))
        found = {key: tensor for key, tensor in raw.items() if key in self.features}
        for key, feature in self.features.items():
            if isinstance(feature, SparseFeature):
                ids: Any = [raw[index_key] for index_key in _index_keys(feature)]
                found[key] = ops.sparse_merge(
                    ids[0] if isinstance(feature.index_key, str | bytes) else ids,
                    raw[feature.value_key],
                    feature.size,
                    already_sorted=feature.already_sorted,
                )
        return found


def _of_example(features: Features) -> _Request:
    if not features:
        raise ValueError(f"Missing features: got {features!r}")
    return _Request(features, *_OF_EXAMPLE)


def _of_sequence(context: Features | None, lists: Features | None) -> tuple[_Request, _Request]:
    if not context and not lists:
        raise ValueError("Missing features: give context_features or sequence_features")
    steps = _Request(lists, VarLenFeature, FixedLenSequenceFeature, as_steps=True)
    return _Request(context, VarLenFeature, FixedLenFeature), steps


def _strings(value: Any, absent: Any = []) -> Tensor:
    return ops.convert_to_tensor(absent if value is None else value, dtypes.string, "names")


def parse_example(
    serialized: Any, features: Features, name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor or a SparseTensor for each of `features`, from a vector of serialized Examples.

    `example_names` serves only error messages.
    """
    request, op = _of_example(features), example_ops.PARSE
    with name_scope(name, "ParseExample", [serialized, example_names]):
        rest = [_strings(example_names), *request.keys, *request.defaults()]
        outputs = op(serialized, rest, name=name, **request.attrs(op))
    return request.results(iter(outputs))


def parse_single_example(
    serialized: Any, features: Features, name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """As `parse_example`, for one Example and with no batch axis."""
    request, op = _of_example(features), example_ops.PARSE_SINGLE
    with name_scope(name, "ParseSingleExample", [serialized]):
        outputs = op(serialized, request.defaults(), name=name, **request.attrs(op))
    return request.results(iter(outputs))


def parse_single_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context of a SequenceExample, and its feature lists, which have the steps first."""
    context, lists = _of_sequence(context_features, sequence_features)
    op = example_ops.PARSE_SINGLE_SEQUENCE
    attrs = {**context.attrs(op, "context_"), **lists.attrs(op, "feature_list_")}
    with name_scope(name, "ParseSingleSequenceExample", [serialized]):
        rest = [_strings(lists.optional), *context.keys, *lists.keys, *context.defaults()]
        outputs = iter(op(serialized, [*rest, _strings(example_name, "")], name=name, **attrs))
    return context.results(outputs), lists.results(outputs)


def parse_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """For a vector of SequenceExamples: the context, the padded feature lists and their lengths."""
    context, lists = _of_sequence(context_features, sequence_features)
    op = example_ops.PARSE_SEQUENCE
    attrs = {**context.attrs(op, "context_"), **lists.attrs(op, "feature_list_")}
    attrs["feature_list_dense_missing_assumed_empty"] = lists.optional
    with name_scope(name, "ParseSequenceExample", [serialized]):
        rest = [_strings(example_names), *context.defaults()]
        outputs = iter(op(serialized, rest, name=name, **attrs))
    features, steps = context.results(outputs), lists.results(outputs)
    return features, steps, dict(zip(lists.dense, outputs, strict=True))
