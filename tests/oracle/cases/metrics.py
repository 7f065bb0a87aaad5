"""Each metric over two batches, with and without weights, and the names of its variables."""

import numpy as np

from tests.oracle.harness import fails, program, raised

ROWS = 12
KINDS = {
    "bits": lambda random: random.randint(0, 2, ROWS),
    "classes": lambda random: random.randint(0, 4, ROWS).astype("int32"),
    "chances": lambda random: (random.randint(0, 11, ROWS) / 10).astype("float32"),
    "column": lambda random: random.uniform(0, 1, (ROWS, 1)).astype("float32"),
    "scores": lambda random: random.uniform(0, 1, (ROWS, 5)).astype("float32"),
    "label": lambda random: random.randint(0, 5, ROWS),
    "sets": lambda random: np.c_[random.randint(0, 5, ROWS), random.randint(-1, 7, (ROWS, 2))],
}


def stream(tf, make, kinds, shape):
    """`make(*inputs, weights)` is fed twice. `shape(array)` is what its placeholders know."""
    random = np.random.RandomState(0)
    batches = [[KINDS[kind](random) for kind in (*kinds, "chances")] for _ in range(2)]
    inputs = [tf.placeholder(tf.as_dtype(x.dtype), shape(x)) for x in batches[0]]
    values, updates = zip(make(*inputs[:-1], None), make(*inputs))
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        seen = [session.run(values)]
        for batch in batches:
            seen += [session.run(updates, dict(zip(inputs, batch))), session.run(values)]
        variables = tf.get_collection(tf.GraphKeys.METRIC_VARIABLES)
        return seen, [(v.name, session.run(v)) for v in variables], len(tf.global_variables())


def metric(path, kinds, *arguments, label="", shape=np.shape, **options):
    def function(tf):
        module = tf.contrib.metrics if "contrib" in label or "streaming" in path else tf.metrics
        make = getattr(module, path)
        return stream(
            tf, lambda *x: make(*x[:-1], *arguments, weights=x[-1], **options), kinds.split(), shape
        )

    function.__name__ = f"{path} {label}".strip()
    program(function)


def rows(x):
    return (None, *x.shape[1:])


CUTS = [0.0, 0.5, 0.3, 1.0]
metric("mean", "scores", shape=rows)
metric("mean", "classes", label="of any rank", shape=lambda x: None)
metric("mean_tensor", "chances")
metric("accuracy", "label classes", shape=rows)
metric("accuracy", "bits column", label="of any rank", shape=lambda x: None, name="mine")
metric("percentage_below", "chances", 0.5)
metric("mean_absolute_error", "chances column")
metric("mean_squared_error", "column chances")
metric("root_mean_squared_error", "scores scores")
metric("mean_relative_error", "chances column chances")
metric("mean_cosine_distance", "scores scores", 1)
metric("mean_iou", "classes label", 6, shape=rows)
metric("mean_per_class_accuracy", "classes label", 5)
OUTCOMES = "true_positives", "false_positives", "true_negatives", "false_negatives"
for name in (*OUTCOMES, "precision", "recall"):
    metric(name, "bits classes")
    metric(name + "_at_thresholds", "bits chances", CUTS)
metric("auc", "bits column", shape=rows)
metric("auc", "bits chances", label="at given cuts", thresholds=CUTS, summation_method="minoring")
for method in "trapezoidal", "majoring", "careful_interpolation":
    metric(
        "auc", "bits chances", label=method, num_thresholds=6, curve="PR", summation_method=method
    )
metric("sensitivity_at_specificity", "bits chances", 0.6, num_thresholds=30)
metric("specificity_at_sensitivity", "bits chances", 0.6, num_thresholds=30)
metric("precision_at_k", "sets scores", 2, shape=rows)
metric("precision_at_k", "label scores", 2, 3, label="of a class")
metric("recall_at_k", "sets scores", 2)
metric("recall_at_k", "sets scores", 2, 6, label="of no class")
metric("recall_at_top_k", "sets sets")
metric("precision_at_top_k", "sets sets", 3, name="mine")
metric("average_precision_at_k", "sets scores", 2)
metric("average_precision_at_k", "label scores", 3, label="of one label", shape=rows)
metric("streaming_accuracy", "classes label")
metric("streaming_precision", "classes bits")
metric("streaming_auc", "chances bits", num_thresholds=6)
metric("streaming_mean_iou", "classes label", 6)
metric("streaming_recall_at_k", "scores label", 2)
metric("streaming_sparse_recall_at_k", "scores sets", 2)
metric("streaming_false_positive_rate", "classes bits")
metric("streaming_false_negative_rate", "classes bits")
metric("f1_score", "bits chances", label="in contrib", num_thresholds=6)
metric("count", "chances", label="in contrib")


@program
def sparse_labels(tf):
    labels = tf.SparseTensor(
        [[0, 0], [0, 1], [1, 0], [1, 2], [2, 0]], np.array([1, 1, 2, 0, 7]), [3, 3]
    )
    scores = tf.constant([[0.1, 0.5, 0.4], [0.3, 0.6, 0.1], [0.2, 0.3, 0.5]])
    kinds = tf.metrics.precision_at_k, tf.metrics.recall_at_k, tf.metrics.average_precision_at_k
    updates = [kind(labels, scores, 2)[1] for kind in kinds]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        return session.run(updates)


@program
def names_and_collections(tf):
    x, old = tf.constant([1, 0, 1]), tf.contrib.slim.metrics
    with tf.name_scope("eval"):
        made = {"a": tf.metrics.accuracy(x, x, 2, ["values"], ["updates"])}
        made.update(
            b=tf.metrics.accuracy(x, 1 - x), c=tf.metrics.auc(x, tf.constant([0.1, 0.2, 0.9]))
        )
    values, updates = old.aggregate_metric_map(made)
    kept = [[item.name for item in tf.get_collection(key)] for key in ("values", "updates")]
    with tf.Session() as session:
        unset = raised(lambda: session.run(updates))
        session.run(tf.local_variables_initializer())
        results = session.run([updates, old.accuracy(x, tf.ones_like(x), [1.0, 2, 3])])
    return results, unset, kept, {key: value.name for key, value in values.items()}


@program
def bad_batches(tf):
    labels, chances = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.float32, [None])
    updates = [
        tf.metrics.auc(labels, chances)[1],
        tf.metrics.mean_iou(labels, labels, 2)[1],
        tf.metrics.mean_per_class_accuracy(labels, labels, 2)[1],
        tf.metrics.mean(labels, chances[1:])[1],
        tf.metrics.recall_at_k(labels, tf.ones([1, 2]), 1)[1],
    ]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        feeds = {labels: [0, 1, 2], chances: [0.5, 1.5, 0]}
        return [raised(lambda update=update: session.run(update, feeds)) for update in updates]


fails("scores for classes", lambda tf: tf.metrics.accuracy(tf.ones([4]), tf.ones([4, 3])))
fails("weights that widen", lambda tf: tf.metrics.mean(tf.ones([4, 1]), tf.ones([4, 3])))
fails("no such curve", lambda tf: tf.metrics.auc(tf.ones([4]), tf.ones([4]), curve="roc"))
fails("no such rate", lambda tf: tf.metrics.sensitivity_at_specificity([1], tf.ones([1]), 1.5))
fails("no guesses", lambda tf: tf.metrics.average_precision_at_k([1], [[0.5, 0.1]], 0))
fails("accuracy of floats", lambda tf: tf.contrib.metrics.accuracy(tf.ones([2]), tf.ones([2])))
