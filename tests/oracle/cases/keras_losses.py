"""Keras's activations, initializers, regularizers, constraints, losses and metrics."""

import numpy as np

from tests.oracle.harness import eager, program, raised

_random = np.random.RandomState(0)
SCORES = _random.randn(6, 4).astype("float32") * 2
CHANCES = np.exp(SCORES) / np.exp(SCORES).sum(1, keepdims=True)
CLASSES = np.array([0, 3, 1, 1, 2, 3])
HOT = np.eye(4, dtype="float32")[CLASSES]
WEIGHTS = np.array([1, 0.5, 0, 2, 1, 3], "float32")


def with_tape(tf, function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return y, tape.gradient(y, x)


@eager(tolerance=5)
def activations(tf):
    kind, x = tf.keras.activations, tf.constant(SCORES)
    names = "elu exponential gelu hard_sigmoid linear mish relu selu sigmoid softmax softplus"
    found = [kind.get(name) for name in (names + " softsign swish tanh").split()]
    return (
        [function(x) for function in found],
        [kind.serialize(function) for function in found],
        [kind.relu(x, 0.1), kind.relu(x, 0.1, 2.0, 0.5), kind.relu(x, max_value=6)],
        [kind.elu(x, 0.5), kind.gelu(x, True), kind.softmax(x, 0), kind.softmax(x, (0, 1))],
        [raised(lambda given=given: kind.get(given)) for given in ("rellu", 3, None)],
    )


@eager(tolerance=10)
def seeded_initializers(tf):
    kind = tf.keras.initializers
    names = "GlorotNormal GlorotUniform HeNormal HeUniform LecunNormal LecunUniform Orthogonal"
    names += " RandomNormal RandomUniform TruncatedNormal VarianceScaling"
    made = [getattr(kind, name)(seed=3) for name in names.split()]
    made += [kind.Constant(2.5), kind.Identity(2.0), kind.get("zeros"), kind.get("Ones")]
    copies = [kind.deserialize(kind.serialize(each)) for each in made]
    return [each((6, 4)) for each in copies], [kind.serialize(each) for each in made]


@eager(tolerance=5)
def penalties_and_constraints(tf):
    x, soft, hard = tf.constant(SCORES), tf.keras.regularizers, tf.keras.constraints
    penalties = [soft.l1(0.5), soft.l2(l=0.25), soft.l1_l2(0.5, 0.25), soft.OrthogonalRegularizer()]
    limits = [hard.MaxNorm(3), hard.get("non_neg"), hard.UnitNorm(1), hard.MinMaxNorm(4, 5, 0.5)]
    return (
        [each(x) for each in [*penalties, soft.get("l2"), *limits]],
        [soft.serialize(each) for each in penalties],
        [hard.serialize(each) for each in limits],
        raised(lambda: soft.l2(float("nan"))),
    )


LOSSES = [
    ("MeanSquaredError", {}, HOT, SCORES),
    ("MeanAbsoluteError", {}, HOT, SCORES),
    ("MeanAbsolutePercentageError", {}, CHANCES, SCORES),
    ("MeanSquaredLogarithmicError", {}, HOT, CHANCES),
    ("Huber", {"delta": 1.5}, HOT, SCORES),
    ("LogCosh", {}, HOT, SCORES),
    ("Hinge", {}, HOT, SCORES),
    ("SquaredHinge", {}, HOT * 2 - 1, SCORES),
    ("CategoricalHinge", {}, HOT, SCORES),
    ("KLDivergence", {}, HOT, CHANCES),
    ("Poisson", {}, HOT, CHANCES),
    ("CosineSimilarity", {}, HOT, SCORES),
    ("BinaryCrossentropy", {}, HOT, CHANCES),
    ("BinaryCrossentropy", {"from_logits": True, "label_smoothing": 0.25}, HOT, SCORES),
    ("BinaryFocalCrossentropy", {"apply_class_balancing": True}, HOT, CHANCES),
    ("CategoricalCrossentropy", {"label_smoothing": 0.25}, HOT, CHANCES),
    ("CategoricalCrossentropy", {"from_logits": True}, HOT, SCORES),
    ("CategoricalFocalCrossentropy", {}, HOT, CHANCES),
    ("SparseCategoricalCrossentropy", {}, CLASSES[:, None], CHANCES),
    ("SparseCategoricalCrossentropy", {"from_logits": True, "ignore_class": 3}, CLASSES, SCORES),
]


def loss_case(name, settings, labels, outputs):
    def run(tf):
        loss = getattr(tf.keras.losses, name)(**settings)
        config = {key: item for key, item in loss.get_config().items() if key != "fn"}
        copy = tf.keras.losses.deserialize(tf.keras.losses.serialize(loss))
        z = tf.constant(labels)
        step = tf.function(lambda y: with_tape(tf, lambda y: copy(z, y, WEIGHTS), y))
        return step(tf.constant(outputs)), config

    eager("_".join(["loss", name, *settings]), run, 10)


for row in LOSSES:
    loss_case(*row)


@eager(tolerance=5)
def reductions_and_masks(tf):
    z, y = tf.constant(HOT.reshape(2, 3, 4)), tf.constant(SCORES.reshape(2, 3, 4))
    padded = y + 0
    padded._keras_mask = tf.constant([[True, True, False], [True, False, False]])
    weightings = None, 2.0, WEIGHTS[:2], WEIGHTS.reshape(2, 3, 1)
    return [
        tf.keras.losses.MeanSquaredError(reduction)(z, outputs, weights)
        for reduction in ("auto", "sum", "none")
        for outputs in (y, padded)
        for weights in weightings
    ]


@eager(tolerance=5)
def losses_use_the_logits_of_an_activation(tf):
    losses, kind, x = tf.keras.losses, tf.keras.activations, tf.constant(SCORES * 20)
    return (
        with_tape(tf, lambda x: losses.categorical_crossentropy(HOT, kind.softmax(x)), x),
        with_tape(tf, lambda x: losses.binary_crossentropy(HOT, kind.sigmoid(x)), x),
        tf.function(lambda x: losses.sparse_categorical_crossentropy(CLASSES, tf.nn.softmax(x)))(x),
        losses.sparse_categorical_crossentropy(CLASSES, tf.nn.softmax(x)),
    )


@eager(tolerance=10)
def repeated_losses(tf):
    """From its second call on, a loss is one plan."""
    outputs = [tf.keras.activations.softmax(tf.constant(SCORES * n)) for n in (1, 20, 30)]
    for at, y in enumerate(outputs):
        y._keras_mask = tf.constant(at < CLASSES)
    return [tf.keras.losses.CategoricalCrossentropy()(HOT, y, WEIGHTS) for y in outputs]


@eager
def losses_of_odd_inputs(tf):
    losses = tf.keras.losses

    class Doubled(losses.Loss):
        def call(self, y_true, y_pred):
            if tf.reduce_sum(y_pred) > 0:
                return 2 * y_pred
            return y_pred

    return (
        losses.MeanSquaredError()([[0, 1], [0, 0]], [[1.0, 1.0], [1.0, 0.0]]),
        losses.MeanSquaredError()(tf.constant(WEIGHTS), tf.constant(SCORES[:, :1])),
        losses.MeanSquaredError()(tf.zeros([0, 2]), tf.zeros([0, 2])),
        losses.mse(WEIGHTS.astype("float64"), SCORES[:, 0]),
        tf.function(lambda y: Doubled()(y, y))(tf.constant(WEIGHTS)),
        [losses.get(name).__name__ for name in ("mse", "MAE", "huber_loss", "bce", "kld")],
        raised(lambda: losses.get("mean_square_error")),
        raised(lambda: losses.Huber(reduction="mean")),
        raised(lambda: losses.categorical_crossentropy(CLASSES, CHANCES)),
    )


GUESSES = np.array([0, 3, 2, 1, 0, 3])
METRICS = [
    ("Accuracy", {}, CLASSES, GUESSES),
    ("BinaryAccuracy", {"threshold": 0.25}, HOT, CHANCES),
    ("CategoricalAccuracy", {}, HOT, SCORES),
    ("SparseCategoricalAccuracy", {}, CLASSES[:, None], SCORES),
    ("TopKCategoricalAccuracy", {"k": 2}, HOT, SCORES),
    ("SparseTopKCategoricalAccuracy", {"k": 2}, CLASSES, SCORES),
    ("MeanAbsoluteError", {}, HOT, SCORES),
    ("RootMeanSquaredError", {}, HOT, SCORES),
    ("CosineSimilarity", {}, HOT, SCORES),
    ("LogCoshError", {}, HOT, SCORES),
    ("SparseCategoricalCrossentropy", {"from_logits": True, "ignore_class": 1}, CLASSES, SCORES),
    ("TruePositives", {}, HOT, CHANCES),
    ("FalseNegatives", {"thresholds": [0.125, 0.5]}, HOT, CHANCES),
    ("Precision", {"thresholds": [0.125, 0.5]}, HOT, CHANCES),
    ("Recall", {"top_k": 2, "class_id": 3}, HOT, CHANCES),
    ("AUC", {}, HOT, CHANCES),
    ("AUC", {"curve": "PR", "num_thresholds": 9, "from_logits": True}, HOT, SCORES),
    ("AUC", {"thresholds": [0.5, 0.125], "summation_method": "minoring"}, HOT, CHANCES),
    ("AUC", {"multi_label": True, "label_weights": [1.0, 2.0, 3.0, 4.0]}, HOT, CHANCES),
    ("PrecisionAtRecall", {"recall": 0.5}, HOT, CHANCES),
    ("SensitivityAtSpecificity", {"specificity": 0.5}, HOT, CHANCES),
    ("MeanIoU", {"num_classes": 5, "ignore_class": 2}, CLASSES, GUESSES),
    ("OneHotIoU", {"num_classes": 4, "target_class_ids": [1, 3]}, HOT, SCORES),
    ("BinaryIoU", {"threshold": 0.25}, HOT[:, 3], CHANCES[:, 3]),
    ("F1Score", {}, HOT, CHANCES),
    ("FBetaScore", {"average": "weighted", "beta": 2.0, "threshold": 0.125}, HOT, CHANCES),
    ("R2Score", {"num_regressors": 2}, SCORES, SCORES + CHANCES),
]


def metric_case(name, settings, labels, outputs):
    def run(tf):
        metrics = tf.keras.metrics
        metric = getattr(metrics, name)(name="m", **settings)
        metric = metrics.deserialize(metrics.serialize(metric, use_legacy_format=True))
        z, y, weights = map(tf.constant, (labels, outputs, WEIGHTS))
        # The second update of a kind is the first that runs as one plan.
        results = [metric(z, y, weights), metric(z[::-1], y, weights)]
        config = {k: np.array(v).tolist() for k, v in metric.get_config().items() if k != "fn"}
        return results, [tuple(v.shape.as_list()) for v in metric.variables], config

    eager("_".join(["metric", name, *settings]), run, 10)


for row in METRICS:
    metric_case(*row)


@eager
def means_and_sums(tf):
    metrics, results = tf.keras.metrics, []
    for metric in metrics.Mean(), metrics.Sum(dtype="float64"), metrics.MeanTensor():
        results += [metric(SCORES), metric(SCORES * 2), metric(SCORES, sample_weight=WEIGHTS)]
        results += [tf.function(metric.__call__)(SCORES), metric.name, metric.dtype]
    mean, other = metrics.Mean(), metrics.Mean()
    results += [mean(1), mean(2.5), mean([1, 2]), other(9.0)]
    mean.merge_state([other])
    results += [mean.result(), [v.name for v in mean.variables]]
    mean.reset_states()
    return results, mean.result()


@eager
def metrics_of_a_program(tf):
    class Positives(tf.keras.metrics.Metric):
        def __init__(self):
            super().__init__()
            self.seen = self.add_weight("seen", initializer="zeros")
            self.inner = tf.keras.metrics.Mean()

        def update_state(self, x):
            self.inner(x)
            if x > 0:
                self.seen.assign_add(1.0)

        def result(self):
            return self.seen

    class OfLogits(tf.keras.metrics.MeanAbsoluteError):
        def update_state(self, y_true, y_pred, sample_weight=None):
            return super().update_state(y_true, tf.sigmoid(y_pred), sample_weight)

    own, derived = Positives(), OfLogits()
    wrapped = tf.keras.metrics.MeanMetricWrapper(lambda z, y, by: (y - z) * by, by=3)
    results = [own(tf.constant(1.0)), tf.function(lambda x: own(x))(tf.constant(2.0))]
    results += [each(HOT, SCORES * n) for n in (1, 2, 3) for each in (derived, wrapped)]
    results += [tf.function(lambda: derived(HOT, SCORES))()]
    own.reset_state()
    return results, own.result(), own.inner.result(), len(own.variables)


@eager
def accuracy_functions(tf):
    metrics = tf.keras.metrics
    return (
        metrics.binary_accuracy(HOT, CHANCES),
        metrics.categorical_accuracy(HOT, SCORES),
        metrics.sparse_categorical_accuracy(CLASSES[:, None].astype("float32"), SCORES),
        metrics.sparse_top_k_categorical_accuracy(CLASSES, SCORES, 2),
        raised(lambda: metrics.Accuracy()(CLASSES, SCORES)),
        raised(lambda: metrics.Precision()(CLASSES, CHANCES)),
        raised(lambda: metrics.Precision(1.5)),
        raised(lambda: metrics.get(3)),
    )


@program
def metric_in_a_graph(tf):
    metric, x = tf.keras.metrics.Mean(), tf.placeholder(tf.float32, [None])
    update, result, both = metric.update_state(x), metric.result(), metric(x)
    with tf.Session() as session:
        session.run([variable.initializer for variable in metric.variables])
        session.run(update, {x: [1, 2]})
        return float(session.run(result)), float(session.run(both, {x: [6]}))
