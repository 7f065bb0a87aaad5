"""Recurrent nets: invariants, what goes beyond TensorFlow 1.15, and the language model."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numbatf as tf
from numbatf.examples import language_model
from tests.compare import assert_close


@pytest.fixture(autouse=True)
def graph():
    with tf.Graph().as_default():
        tf.set_random_seed(0)
        yield


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def test_padding_changes_nothing_and_a_loop_equals_its_unrolling():
    x, lengths = tf.placeholder(tf.float32, [3, 4, 2]), tf.placeholder(tf.int32, [3])
    cells = [tf.nn.rnn_cell.BasicLSTMCell(3) for _ in "ab"]
    options = {"sequence_length": lengths, "dtype": tf.float32}
    both, states = tf.nn.bidirectional_dynamic_rnn(*cells, x, **options)
    steps, *others = tf.nn.static_bidirectional_rnn(*cells, tf.unstack(x, axis=1), **options)
    fetches = tf.nest.flatten([tf.concat(both, 2), states, tf.stack(steps, 1), others])
    session, values = started(), np.random.default_rng(0).normal(size=(3, 4, 2))

    @settings(max_examples=15, deadline=None, derandomize=True)
    @given(st.lists(st.integers(0, 4), min_size=3, max_size=3))
    def check(limits):
        padding = np.arange(4) >= np.array(limits)[:, None]
        plain = session.run(fetches, {x: values, lengths: limits})
        spoiled = np.where(padding[..., None], np.nan, values)
        found = session.run(fetches, {x: spoiled, lengths: limits})
        assert not plain[0][padding].any()
        for ours, other in zip(plain, found[5:] + found[:5], strict=True):
            assert_close(ours, other)

    check()


def test_a_wide_enough_beam_finds_the_likeliest_sequences():
    class Bigram(tf.nn.rnn_cell.RNNCell):
        state_size, output_size = 1, 3

        def call(self, inputs, state):
            return inputs, state

    table = np.log(np.random.default_rng(0).dirichlet([1] * 3, 3)).astype("float32")
    seq2seq = tf.contrib.seq2seq
    decoder = seq2seq.BeamSearchDecoder(Bigram(), table, [0], -1, tf.zeros([9, 1]), 9)
    found = started().run(seq2seq.dynamic_decode(decoder, maximum_iterations=2)[0].predicted_ids)
    pairs = itertools.product(range(3), repeat=2)
    best = sorted(pairs, key=lambda pair: -table[0, pair[0]] - table[pair])
    assert list(map(tuple, found[0].T.tolist())) == best


def test_a_program_from_before_1_0_shares_one_cell_between_buckets():
    cell = tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell(3), tf.placeholder(tf.float32))
    cell = tf.nn.rnn_cell.MultiRNNCell([cell])
    ids, weights = [tf.constant([1, 2])] * 3, [tf.ones([2])] * 3

    def loss(inputs, labels):
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=inputs)

    def translate(x, y):
        return tf.nn.seq2seq.embedding_attention_seq2seq(x, y, cell, 5, 5, 4)

    buckets = [(2, 2), (3, 3)]
    _, losses = tf.nn.seq2seq.model_with_buckets(ids, ids, ids, weights, buckets, translate, loss)
    variables = tf.trainable_variables()
    assert sum("gates/kernel" in v.name for v in variables) == 2
    for each in losses:
        assert None not in tf.gradients(each, variables)


def test_one_cell_in_two_layers_is_explained():
    stack = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.BasicLSTMCell(3)] * 2)
    with pytest.raises(ValueError, match=r"\(\?, 4\).*cell of its own"):
        tf.nn.dynamic_rnn(stack, tf.zeros([2, 5, 4]), dtype=tf.float32)


def test_initializers_that_tensorflow_ignores_take_effect():
    rnn, x, ones = tf.contrib.rnn, tf.zeros([1, 2]), tf.ones_initializer()
    cells = {
        rnn.CoupledInputForgetGateLSTMCell(2, initializer=ones): x,
        rnn.TimeFreqLSTMCell(2, initializer=ones, feature_size=2): x,
        rnn.GridLSTMCell(2, False, True, None, ones, 1, 1.0, 2, 1, [1]): x,
        rnn.ConvLSTMCell(1, [1, 2], 2, [1], initializers=ones): x[None],
    }
    for cell, inputs in cells.items():
        cell(inputs, cell.zero_state(1, tf.float32))
    assert all((kernel == 1).all() for kernel in started().run([c.weights[0] for c in cells]))


def test_a_reversed_list_of_steps_keeps_to_its_lengths():
    cell = tf.contrib.rnn.TimeReversedFusedRNN(tf.contrib.rnn.LSTMBlockFusedCell(3))
    x = tf.constant(np.random.default_rng(0).normal(size=(3, 2, 4)), tf.float32)
    both = [cell(form, None, tf.float32, [3, 1])[0] for form in (tf.unstack(x), x)]
    assert_close(*started().run(both))


def test_the_language_model_learns_a_text_however_it_was_saved(tmp_path, capsys):
    text, printed = "déjà vu\n" * 1500, []
    for data in text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"):
        (tmp_path / "text").write_bytes(data)
        with tf.Graph().as_default():
            language_model.main([str(tmp_path / "text"), "--epochs", "8", "--units", "32"])
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert float(re.findall(r"([\d.]+) bits", printed[0])[-1]) < 1
    assert "déjà vu\n" in printed[0]


@pytest.mark.parametrize(
    ("data", "cause"), [(None, "No such file"), (b"caf\xe9 " * 200, "UTF-8"), (b"", "0 characters")]
)
def test_the_language_model_says_what_is_wrong_with_a_file(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "text").write_bytes(data)
    with pytest.raises(SystemExit, match=cause):
        language_model.main([str(tmp_path / "text")])
