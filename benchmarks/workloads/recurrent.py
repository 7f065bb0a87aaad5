"""Training steps of recurrent models, on seeded random data and weights."""

import itertools
import zlib

import numpy as np

from benchmarks.workloads import Workload
from benchmarks.workloads._sizes import Sizes

RATE = 1e-3
BATCH, STEPS, FEATURES, UNITS, CLASSES = Sizes().about(32, 100, 50, 100, 10)
WORDS, TAGS, LONGEST, EMBEDDING, TAGGER_UNITS, LAYERS = 10000, 20, 50, 100, 128, 2
SYMBOLS, SENTENCE, TRANSLATOR_UNITS = 5000, 20, 256


def _weight(name, shape):
    """The first value of the variable of that name, in every library."""
    random, limit = np.random.RandomState(zlib.crc32(name.encode())), shape[-1] ** -0.5
    return random.uniform(-limit, limit, shape).astype("float32")


def _batches(draw):
    random = np.random.RandomState(0)
    return itertools.cycle([draw(random) for _ in range(4)])


def _lengths(random, longest):
    return random.randint(longest // 4, longest + 1, BATCH).astype("int32")


def _signals(random):
    values = random.uniform(-1, 1, (BATCH, STEPS, FEATURES)).astype("float32")
    return values, random.randint(0, CLASSES, BATCH)


def _tagged(random):
    words, tags = (random.randint(0, limit, (BATCH, LONGEST)) for limit in (WORDS, TAGS))
    return words, tags, _lengths(random, LONGEST)


def _pairs(random):
    sources, targets = random.randint(0, SYMBOLS, (2, BATCH, SENTENCE))
    return sources, targets, _lengths(random, SENTENCE), _lengths(random, SENTENCE)


def _training(model, draw):
    """`model(tf, *placeholders)` gives the loss for what `draw(random)` gives."""

    def build(tf, session):
        batches = _batches(draw)
        inputs = [
            tf.placeholder(tf.as_dtype(x.dtype), (None,) + x.shape[1:])
            for x in draw(np.random.RandomState(0))
        ]
        loss = model(tf, *inputs)
        fetches = [loss, tf.train.AdamOptimizer(RATE).minimize(loss)]
        session.run(tf.global_variables_initializer())
        for variable in tf.trainable_variables():
            variable.load(_weight(variable.op.name, variable.shape.as_list()), session)
        return lambda: session.run(fetches, dict(zip(inputs, next(batches))))[0]

    return build


def _losses(tf, x, labels, classes):
    logits = tf.layers.Dense(classes)(x)
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def classifier(tf, x, labels):
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(UNITS), x, dtype=tf.float32)
    return tf.reduce_mean(_losses(tf, state.h, labels, CLASSES))


def scanned_classifier(tf, x, labels):
    kernel = tf.get_variable("rnn/lstm_cell/kernel", [FEATURES + UNITS, 4 * UNITS])
    bias = tf.get_variable("rnn/lstm_cell/bias", [4 * UNITS])

    def step(state, inputs):
        i, j, f, o = tf.split(tf.matmul(tf.concat([inputs, state[1]], 1), kernel) + bias, 4, 1)
        c = tf.sigmoid(f + 1) * state[0] + tf.sigmoid(i) * tf.tanh(j)
        return c, tf.sigmoid(o) * tf.tanh(c)

    zeros = tf.zeros([tf.shape(x)[0], UNITS])
    _, outputs = tf.scan(step, tf.transpose(x, [1, 0, 2]), (zeros, zeros))
    return tf.reduce_mean(_losses(tf, outputs[-1], labels, CLASSES))


def tagger(tf, words, tags, lengths):
    x = tf.nn.embedding_lookup(tf.get_variable("embedding", [WORDS, EMBEDDING]), words)
    for layer in range(LAYERS):
        cells = [tf.nn.rnn_cell.LSTMCell(TAGGER_UNITS) for _ in range(2)]
        both, _ = tf.nn.bidirectional_dynamic_rnn(
            *cells, x, lengths, dtype=tf.float32, scope=f"layer{layer}"
        )
        x = tf.concat(both, 2)
    weights = tf.sequence_mask(lengths, LONGEST, tf.float32)
    return tf.reduce_sum(_losses(tf, x, tags, TAGS) * weights) / tf.reduce_sum(weights)


def translator(tf, sources, targets, source_lengths, target_lengths):
    seq2seq, lstm, units = tf.contrib.seq2seq, tf.nn.rnn_cell.LSTMCell, TRANSLATOR_UNITS
    x, y = (
        tf.nn.embedding_lookup(tf.get_variable(name, [SYMBOLS, units]), ids)
        for name, ids in (("sources", sources), ("targets", tf.pad(targets, [[0, 0], [1, 0]])))
    )
    memory, state = tf.nn.dynamic_rnn(lstm(units), x, source_lengths, dtype=tf.float32)
    mechanism = seq2seq.BahdanauAttention(units, memory, source_lengths)
    cell = seq2seq.AttentionWrapper(lstm(units), mechanism, units)
    state = cell.zero_state(tf.shape(x)[0], tf.float32).clone(cell_state=state)
    helper = seq2seq.TrainingHelper(y, target_lengths)
    decoder = seq2seq.BasicDecoder(cell, helper, state, tf.layers.Dense(SYMBOLS))
    logits = seq2seq.dynamic_decode(decoder)[0].rnn_output
    weights = tf.sequence_mask(target_lengths, dtype=tf.float32)
    return seq2seq.sequence_loss(logits, targets[:, : tf.reduce_max(target_lengths)], weights)


