"""tf.contrib.legacy_seq2seq."""

import numpy as np

from tests.oracle.harness import fails, program
from tests.oracle.models import Feeds, model, training


def legacy(name, build, symbols=True, **options):
    """`build(tf, namespace, a GRU, the encoder's inputs, the decoder's)`."""

    def observe(tf, feeds):
        steps = [feeds.ids(5, 2) if symbols else feeds.floats(2, 3) for _ in range(5)]
        cell = tf.nn.rnn_cell.GRUCell(3)
        return build(tf, tf.contrib.legacy_seq2seq, cell, steps[:2], steps[2:])

    model(name, observe, **options)


def projection(tf):
    return tf.get_variable("w", [3, 6]), tf.get_variable("b", [6])


def flag(tf, value):
    return tf.placeholder_with_default(value, [])


legacy(
    "decoder",
    lambda tf, s, cell, x, y: s.rnn_decoder(y, x[0], cell, lambda last, at: last * at),
    False,
)
legacy("basic", lambda tf, s, cell, x, y: s.basic_rnn_seq2seq(x, y, cell), False)
legacy("tied", lambda tf, s, cell, x, y: s.tied_rnn_seq2seq(x, y, cell), False)
legacy("embedding", lambda tf, s, cell, x, y: s.embedding_rnn_seq2seq(x, y, cell, 5, 6, 4))
legacy(
    "fed back",
    lambda tf, s, cell, x, y: s.embedding_rnn_seq2seq(x, y, cell, 5, 6, 4, projection(tf), True),
)
legacy(
    "tied embedding",
    lambda tf, s, cell, x, y: s.embedding_tied_rnn_seq2seq(x, y, cell, 6, 4, 5, None, True),
)
legacy(
    "two heads",
    lambda tf, s, cell, x, y: s.attention_decoder(
        y, x[0], tf.stack(x, 1), cell, 4, 2, initial_state_attention=True
    ),
    False,
    shapes=False,
)
legacy(
    "attention, fed back",
    lambda tf, s, cell, x, y: s.embedding_attention_seq2seq(
        x, y, cell, 5, 6, 4, 1, projection(tf), True
    ),
    shapes=False,
)
for choice in False, True:
    legacy(
        f"feed_previous is a tensor, {choice}",
        lambda tf, s, cell, x, y, choice=choice: s.embedding_attention_seq2seq(
            x, y, cell, 5, 6, 4, feed_previous=flag(tf, choice)
        ),
        shapes=False,
    )
legacy(
    "tied, by a tensor",
    lambda tf, s, cell, x, y: s.embedding_tied_rnn_seq2seq(
        x, y, tf.nn.rnn_cell.LSTMCell(3), 6, 4, feed_previous=flag(tf, True)
    ),
    gradients=False,
)
legacy(
    "one to many",
    lambda tf, s, cell, x, y: s.one2many_rnn_seq2seq(
        x,
        {"a": y, "b": x},
        cell,
        {"a": type(cell)(3), "b": type(cell)(3)},
        5,
        {"a": 6, "b": 5},
        4,
        True,
    ),
    gradients=False,
)


def losses(tf, feeds):
    s = tf.contrib.legacy_seq2seq
    logits, targets = [feeds.floats(2, 5) for _ in "ab"], [feeds.ids(5, 2) for _ in "ab"]
    steps = logits, targets, [tf.constant([1.0, 0]), tf.constant([0.5, 0])]
    return [
        s.sequence_loss_by_example(*steps),
        s.sequence_loss_by_example(
            *steps, softmax_loss_function=lambda labels, logits: logits[:, 0]
        ),
        s.sequence_loss(*steps),
        s.sequence_loss(*steps, False, False),
    ]


model("losses", losses)


@program(tolerance=20)
def translation_in_buckets(tf):
    """The model of the translation tutorial, trained for a few steps."""
    s, rnn, feeds = tf.contrib.legacy_seq2seq, tf.nn.rnn_cell, Feeds(tf)
    sources, targets = ([feeds.ids(6, 3, unknown=1) for _ in range(4)] for _ in "ab")
    weights = [feeds(np.arange(3) >= at - 1, "float32", 1) for at in range(3)]

    def translate(x, y):
        cell = rnn.MultiRNNCell([rnn.BasicLSTMCell(3) for _ in "ab"])
        return s.embedding_attention_seq2seq(x, y, cell, 6, 6, 4)

    buckets = [(2, 2), (4, 3)]
    losses = s.model_with_buckets(sources, targets, targets[1:], weights, buckets, translate)[1]
    return training(tf, tf.add_n(losses), [feeds] * 4, tf.train.GradientDescentOptimizer(0.5))


def refused(name, function):
    fails(
        name,
        lambda tf: function(
            tf, tf.contrib.legacy_seq2seq, tf.nn.rnn_cell.GRUCell(3), [tf.constant([1, 2])]
        ),
    )


refused(
    "too few steps for a bucket",
    lambda tf, s, cell, x: s.model_with_buckets(x, x, x, x, [(2, 1)], None),
)
refused("uneven losses", lambda tf, s, cell, x: s.sequence_loss_by_example(x, x, []))
refused("no heads", lambda tf, s, cell, x: s.embedding_attention_seq2seq(x, x, cell, 5, 5, 4, 0))
refused(
    "a projection to other symbols",
    lambda tf, s, cell, x: s.embedding_rnn_seq2seq(x, x, cell, 5, 5, 4, projection(tf)),
)
