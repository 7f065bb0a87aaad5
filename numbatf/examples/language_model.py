"""Trains an LSTM to predict the next character of a text, and then lets it write."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
from tqdm import tqdm

import numbatf as tf

BATCH, STEPS, EMBEDDING, LAYERS = 32, 50, 32, 2
SHORTEST = 20 * BATCH


class Model:
    """Reads `symbols` [batch, time] from the state `first`, and scores what follows each."""

    def __init__(self, alphabet: int, units: int) -> None:
        self.symbols = tf.placeholder(tf.int32, [None, None], "symbols")
        self.targets = tf.placeholder(tf.int32, [None, None], "targets")
        embedding = tf.get_variable("embedding", [alphabet, EMBEDDING])
        inputs = tf.nn.embedding_lookup(embedding, self.symbols)
        cells = [tf.nn.rnn_cell.BasicLSTMCell(units) for _ in range(LAYERS)]
        stack = tf.nn.rnn_cell.MultiRNNCell(cells)
        self.first = stack.zero_state(tf.shape(self.symbols)[0], tf.float32)
        outputs, self.last = tf.nn.dynamic_rnn(stack, inputs, initial_state=self.first)
        logits = tf.layers.Dense(alphabet)(outputs)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=self.targets, logits=logits)
        self.loss = tf.reduce_mean(losses)
        self.drawn = tf.multinomial(logits[:, -1] / 0.7, 1, output_dtype=tf.int32)

        variables = tf.trainable_variables()
        gradients, _ = tf.clip_by_global_norm(tf.gradients(self.loss, variables), 1.0)
        optimizer = tf.train.AdamOptimizer(5e-3)
        self.descend = optimizer.apply_gradients(zip(gradients, variables, strict=True))

    def read(
        self, session: tf.Session, ids: np.ndarray, learn: bool
    ) -> Iterator[tuple[int, float]]:
        """The size and the loss of each window of the text, which is read in parallel streams."""
        streams = ids[: len(ids) // BATCH * BATCH].reshape(BATCH, -1)
        fetches: list[Any] = [self.loss, self.last, self.descend if learn else []]
        feeds: dict[Any, Any] = {}
        for start in range(0, streams.shape[1] - 1, STEPS):
            window = streams[:, start : start + STEPS + 1]
            feeds |= {self.symbols: window[:, :-1], self.targets: window[:, 1:]}
            # The state carries over to the next window, but the gradient does not.
            loss, feeds[self.first], _ = session.run(fetches, feeds)
            yield window[:, 1:].size, loss

    def write(self, session: tf.Session, opening: np.ndarray, count: int) -> Iterator[int]:
        """Continues the opening, by feeding back each symbol that it draws."""
        feeds: dict[Any, Any] = {self.symbols: opening[None]}
        for _ in range(count):
            feeds[self.symbols], feeds[self.first] = session.run([self.drawn, self.last], feeds)
            yield feeds[self.symbols].item()


def train(text: str, epochs: int, units: int) -> None:
    """Learns from the text but for its last tenth, on which it is tested after each epoch."""
    alphabet = sorted(set(text))
    numbers = {character: number for number, character in enumerate(alphabet)}
    ids = np.fromiter(map(numbers.get, text), np.int32)
    training, test = np.split(ids, [len(ids) - len(ids) // 10])
    print(f"{len(ids):,} characters, of {len(alphabet)} kinds", flush=True)

    tf.set_random_seed(0)
    model = Model(len(alphabet), units)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for epoch in range(1, epochs + 1):
            with tqdm(total=len(training), unit="char", unit_scale=True, leave=False) as bar:
                for size, loss in model.read(session, training, learn=True):
                    bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
                    bar.update(size)
            sizes, losses = zip(*model.read(session, test, learn=False), strict=True)
            bits = np.average(losses, weights=sizes) / np.log(2)
            print(f"epoch {epoch}: {bits:.3f} bits per held-out character", flush=True)
        print("".join(alphabet[at] for at in model.write(session, test[:STEPS], 400)))


def reference() -> str:
    """The words of Python's language reference, without the rules and spaces of its tables."""
    words = " ".join(topics.values()).split()
    return " ".join(word for word in words if any(map(str.isalnum, word)))


def main(arguments: Sequence[str] | None = None) -> None:
    """The command line."""
    name = "python -m numbatf.examples.language_model"
    parser = argparse.ArgumentParser(name, description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="text in UTF-8; default: Python's language reference")
    add("--epochs", type=int, default=5, metavar="N", help="default: 5")
    add("--units", type=int, default=128, metavar="N", help="in each layer; default: 128")
    options = parser.parse_args(arguments)
    if min(options.epochs, options.units) < 1:
        parser.error("--epochs and --units must be at least 1")
    try:
        text = options.file.read_text("utf-8-sig") if options.file else reference()
    except (OSError, UnicodeDecodeError) as error:
        sys.exit(f"error: cannot read {options.file} as UTF-8 text: {error}")
    if len(text) < SHORTEST:
        sys.exit(f"error: {options.file} has {len(text)} characters, and {SHORTEST} are needed")
    train(text, options.epochs, options.units)


if __name__ == "__main__":
    main()