def legacy_translator(tf, sources, targets, source_lengths, target_lengths):
    legacy, units = tf.contrib.legacy_seq2seq, TRANSLATOR_UNITS
    weights = tf.sequence_mask(target_lengths, SENTENCE, tf.float32)
    sources, targets, weights = (tf.unstack(x, axis=1) for x in (sources, targets, weights))
    fed, cell = [tf.zeros_like(targets[0])] + targets[:-1], tf.nn.rnn_cell.GRUCell(units)
    projection = tf.get_variable("kernel", [units, SYMBOLS]), tf.get_variable("bias", [SYMBOLS])
    outputs, _ = legacy.embedding_attention_seq2seq(
        sources, fed, cell, SYMBOLS, SYMBOLS, units, output_projection=projection
    )
    logits = [tf.nn.xw_plus_b(output, *projection) for output in outputs]
    return legacy.sequence_loss(logits, targets, weights)


def _torch_lstm(torch, scopes, depth, units, **options):
    """torch.nn.LSTM with the weights of TensorFlow's cells: {PyTorch's suffix: their scope}."""
    lstm = torch.nn.LSTM(depth, units, batch_first=True, **options)
    for suffix, scope in scopes.items():
        depth = getattr(lstm, "weight_ih_" + suffix).shape[1]
        kernel = _weight(scope + "/lstm_cell/kernel", [depth + units, 4 * units])
        bias = _weight(scope + "/lstm_cell/bias", [4 * units])
        # PyTorch has the forget gate second, adds nothing to it, and has a second bias.
        order = np.arange(4 * units).reshape(4, units)[[0, 2, 1, 3]].ravel()
        values = {
            "weight_ih_": kernel[:depth, order].T,
            "weight_hh_": kernel[depth:, order].T,
            "bias_ih_": bias[order],
            "bias_hh_": np.repeat([0, 1, 0, 0], units),
        }
        for name, value in values.items():
            getattr(lstm, name + suffix).data.copy_(torch.tensor(value))
        getattr(lstm, "bias_hh_" + suffix).requires_grad_(False)
    return lstm


def _torch_training(torch, loss_of, draw, lstm, shapes):
    weights = [torch.tensor(_weight(*item), requires_grad=True) for item in shapes.items()]
    learned = weights + [weight for weight in lstm.parameters() if weight.requires_grad]
    optimizer, batches = torch.optim.Adam(learned, RATE, fused=True), _batches(draw)

    def step():
        loss = loss_of(*weights, *map(torch.from_numpy, next(batches)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def torch_classifier(torch):
    lstm = _torch_lstm(torch, {"l0": "rnn"}, FEATURES, UNITS)

    def loss(kernel, bias, x, labels):
        last = lstm(x)[1][0][0]
        return torch.nn.functional.cross_entropy(torch.addmm(bias, last, kernel), labels)

    shapes = {"dense/kernel": [UNITS, CLASSES], "dense/bias": [CLASSES]}
    return _torch_training(torch, loss, _signals, lstm, shapes)


def torch_tagger(torch):
    scopes = {
        f"l{layer}{suffix}": f"layer{layer}/{way}"
        for layer in range(LAYERS)
        for suffix, way in (("", "fw"), ("_reverse", "bw"))
    }
    options = {"num_layers": LAYERS, "bidirectional": True}
    lstm = _torch_lstm(torch, scopes, EMBEDDING, TAGGER_UNITS, **options)

    def loss(embedding, kernel, bias, words, tags, lengths):
        def packed(x):
            return torch.nn.utils.rnn.pack_padded_sequence(x, lengths, True, enforce_sorted=False)

        x = lstm(packed(torch.nn.functional.embedding(words, embedding)))[0].data
        return torch.nn.functional.cross_entropy(torch.addmm(bias, x, kernel), packed(tags).data)

    shapes = {
        "embedding": [WORDS, EMBEDDING],
        "dense/kernel": [2 * TAGGER_UNITS, TAGS],
        "dense/bias": [TAGS],
    }
    return _torch_training(torch, loss, _tagged, lstm, shapes)


WORKLOADS = [
    Workload(
        f"{name} step, batch {BATCH}",
        _training(model, draw),
        twin,
        # The first batch comes round again, so its loss shows what was learned.
        answer=lambda step: [step() for _ in range(5)],
        tolerance=2e-3,
    )
    for name, model, draw, twin in [
        ("lstm", classifier, _signals, torch_classifier),
        ("lstm in scan", scanned_classifier, _signals, torch_classifier),
        ("bidirectional lstm tagger", tagger, _tagged, torch_tagger),
        ("attention seq2seq", translator, _pairs, None),
        ("legacy attention seq2seq", legacy_translator, _pairs, None),
    ]
]
