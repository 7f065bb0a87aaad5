"""The notes' worked examples of tf.nn."""

import numpy as np

from tests.oracle.harness import f32, program

LOGITS = f32([[1, 2, 3], [0.5, -1, 2], [4, 0, -3]])
LABELS = f32([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


@program
def softmax_cross_entropies_agree(tf):
    named = {"labels": LABELS, "logits": LOGITS}
    losses = [
        -LABELS * tf.log(tf.nn.softmax(LOGITS)),
        tf.nn.softmax_cross_entropy_with_logits(**named),
        tf.nn.softmax_cross_entropy_with_logits_v2(**named),
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=LABELS.argmax(1), logits=LOGITS),
    ]
    totals = tf.Session().run([tf.reduce_sum(loss) for loss in losses])
    assert np.allclose(totals, totals[0])
    return totals


@program
def logistic_losses_follow_their_formulas(tf):
    chances = 1 / (1 + np.exp(-LOGITS))
    right, wrong = -LABELS * np.log(chances), -(1 - LABELS) * np.log(1 - chances)
    plain, weighted = tf.Session().run(
        [
            tf.nn.sigmoid_cross_entropy_with_logits(labels=LABELS, logits=LOGITS),
            tf.nn.weighted_cross_entropy_with_logits(targets=LABELS, logits=LOGITS, pos_weight=3),
        ]
    )
    assert np.allclose(plain, right + wrong) and np.allclose(weighted, 3 * right + wrong)
    return plain, weighted


@program
def bias_add(tf):
    a = tf.constant([[1, 1], [2, 2], [3, 3]], dtype=tf.float32)
    return tf.Session().run(tf.nn.bias_add(a, tf.constant([1, -1], dtype=tf.float32)))


@program
def moments_then_batch_normalization(tf):
    w = tf.constant([[-2.0, 12.0, 6.0], [3.0, 2.0, 8.0]])
    mean, var = tf.nn.moments(w, axes=[0])
    normalized = tf.nn.batch_normalization(w, mean, var, tf.zeros([3]), tf.ones([3]), 0.001)
    return tf.Session().run([mean, var, normalized])
