"""tf.estimator, and the estimators of tf.contrib."""

import os

import numpy as np

from tests.oracle.folders import in_folder
from tests.oracle.harness import program, raised

X = {
    "x": np.float32([[1, 2], [0, -1], [3, 1], [-2, 0], [1, 1], [0, 2]]),
    "town": np.array(["a", "b", "", "c", "a", "b"]),
    "weight": np.float32([1, 2, 1, 0.5, 1, 3]),
}
Y = np.array([0, 1, 1, 0, 1, 0])


def _input(tf, y=Y, **options):
    return tf.estimator.inputs.numpy_input_fn(X, y, 3, shuffle=False, **options)


def _columns(tf):
    made = tf.feature_column
    town = made.categorical_column_with_vocabulary_list("town", ["a", "b"])
    return made.numeric_column("x", 2), town, made.embedding_column(town, 2)


def _state(model):
    return {name: model.get_variable_value(name) for name in model.get_variable_names()}


def _start(tf, shapes):
    """A checkpoint for a warm start, in place of random weights."""
    for name, shape in shapes.items():
        value = np.cos(np.arange(np.prod(shape), dtype="float32")).reshape(shape)
        tf.get_variable(name, initializer=value)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(session, "./start")
    return tf.estimator.WarmStartSettings(path, [name + "(/part_0)?:0" for name in shapes])


def _whole_life(tf, model, y=Y):
    model.train(_input(tf, y))
    return _state(model), model.evaluate(_input(tf, y)), next(model.predict(_input(tf)))


@program(tolerance=10)
@in_folder
def linear_classifier(tf):
    x, town, _ = _columns(tf)
    model = tf.estimator.LinearClassifier([x, town], "model", weight_column="weight")
    life = _whole_life(tf, model)
    spec = tf.feature_column.make_parse_example_spec([x, town])
    receiver = tf.estimator.export.build_parsing_serving_input_receiver_fn(spec)
    path = model.export_saved_model("export", receiver).decode()
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.extend([1, 2])
    example.features.feature["town"].bytes_list.value.append(b"b")
    served = tf.contrib.predictor.from_saved_model(path)({"inputs": [example.SerializeToString()]})
    return life, served


SHAPES = {
    "dnn/input_from_feature_columns/input_layer/town_embedding/embedding_weights": (2, 2),
    "dnn/hiddenlayer_0/kernel": (4, 3),
    "dnn/logits/kernel": (3, 3),
}


@program(tolerance=100)
@in_folder
def dnn_classifier(tf):
    x, _, town = _columns(tf)
    options = {"warm_start_from": _start(tf, SHAPES), "batch_norm": True}
    model = tf.estimator.DNNClassifier([3], [x, town], "model", 3, None, list("pqr"), **options)
    return _whole_life(tf, model, np.array(list("pqrrqp")))


@program(tolerance=10)
@in_folder
def combined_regressor(tf):
    x, town, embedded = _columns(tf)
    model = tf.estimator.DNNLinearCombinedRegressor(
        "model",
        [town],
        dnn_feature_columns=[x, embedded],
        dnn_hidden_units=[3],
        label_dimension=3,
        warm_start_from=_start(tf, SHAPES),
    )
    return _whole_life(tf, model, np.arange(18.0).reshape(6, 3))


@program(tolerance=10)
@in_folder
def baseline_regressor(tf):
    return _whole_life(tf, tf.estimator.BaselineRegressor("model"))


def _model(tf, make_spec):
    def model_fn(features, labels, mode, params):
        weights = tf.get_variable("weights", initializer=[0.5, 0.5])
        y = tf.reduce_sum(features["x"] * weights, 1)
        if mode == "infer":
            return make_spec(mode, {"y": y, "twice": 2 * y})
        loss = tf.losses.mean_squared_error(labels, y)
        optimizer = tf.train.GradientDescentOptimizer(params["rate"])
        return make_spec(mode, None, loss, optimizer.minimize(loss, tf.train.get_global_step()))

    return model_fn


def _own(tf, **options):
    config = tf.estimator.RunConfig("model", **options)
    return tf.estimator.Estimator(
        _model(tf, tf.estimator.EstimatorSpec), None, config, {"rate": 0.1}
    )


@program
@in_folder
def steps_and_checkpoints(tf):
    model, endless = _own(tf, save_checkpoints_steps=2, keep_checkpoint_max=3), None
    seen = [model.evaluate(_input(tf)), raised(model.get_variable_names)]
    for limit in {"steps": 3}, {"max_steps": 2}, {"max_steps": 7}:
        seen.append(_state(model.train(_input(tf, num_epochs=endless), **limit)))
    kept = tf.train.get_checkpoint_state("model").all_model_checkpoint_paths
    batches = list(model.predict(_input(tf), ["y"], yield_single_examples=False))
    return seen, list(kept), batches, model.evaluate(_input(tf), 1, name="first")


@program
@in_folder
def training_with_evaluations(tf):
    made, model = tf.estimator, _own(tf, save_checkpoints_steps=2)
    receiver = made.export.build_raw_serving_input_receiver_fn({"x": tf.zeros([1, 2])})
    exporters = [
        made.FinalExporter("last", receiver),
        made.LatestExporter("new", receiver, None, False, 1),
    ]

    def stop(threshold):
        return [made.experimental.stop_if_lower_hook(model, "loss", threshold)]

    result, paths = made.train_and_evaluate(
        model,
        made.TrainSpec(_input(tf, num_epochs=None), 3, stop(0)),
        made.EvalSpec(_input(tf), exporters=exporters, throttle_secs=0),
    )
    served = tf.contrib.predictor.from_saved_model(paths[0].decode())({"x": X["x"]})
    model.train(_input(tf, num_epochs=None), stop(100), steps=50)
    return (
        result,
        served,
        len(os.listdir("model/export/new")),
        model.get_variable_value("global_step"),
    )


