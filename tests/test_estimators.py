"""Feature columns and estimators, where TensorFlow's recordings cannot say what is right."""

import shutil

import numpy as np
import pytest

import numbatf as tf
import numbatf.compat.v2 as tf2
from numbatf.feature_column import bags
from numbatf.standin.cells import _concat
from numbatf.standin.metrics import _streaming_confusion_matrix

X = {"x": np.float32([[1, 2], [0, -1], [3, 1], [-2, 0]]), "town": np.array(["a", "b", "Łódź", ""])}
Y = np.array([0, 1, 0, 1])


def source(x=X, y=Y):
    return tf.estimator.inputs.numpy_input_fn(x, y, 4, shuffle=False)


def columns():
    made = tf.feature_column
    town = made.categorical_column_with_vocabulary_list("town", ["a", "Łódź"])
    return [made.numeric_column("x", 2), made.embedding_column(town, 2)]


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
def test_dense_bags_give_what_sparse_ones_do(combiner):
    random = np.random.default_rng(0)
    ids = random.choice([bags.ABSENT, bags.ABSENT, -1, 0, 1, 2], (40, 3))
    weights = tf.constant(np.float32(random.normal(size=ids.shape) * (ids != bags.ABSENT)))
    table, ids = tf.constant(np.float32(random.normal(size=(3, 2)))), tf.constant(ids)
    found = []
    for pair in (ids, weights), (bags.as_sparse(ids), bags.as_sparse(weights, 0)):
        rows = bags.embedded(table, *pair, combiner)
        crossed = bags.crossed([(pair[0], True), (pair[0], True)], 5, None)
        slope = tf.convert_to_tensor(tf.gradients(rows, table)[0])
        found.append([rows, slope, bags.counted(*pair, 3, 2), bags.counted(crossed, None, 5, 2)])
    for dense, sparse in zip(*tf.Session().run(found), strict=True):
        np.testing.assert_allclose(dense, sparse, rtol=1e-5, atol=1e-5)


def test_a_vocabulary_from_windows_counts_as_a_clean_one(tmp_path):
    path = tmp_path / "towns"
    path.write_bytes("\ufeffŁódź\r\na\r\n\r\n".encode())
    made = tf.feature_column
    column = made.indicator_column(made.categorical_column_with_vocabulary_file("town", path))
    marks = made.input_layer({"town": X["town"]}, [column])
    with tf.train.MonitoredSession() as session:
        assert session.run(marks).tolist() == [[0, 1], [0, 0], [1, 0], [0, 0]]


@pytest.mark.parametrize("name", ["model.keras", "saved"])
def test_a_model_with_columns_is_saved_whole(v2, tmp_path, name):
    inputs = {"x": tf2.keras.Input([2], name="x")}
    inputs["town"] = tf2.keras.Input([], name="town", dtype="string")
    model = tf2.keras.Model(inputs, tf2.keras.layers.DenseFeatures(columns())(inputs))
    model.save(str(tmp_path / name))
    given = {key: tf2.constant(value) for key, value in X.items()}
    loaded = tf2.keras.models.load_model(str(tmp_path / name))
    np.testing.assert_array_equal(loaded(given), model(given))


def test_keras_starts_its_tables_in_a_graph():
    model = tf.keras.Sequential([tf.keras.layers.DenseFeatures(columns())])
    rows = model.predict(X)
    tf.keras.backend.get_session().run(tf.tables_initializer())
    np.testing.assert_array_equal(rows[[0, 2], :2], model.get_weights()[0])


def test_an_estimator_of_an_eager_model_reports_its_accuracy(v2, tmp_path):
    last = tf2.keras.layers.Dense(1, "sigmoid", kernel_initializer="zeros")
    model = tf2.keras.Sequential([tf2.keras.layers.DenseFeatures(columns()), last])
    model.compile("sgd", "binary_crossentropy", ["accuracy"])
    made = tf2.keras.estimator.model_to_estimator(model, model_dir=tmp_path)
    assert made.evaluate(source())["accuracy"] == 0.5


def test_layers_share_an_embedding(v2):
    made = tf2.feature_column
    both = made.shared_embeddings([made.categorical_column_with_identity(k, 3) for k in "ab"], 2)
    first, second = (tf2.keras.layers.DenseFeatures([column]) for column in both)
    np.testing.assert_array_equal(first({"a": np.array([2])}), second({"b": np.array([2])}))
    assert first.trainable_weights[0] is second.trainable_weights[0]


