"""tf.feature_column, and the Keras layers that take its columns."""

import json

import numpy as np

from tests.oracle.folders import in_folder
from tests.oracle.harness import eager, fails, program, raised

PLACES = [[0, 0], [0, 1], [2, 0], [2, 1]]


def _features(tf):
    return {
        "age": tf.constant([18.0, 30.0, 71.5]),
        "place": tf.constant([[0, 5], [3, -1], [9, 2]]),
        "town": tf.constant([["Łódź", "a"], ["", ""], ["a", ""]]),
        "share": tf.constant([[0.5, 2.0], [0.0, 0.0], [-3.0, 0.0]]),
        "kind": tf.constant([2, -1, 0]),
        "word": tf.SparseTensor(PLACES, ["b", "zebra", "a", "c"], [3, 2]),
        "score": tf.SparseTensor(PLACES, [0.5, 2.0, 1.0, 3.0], [3, 2]),
        "code": tf.SparseTensor(PLACES, tf.constant([7, 12, 3, 3], tf.int64), [3, 2]),
    }


def _categorical(tf):
    made = tf.feature_column
    age = made.bucketized_column(made.numeric_column("age", normalizer_fn=lambda x: x / 10), [3, 5])
    place = made.bucketized_column(made.numeric_column("place", 2, dtype=tf.int32), [0, 4])
    word = made.categorical_column_with_vocabulary_list("word", "abc", num_oov_buckets=2)
    town = made.categorical_column_with_hash_bucket("town", 5)
    kind = made.categorical_column_with_identity("kind", 3)
    return [
        age,
        place,
        word,
        town,
        kind,
        made.categorical_column_with_hash_bucket("code", 4, tf.int64),
        made.weighted_categorical_column(word, "score"),
        made.weighted_categorical_column(town, "share"),
        made.crossed_column(["town", place, kind], 11),
        made.crossed_column([made.crossed_column([age, "town"], 3), word], 7, hash_key=5),
    ]


def _ramp(shape):
    return np.sin(np.arange(np.prod(shape), dtype="float32") + 1).reshape(shape)


def _observe(tf, outputs):
    variables = tf.global_variables()
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        for variable in variables:
            variable.load(_ramp(variable.shape.as_list()), session)
        return sorted(variable.name for variable in variables), session.run(outputs)


@program
def input_layer(tf):
    made, ids = tf.feature_column, _categorical(tf)
    columns = [made.numeric_column("place", 2), *ids[:2], *map(made.indicator_column, ids[2:])]
    for column, combiner in zip(ids, ["mean", "sum", "sqrtn"] * 4):
        columns.append(made.embedding_column(column, 2, combiner, max_norm=1.0))
    found = made.input_layer(_features(tf), columns)
    return found.shape.as_list()[1], _observe(tf, found)


@program
def linear_model(tf):
    made, variables = tf.feature_column, {}
    columns = [made.numeric_column("age"), *_categorical(tf)]
    sums = made.linear_model(_features(tf), columns, 2, cols_to_vars=variables)
    means = made.linear_model(_features(tf), columns[4:5] + columns[8:9], sparse_combiner="mean")
    return len(variables), _observe(tf, [sums, means])


@program
@in_folder
def shared_embeddings_and_files(tf):
    with open("words", "w") as file:
        file.write("c\na\nb\n")
    made = tf.feature_column
    both = [made.categorical_column_with_vocabulary_file(key, "words") for key in ("word", "town")]
    return _observe(tf, made.input_layer(_features(tf), made.shared_embedding_columns(both, 2)))


@program
def parsing_specs(tf):
    made = tf.feature_column
    columns = [made.numeric_column("x", (1, 2), 3), *_categorical(tf)]
    specs = made.make_parse_example_spec(columns)
    return {key: [repr(field) for field in spec] for key, spec in specs.items()}


@program
def ids_out_of_range(tf):
    made = tf.feature_column

    def run(default):
        column = made.categorical_column_with_identity("kind", 2, default)
        return _observe(tf, made.input_layer(_features(tf), [made.indicator_column(column)]))

    return run(1), raised(lambda: run(None))


def _refused(name, make):
    fails(name, lambda tf: tf.feature_column.input_layer(_features(tf), make(tf.feature_column)))


_refused("no_columns", lambda made: [])
_refused("a_missing_feature", lambda made: [made.numeric_column("height")])
_refused("a_name_twice", lambda made: [made.numeric_column("age")] * 2)
_refused("a_sparse_number", lambda made: [made.numeric_column("score")])
_refused("bare_ids", lambda made: [made.categorical_column_with_identity("kind", 3)])
_refused("a_wrong_default", lambda made: made.numeric_column("age", default_value="a"))
_refused("disorder", lambda made: made.bucketized_column(made.numeric_column("age"), [2, 1]))
_refused("a_word_twice", lambda made: made.categorical_column_with_vocabulary_list("a", "bb"))
_refused(
    "a_wrong_dtype",
    lambda made: made.indicator_column(made.categorical_column_with_hash_bucket("kind", 3)),
)


def _with_weights(layer, features):
    layer(features)
    layer.set_weights([_ramp(weight.shape) for weight in layer.weights])
    return layer(features)


@eager
def dense_features(tf):
    made, ids = tf.feature_column, _categorical(tf)
    columns = [ids[1], made.embedding_column(ids[6], 2), made.indicator_column(ids[8])]
    layer = tf.keras.layers.DenseFeatures(columns, name="inputs")
    config = json.loads(json.dumps(layer.get_config()))
    twin = tf.keras.layers.DenseFeatures.from_config(config)
    found = [_with_weights(each, _features(tf)) for each in (layer, twin)]
    return found, [weight.name for weight in layer.weights], config["feature_columns"][:2]


@eager
def sequence_features(tf):
    made = tf.feature_column
    word = made.sequence_categorical_column_with_vocabulary_list("word", ["a", "b"])
    code = made.sequence_categorical_column_with_identity("code", 13)
    columns = [made.embedding_column(word, 2), made.indicator_column(code)]
    columns.append(made.sequence_numeric_column("score", default_value=-1.0))
    return _with_weights(tf.keras.experimental.SequenceFeatures(columns), _features(tf))


@eager(tolerance=10)
def fitting(tf):
    made = tf.feature_column
    town = made.categorical_column_with_vocabulary_list("town", ["a", "b"], num_oov_buckets=1)
    columns = [made.numeric_column("age"), made.embedding_column(town, 2, initializer=tf.ones)]
    columns.append(made.indicator_column(made.crossed_column([town, "kind"], 4)))
    x = {"age": np.arange(4.0), "town": np.array(list("abca")), "kind": np.array([1, 2, 3, 1])}
    last = tf.keras.layers.Dense(1, kernel_initializer="ones")
    model = tf.keras.Sequential([tf.keras.layers.DenseFeatures(columns), last])
    model.compile("sgd", "mse")
    history = model.fit(x, np.ones(4), batch_size=2, epochs=2, shuffle=False, verbose=0).history
    dataset = tf.data.Dataset.from_tensor_slices(x).batch(4)
    return np.float32(history["loss"]), model.predict(dataset, verbose=0)