@program
def batches_run_into_the_next_epoch(tf):
    make = tf.estimator.inputs.numpy_input_fn(np.arange(5), {"y": Y[:5]}, 4, 2, False)
    batch = make()
    with tf.train.MonitoredSession() as session:
        return batch[0].shape.as_list(), [session.run(batch) for _ in range(3)]


@program
def configs(tf):
    def show(config):
        names = "save_checkpoints_secs save_checkpoints_steps master is_chief task_type task_id"
        names += " num_ps_replicas num_worker_replicas global_id_in_cluster"
        return [getattr(config, name) for name in names.split()]

    alone = tf.estimator.RunConfig()
    jobs = '{"chief": ["a:1"], "worker": ["b:1", "c:1"], "ps": ["d:1"]}'
    os.environ["TF_CONFIG"] = '{"cluster": ' + jobs + ', "task": {"type": "worker", "index": 1}}'
    try:
        worker = tf.estimator.RunConfig()
    finally:
        del os.environ["TF_CONFIG"]
    return show(alone), show(alone.replace(save_checkpoints_steps=5)), show(worker)


@program
@in_folder
def refusals(tf):
    made = tf.estimator
    attempts = [
        lambda: made.Estimator(lambda x: None, "a"),
        lambda: made.Estimator(lambda features: None, "a", params={"a": 1}),
        lambda: made.Estimator(lambda features: None, "a", made.RunConfig("b")),
        lambda: made.Estimator(lambda features, labels: None, "a").train(_input(tf)),
        lambda: made.EstimatorSpec("train", loss=tf.constant(1.0)),
        lambda: made.EstimatorSpec("eval", loss=tf.zeros([2])),
        lambda: made.EstimatorSpec("eval", loss=tf.zeros([]), eval_metric_ops={"a": tf.zeros([])}),
        lambda: made.EstimatorSpec("infer", [1]),
        lambda: made.RunConfig(save_checkpoints_steps=1, save_checkpoints_secs=1),
        lambda: made.inputs.numpy_input_fn(X),
        lambda: _input(tf, Y[:2])(),
        lambda: _own(tf).train(_input(tf), steps=1, max_steps=1),
        lambda: _own(tf).train(_input(tf), steps=0),
        lambda: _own(tf).train(_input(tf), [print]),
        lambda: _own(tf).train(_input(tf, Y * np.nan)),
        lambda: made.BaselineClassifier("b").train(_input(tf, Y + 1)),
    ]
    return [raised(attempt) for attempt in attempts]


@program
@in_folder
def tpu_estimator_without_a_tpu(tf):
    tpu = tf.contrib.tpu
    plain = _model(tf, tpu.TPUEstimatorSpec)

    def model_fn(features, labels, mode, params):
        spec = plain(features, labels, mode, params)
        return spec._replace(eval_metrics=(lambda y: {"mean": tf.metrics.mean(y)}, [labels]))

    def input_fn(params):
        return tf.data.Dataset.from_tensor_slices((X, Y)).batch(params["batch_size"])

    config = tpu.RunConfig(model_dir="model", tpu_config=tpu.TPUConfig(1000, 8))
    model = tpu.TPUEstimator(model_fn, None, config, {"rate": 0.1}, False, 3, 6)
    return _state(model.train(input_fn)), model.evaluate(input_fn)


@program(tolerance=10)
@in_folder
def learn_linear_classifier(tf):
    learn = tf.contrib.learn
    model = learn.LinearClassifier(learn.infer_real_valued_columns_from_input(X["x"]), "model", 3)
    model.fit(X["x"], Y, steps=2)
    scores = model.evaluate(X["x"], Y)
    return scores, list(model.predict(X["x"])), np.array(list(model.predict_proba(X["x"])))


@program(tolerance=10)
@in_folder
def learn_estimator(tf):
    def model_fn(x, y):
        guess = tf.reduce_sum(x * tf.get_variable("weights", initializer=[0.5, 0.5]), 1)
        loss = tf.losses.mean_squared_error(y, guess)
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return {"guess": guess}, loss, step

    model = tf.contrib.learn.SKCompat(tf.contrib.learn.Estimator(model_fn, "model"))
    model.fit(X["x"], Y.astype("float32"), steps=2)
    return model.score(X["x"], Y.astype("float32")), model.predict(X["x"])


@program(tolerance=10)
@in_folder
def keras_model(tf):
    layer = tf.keras.layers.Dense(1, kernel_initializer="ones", name="y")
    x = tf.keras.Input([2], name="x")
    model = tf.keras.Model(x, layer(x))
    model.compile(tf.keras.optimizers.SGD(0.1, 0.5), "mse", [tf.keras.metrics.MeanAbsoluteError()])
    layer.set_weights([np.float32([[1], [-1]]), np.float32([0.5])])
    made = tf.keras.estimator.model_to_estimator(model, model_dir="model")
    source = tf.estimator.inputs.numpy_input_fn({"x": X["x"]}, np.float32(Y[:, None]), 3, 1, False)
    return made.train(source).evaluate(source), next(made.predict(source))
