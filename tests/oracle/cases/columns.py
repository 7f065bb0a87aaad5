"""The feature columns and targets of tf.contrib.layers."""

import os
import tempfile

import numpy as np

from tests.oracle.harness import fails, flatten, program
from tests.oracle.watching import collections, draw, start


def _features(tf):
    places = [[0, 0], [0, 1], [2, 0], [2, 1]]
    return {
        "age": tf.constant([[18.0], [30.0], [71.5]]),
        "place": tf.constant([[0, 5], [3, -1], [9, 2]]),
        "word": tf.SparseTensor(places, ["b", "zebra", "a", "c"], [3, 2]),
        "score": tf.SparseTensor(places, [0.5, 2.0, 1.0, 3.0], [3, 2]),
        "town": tf.constant([["Łódź"], [""], ["a"]]),
        "code": tf.SparseTensor(places, tf.constant([7, 12, 3, 3], tf.int64), [3, 2]),
    }


def _columns(made, tf):
    age = made.real_valued_column("age", normalizer=lambda x: x / 10)
    word = made.sparse_column_with_keys("word", ["a", "b", "c"])
    return {
        "age": age,
        "buckets": made.bucketized_column(age, [2, 3, 3, 5]),
        "places": made.bucketized_column(
            made.real_valued_column("place", 2, dtype=tf.int32), [0, 4]
        ),
        "word": word,
        "scored": made.weighted_sparse_column(word, "score"),
        "town": made.sparse_column_with_hash_bucket("town", 3, "sqrtn"),
        "code": made.sparse_column_with_integerized_feature("code", 5),
    }


def _observe(tf, outputs):
    with tf.Session() as session:
        if tf.get_collection("table_initializer"):
            session.run(tf.tables_initializer())
        start(tf, session)
        return collections(tf), session.run(flatten(outputs))


@program
def network_inputs(tf):
    made = tf.contrib.layers
    column, each = _columns(made, tf), {}
    listed = [
        made.one_hot_column(column["word"]),
        column["buckets"],
        made.embedding_column(column["scored"], 2, max_norm=0.5),
        column["age"],
        column["places"],
    ]
    listed += [
        made.embedding_column(
            made.crossed_column([column["word"], column["buckets"]], 7), 2, "sum"
        ),
        made.one_hot_column(column["code"]),
    ]
    listed += [
        *made.shared_embedding_columns([column["word"], column["town"]], 2),
        made.scattered_embedding_column("word", 11, 3, made.SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY),
    ]
    listed.append(
        made.one_hot_column(
            made.weighted_sparse_column(made.sparse_column_with_hash_bucket("word", 9), "score")
        )
    )
    inputs = made.input_from_feature_columns(_features(tf), listed, ["kept"], cols_to_outs=each)
    return _observe(tf, inputs), inputs.shape.as_list()[1], [item.name for item in each]


@program
def linear_models(tf):
    made, features = tf.contrib.layers, _features(tf)
    column = _columns(made, tf)
    cross = made.crossed_column([column["word"], column["code"]], 11)
    nested = made.crossed_column([cross, column["places"]], 13, hash_key=5)
    logits, variables, bias = made.weighted_sum_from_feature_columns(
        features, [*column.values(), cross, nested], 2
    )
    joint, table, _ = made.joint_weighted_sum_from_feature_columns(
        features, [cross, column["code"]], 2
    )
    return _observe(tf, [logits, joint]), variables[cross][0].name, bias.name, table[0].name


@program
def transformed_features(tf):
    made = tf.contrib.layers
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "words")
        with open(path, "w") as file:
            file.write("c\nb\nunused\n")
        listed = [
            *_columns(made, tf).values(),
            made.sparse_column_with_vocabulary_file("word", path, 3, 2),
        ]
        listed.append(
            made.sparse_column_with_hash_bucket(
                "code", 50, dtype=tf.int64, hash_keys=[[1, 2], [3, 4]]
            )
        )
        listed.append(made.sparse_column_with_keys("code", [3, 12], 1, dtype=tf.int64))
        found = made.transform_features(_features(tf), listed)
        return _observe(tf, [found[column] for column in listed])


