"""Input layers and linear models over feature columns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.feature_column import bags
from numbatf.feature_column.base import Categorical, Column, Features, by_name, features_of
from numbatf.graph.scopes import GraphKeys
from numbatf.layers.specs import known_size

__all__ = ["input_layer", "linear_model", "make_parse_example_spec"]


def make_parse_example_spec(feature_columns: Iterable[Column]) -> dict[str, Any]:
    """The `features` for `parse_example` that give what these columns read."""
    found: dict[str, Any] = {}
    for column in feature_columns:
        for key, spec in by_name([column])[0].parse_example_spec.items():
            if found.setdefault(key, spec) != spec:
                raise ValueError(f"Columns read feature {key} both as {found[key]} and as {spec}")
    return found


def dense_outputs(
    features: Features, ordered: Sequence[Column], rank: int, **variable_options: Any
) -> dict[Column, Any]:
    """Each column's floats, made in a variable scope of its own."""
    outputs = {}
    for column in ordered:
        with ops.variable_scope(None, column.scope_name):
            outputs[column] = column.dense(features, rank, **variable_options)
    return outputs


def check_sequences(ordered: Sequence[Column], are_wanted: bool) -> None:
    """Raises ValueError unless all the columns hold sequences, or none does."""
    for column in ordered:
        if column.is_sequence != are_wanted:
            kind = "SequenceFeatures" if column.is_sequence else "DenseFeatures or input_layer"
            holds = "holds" if column.is_sequence else "holds no"
            raise ValueError(f"Column {column.name} {holds} sequences, so it is for {kind}")


def sequence_lengths(features: Features, ordered: Sequence[Column]) -> Any:
    """The length of each example's sequences, on which the columns must agree."""
    first, *others = (column.lengths(features) for column in ordered)
    cause = "The columns' sequences differ in length"
    with ops.control_dependencies([ops.assert_equal(first, x, message=cause) for x in others]):
        return ops.identity(first)


def _options(weight_collections: Sequence[str] | None, trainable: bool) -> dict[str, Any]:
    keys = [*(weight_collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return {"collections": list(dict.fromkeys(keys)), "trainable": trainable}


def _embeddings(features: Features, column: Column) -> list[Any]:
    found = features.get((column, "state"))
    return [] if found is None or isinstance(column, Categorical) else [found]


def input_layer(
    features: Any,
    feature_columns: Any,
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    cols_to_vars: dict[Any, Any] | None = None,
    cols_to_output_tensors: dict[Any, Any] | None = None,
) -> Any:
    """A network's input: the columns' floats side by side, in the order of their names."""
    made, ordered = features_of(features), by_name(feature_columns)
    check_sequences(ordered, False)
    with ops.variable_scope(None, "input_layer"):
        outputs = dense_outputs(made, ordered, 2, **_options(weight_collections, trainable))
        if cols_to_vars is not None:
            cols_to_vars.update({column: _embeddings(made, column) for column in ordered})
        if cols_to_output_tensors is not None:
            cols_to_output_tensors.update(outputs)
        return ops.concat(list(outputs.values()), 1)


def sequence_input_layer(
    features: Any,
    feature_columns: Any,
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
) -> tuple[Any, Any]:
    """As `input_layer`, with an axis for time. It also gives each example's length."""
    made, ordered = features_of(features), by_name(feature_columns)
    check_sequences(ordered, True)
    with ops.variable_scope(None, "sequence_input_layer"):
        outputs = dense_outputs(made, ordered, 3, **_options(weight_collections, trainable))
        return ops.concat(list(outputs.values()), 2), sequence_lengths(made, ordered)


def linear_term(
    features: Features, column: Column, combiner: Any, make: Callable[[int], Any], **options: Any
) -> tuple[Any, Any]:
    """One column's part of a linear model, and its weights, which are `make(rows)`.

    Without a combiner, a column of tf.contrib.layers uses its own.
    """
    if isinstance(column, Categorical):
        weights = make(column.num_buckets)
        combiner = combiner or getattr(column, "combiner", "sum")
        return bags.embedded(weights, *column.ids(features), combiner), weights
    values = column.dense(features, 2, **options)
    weights = make(known_size(values.shape, 1, column.name))
    return ops.matmul(values, weights), weights


def _reserved(name: str) -> str:
    with ops.variable_scope(None, name) as scope:
        return scope.name.rpartition("/")[2]


def linear_model(
    features: Any,
    feature_columns: Any,
    units: int = 1,
    sparse_combiner: str = "sum",
    weight_collections: Sequence[str] | None = None,
    trainable: bool = True,
    cols_to_vars: dict[Any, Any] | None = None,
) -> Any:
    """A weighted sum of the columns, and a bias. All the weights start at zero."""
    made, ordered = features_of(features), by_name(feature_columns)
    check_sequences(ordered, False)
    options, terms = _options(weight_collections, trainable), []
    variables = {} if cols_to_vars is None else cols_to_vars

    def zeros(*rows: int, name: str = "weights") -> Any:
        return ops.get_variable(name, [*rows, units], None, ops.zeros_initializer(), **options)

    # As in TensorFlow, a column's name is numbered among those outside the model's scope.
    names = [_reserved(column.scope_name) for column in ordered]
    with ops.variable_scope(None, "linear_model"):
        for column, name in zip(ordered, names, strict=True):
            with ops.variable_scope(name):
                term, weights = linear_term(made, column, sparse_combiner, zeros, **options)
            terms.append(term)
            variables[column] = [weights, *_embeddings(made, column)]
        variables["bias"] = [zeros(name="bias_weights")]
        total = ops.add_n(terms, name="weighted_sum_no_bias")
        return ops.add(total, variables["bias"][0], name="weighted_sum")