def test_an_estimator_under_version_2_takes_keras_parts(v2, tmp_path):
    def accuracy(labels, predictions):
        metric = tf2.keras.metrics.BinaryAccuracy()
        metric.update_state(labels[:, None], predictions["logistic"])
        return {"own": metric}

    def data():
        return tf2.data.Dataset.from_tensors((X, Y)).repeat(30)

    optimizer = tf2.keras.optimizers.legacy.Adam(0.1)
    model = tf2.estimator.DNNClassifier([], columns(), tmp_path, optimizer=optimizer)
    model.train(data, steps=10).train(data, max_steps=40)
    scores = tf2.estimator.add_metrics(model, accuracy).evaluate(source())
    assert (scores["global_step"], scores["own"], scores["accuracy"]) == (40, 1, 1)
    assert scores["loss"] == pytest.approx(scores["average_loss"])
    assert tf2.executing_eagerly()


def test_a_prediction_in_progress_leaves_the_default_graph_alone(tmp_path):
    graph = tf.get_default_graph()
    model = tf.contrib.estimator.forward_features(tf.estimator.BaselineRegressor(tmp_path), "town")
    predictions = model.predict(source())
    assert next(predictions)["town"] == b"a"
    assert tf.get_default_graph() is graph
    assert len(list(predictions)) == 3


def test_the_best_exporter_remembers_earlier_runs_but_not_deleted_ones(tmp_path):
    made = tf.estimator
    receiver = made.export.build_raw_serving_input_receiver_fn({"x": tf.zeros([1, 2])})

    def exports(labels, steps):
        judging = made.EvalSpec(source(y=labels), exporters=made.BestExporter("best", receiver))
        model = made.BaselineRegressor(tmp_path / "model")
        return made.train_and_evaluate(model, made.TrainSpec(source(), steps), judging)[1] != [None]

    assert (exports(Y, 1), exports(Y + 9, 2)) == (True, False)
    shutil.rmtree(tmp_path / "model")
    assert (exports(Y + 9, 1), exports(Y + 99, 2)) == (True, False)


def test_a_head_for_several_labels_takes_both_forms_of_them():
    head, logits = tf.estimator.MultiLabelHead(3), [[1.0, -1.0, 0.0], [0.0, 2.0, 0.0]]
    forms = [[1, 0, 1], [0, 0, 0]], tf.SparseTensor([[0, 0], [0, 1]], [2, 0], [2, 2])
    losses = [head.create_estimator_spec({}, "eval", logits, labels).loss for labels in forms]
    expected = np.logaddexp(0, [-1, -1, 0, 0, 2, 0]).mean()
    np.testing.assert_allclose(tf.Session().run(losses), [expected] * 2, rtol=1e-6)


def test_an_older_network_learns_from_older_columns(tmp_path):
    made = tf.contrib.layers
    town = made.one_hot_column(made.sparse_column_with_keys("town", ["a", "Łódź"]))
    config = tf.contrib.learn.RunConfig(tf_random_seed=1, model_dir=tmp_path)
    model = tf.contrib.learn.DNNLinearCombinedRegressor(
        linear_feature_columns=[town.sparse_id_column],
        dnn_feature_columns=[town],
        dnn_hidden_units=[],
        dnn_optimizer=tf.train.GradientDescentOptimizer(0.3),
        gradient_clip_norm=5.0,
        config=config,
    )

    def constants():
        return {"town": tf.constant(X["town"][:, None])}, tf.constant(Y)

    model.fit(input_fn=constants, steps=100)
    np.testing.assert_allclose(list(model.predict(input_fn=constants)), Y, atol=0.05)


def test_frames_of_pandas():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"town": X["town"], "y": Y})
    batch = tf.estimator.inputs.pandas_input_fn(frame[["town"]], frame["y"], 3, shuffle=False)()
    features, labels = tf.Session().run(batch)
    assert (features["town"][2].decode(), labels.tolist()) == ("Łódź", [0, 1, 0])
    frame.loc[0, "town"] = None
    with pytest.raises(TypeError, match="Fill in its gaps"):
        tf.estimator.inputs.pandas_input_fn(frame, shuffle=False)()


def test_private_helpers_that_estimators_borrow():
    matrix = _streaming_confusion_matrix([0, 1, 1], [0, 0, 1], 2)[1]
    with tf.train.MonitoredSession() as session:
        assert session.run(matrix).tolist() == [[1, 0], [1, 1]]
    assert _concat(tf.placeholder(tf.int32, []), [2, 3], static=True) == [None, 2, 3]


def test_a_tpu_is_refused():
    with pytest.raises(ValueError, match="Set use_tpu to False"):
        tf.contrib.tpu.TPUEstimator(lambda features: None, config=tf.contrib.tpu.RunConfig())