@program
def sequence_inputs(tf):
    made = tf.contrib.layers
    word = made.sparse_column_with_hash_bucket("word", 4)
    features = dict(_features(tf), level=tf.constant(draw("level", 3, 2)))
    listed = [
        made.one_hot_column(word),
        made.embedding_column(word, 2),
        made.real_valued_column("level"),
    ]
    return _observe(tf, made.sequence_input_from_feature_columns(features, listed))


@program
def placeholders_and_inference(tf):
    made = tf.contrib.layers
    fed = made.make_place_holder_tensors_for_base_features(_columns(made, tf))
    inferred = made.infer_real_valued_columns({"x": tf.zeros([2, 3, 4], tf.int32)})
    described = {
        name: [x.dtype.name, isinstance(x, tf.Tensor) and x.shape.as_list()]
        for name, x in fed.items()
    }
    return (
        described,
        [[c.name, c.dimension, c.dtype.name] for c in inferred],
        made.real_valued_column("x", 2, 3).default_value,
    )


@program
def crosses_and_scattered_embeddings(tf):
    slim, features = tf.contrib.slim, _features(tf)
    pair, weights = [features["town"], features["code"]], tf.constant(draw("w", 9))
    return _observe(
        tf,
        [
            slim.sparse_feature_cross([features["town"], features["word"]]),
            slim.sparse_feature_cross(pair, True),
            slim.sparse_feature_cross(pair, True, 100, hash_key=7),
            slim.scattered_embedding_lookup(weights, features["town"], 2),
            slim.scattered_embedding_lookup_sparse(
                [weights[:5], weights[5:]], features["code"], 2, "sqrtn"
            ),
        ],
    )


@program
def targets(tf):
    slim, found = tf.contrib.slim, []
    features, labels = {"w": tf.constant([1.0, 2.0, 0.5, 0.0])}, tf.constant([[1], [0], [1], [0]])
    with tf.Session() as session:
        for target in (
            slim.regression_target(),
            slim.multi_class_target(2, None, "w"),
            slim.multi_class_target(3),
            slim.binary_svm_target(None, "w"),
        ):
            logits = tf.constant(draw("logits", 4, target.num_label_columns))
            values = [
                target.loss(logits, labels, features),
                target.training_loss(logits, labels, features),
                target.logits_to_predictions(logits),
            ]
            scores = target.get_eval_ops(features, logits, labels)
            session.run(tf.local_variables_initializer())
            session.run([update for _, update in scores.values()])
            found += [
                session.run(values),
                {name: np.float32(session.run(value)) for name, (value, _) in scores.items()},
                target.problem_type,
            ]
    return found


for _name, _bad in {
    "sparse_in_network": lambda tf, made, c: made.input_from_feature_columns(
        _features(tf), [c["code"]]
    ),
    "embedding_in_linear": lambda tf, made, c: made.weighted_sum_from_feature_columns(
        _features(tf), [made.embedding_column(c["code"], 2)], 1
    ),
    "missing_feature": lambda tf, made, c: made.input_from_feature_columns({}, [c["age"]]),
    "twice": lambda tf, made, c: made.check_feature_columns([c["code"], c["code"]]),
    "unsorted": lambda tf, made, c: made.bucketized_column(c["age"], [2, 1]),
    "cross_of_numbers": lambda tf, made, c: made.crossed_column([c["age"], c["code"]], 5),
    "unshareable": lambda tf, made, c: made.shared_embedding_columns([c["word"], c["code"]], 2),
    "float_default": lambda tf, made, c: made.real_valued_column("x", 1, 0.5, tf.int32),
    "buckets_in_sequence": lambda tf, made, c: made.sequence_input_from_feature_columns(
        _features(tf), [c["buckets"]]
    ),
}.items():
    fails(
        "bad_" + _name,
        lambda tf, bad=_bad: bad(tf, tf.contrib.layers, _columns(tf.contrib.layers, tf)),
    )
