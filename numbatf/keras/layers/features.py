"""The layers that turn a dict of features into one tensor, by feature columns."""

import dataclasses
import functools
from typing import Any, Self

from numbatf import ops
from numbatf.feature_column import columns, models
from numbatf.feature_column.base import Column, Features, by_name, features_of, with_ancestors
from numbatf.graph import dtypes
from numbatf.keras import initializers, serialization
from numbatf.keras.engine import state
from numbatf.keras.engine.layer import Layer
from numbatf.tracking import untracked

__all__ = ["DenseFeatures", "SequenceFeatures"]

_FUNCTIONS = serialization.Family("normalizer_fn")


def _described(value: Any) -> Any:
    """A column, or one of its fields, as plain data."""
    if isinstance(value, Column):
        config = {key: _described(item) for key, item in vars(value).items() if key[0] != "_"}
        return {"class_name": type(value).__name__, "config": config}
    if isinstance(value, tuple):
        return tuple(map(_described, value))
    if isinstance(value, dtypes.DType):
        return value.name
    return _FUNCTIONS.serialize(value, True) if callable(value) else serialization.plain(value)


def _column(described: Any, shared: dict[str, list[Any]]) -> Any:
    """The inverse of `_described`. `shared` has a holder for each shared embedding."""
    described = serialization.untagged(described)
    if isinstance(described, list | tuple):
        return tuple(_column(item, shared) for item in described)
    if not isinstance(described, dict):
        return described
    kind: Any = getattr(columns, described["class_name"], None)
    if not (dataclasses.is_dataclass(kind) and issubclass(kind, Column)):  # type: ignore[arg-type]
        raise ValueError(f"Unknown feature column: {described['class_name']!r}")
    readers = {
        "dtype": dtypes.as_dtype,
        "initializer": initializers.get,
        "normalizer_fn": _FUNCTIONS.deserialize,
    }
    given = {
        key: readers[key](item) if key in readers else _column(item, shared)
        for key, item in described["config"].items()
        if key != "use_safe_embedding_lookup"
    }
    if name := given.get("shared_embedding_collection_name"):
        given["_held"] = shared.setdefault(name, [])
    return kind(**given)  # type: ignore[operator]


class _Features(Layer):
    _rank: int
    _config_omits = ("feature_columns",)

    def __init__(
        self, feature_columns: Any, trainable: bool = True, name: str | None = None, **kwargs: Any
    ) -> None:
        if kwargs.pop("partitioner", None) is not None:
            raise ValueError("The weights of a Keras layer cannot be partitioned")
        super().__init__(trainable, name, **{"autocast": False, **kwargs})
        with untracked(self):
            self._feature_columns = by_name(feature_columns)
            self._column_states: Features = {}
        for column in self._feature_columns:
            if type(column).dense is Column.dense:
                column.dense({}, self._rank)

    def build(self, input_shape: Any = None) -> None:
        tables = []
        for column in dict.fromkeys(with_ancestors(self._feature_columns)):
            made = column.state(functools.partial(self._column_weight, column))
            if made is not None:
                self._column_states[column, "state"] = made
            if hasattr(made, "lookup"):
                tables.append(made)
                state.track_variable(made.initializer)
            elif made is not None and not any(made is weight for weight in self.weights):
                self._keep_weight(made)  # another layer has made this shared embedding
        self._tables, self.built = tables, True

    def _column_weight(self, column: Column, name: str, **options: Any) -> Any:
        return self.add_weight(f"{column.scope_name}/{name}", **options)

    def _joined(self, features: Any, outputs: dict[Any, Any] | None) -> tuple[Any, Features]:
        models.check_sequences(self._feature_columns, self._rank == 3)
        made = features_of(features) | self._column_states
        found = {column: column.dense(made, self._rank) for column in self._feature_columns}
        if outputs is not None:
            outputs.update(found)
        return ops.concat(list(found.values()), -1), made

    def get_config(self) -> dict[str, Any]:
        described = list(map(_described, self._feature_columns))
        return super().get_config() | {"feature_columns": described}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        with serialization.CustomObjectScope(custom_objects):
            return cls(**config | {"feature_columns": _column(config["feature_columns"], {})})


class DenseFeatures(_Features):
    """The columns' floats side by side, in the order of their names."""

    _rank = 2

    def call(self, features: Any, cols_to_output_tensors: Any = None, training: Any = None) -> Any:
        return self._joined(features, cols_to_output_tensors)[0]


class SequenceFeatures(_Features):
    """As DenseFeatures, with an axis for time. It also gives each example's length."""

    _rank = 3

    def call(self, features: Any, training: Any = None) -> Any:
        joined, made = self._joined(features, None)
        return joined, models.sequence_lengths(made, self._feature_columns)
