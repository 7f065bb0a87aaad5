"""Learns a vector for each word of a text, such that words used alike lie close (skip-gram)."""

import argparse
import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import trange

import numbatf as tf

WIDTH, BATCH, SAMPLED, WINDOW = 128, 128, 16, 3
MOST_WORDS, LEAST_COUNT = 50_000, 3


def read(path: Path | None) -> tuple[list[str], np.ndarray]:
    """The vocabulary, with the most frequent word first, and the text as places in it."""
    if path is None:
        from pydoc_data.topics import topics

        text = " ".join(topics.values())
    else:
        text = path.read_text("utf-8")
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", text).lower())
    vocabulary = [word for word, n in Counter(words).most_common(MOST_WORDS) if n >= LEAST_COUNT]
    if len(vocabulary) <= SAMPLED:
        raise ValueError(f"it needs over {SAMPLED} words that occur {LEAST_COUNT} times or more")
    places = {word: place for place, word in enumerate(vocabulary)}
    return vocabulary, np.array([places[word] for word in words if word in places])


def batches(text: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Words, each with one of its neighbours. The most frequent words are thinned out."""
    random, shares = np.random.default_rng(0), np.bincount(text) / len(text)
    while True:
        kept = text[random.random(len(text)) < np.sqrt(1e-3 / shares)[text]]
        for places in random.integers(len(kept), size=(len(kept) // BATCH + 100, BATCH)):
            offsets = random.integers(1, WINDOW + 1, BATCH) * (
                random.integers(2, size=BATCH) * 2 - 1
            )
            yield kept[places], kept.take(places + offsets, mode="wrap")


def train(text: np.ndarray, count: int, steps: int) -> np.ndarray:
    """A vector of length 1 for each of the `count` words."""
    tf.set_random_seed(0)
    words, neighbours = tf.placeholder(tf.int64, [BATCH]), tf.placeholder(tf.int64, [BATCH])
    embeddings = tf.Variable(tf.random_uniform([count, WIDTH], -0.05, 0.05), name="embeddings")
    weights = tf.Variable(tf.zeros([count, WIDTH]), name="weights")
    biases = tf.Variable(tf.fill([count], -math.log(count)), name="biases")

    vectors = tf.nn.embedding_lookup(embeddings, words)
    losses = tf.nn.nce_loss(weights, biases, neighbours[:, None], vectors, SAMPLED, count)
    loss = tf.reduce_mean(losses)
    descend = tf.train.AdagradOptimizer(0.1).minimize(tf.reduce_sum(losses))

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        bar = trange(steps, unit="step")
        for _, batch in zip(bar, batches(text), strict=False):
            value, _ = session.run([loss, descend], {words: batch[0], neighbours: batch[1]})
            bar.set_postfix(loss=f"{value:.2f}", refresh=False)
        return session.run(tf.nn.l2_normalize(embeddings, 1))


def main(arguments: Sequence[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m numbatf.examples.word2vec", description=__doc__)
    add = parser.add_argument
    add("text", nargs="?", type=Path, help="a UTF-8 file; default: Python's language reference")
    add("--steps", type=int, metavar="N", help="default: about 10 passes, and at least 10,000")
    add("--near", nargs="+", metavar="WORD", help="the words to show the nearest of")
    options = parser.parse_args(arguments)
    if options.steps is not None and options.steps < 1:
        parser.error("--steps must be at least 1")
    try:
        vocabulary, text = read(options.text)
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot learn from {options.text}: {error}")
    shown = [word.lower() for word in options.near or vocabulary[:400][::-1][::40]]
    if unknown := [word for word in shown if word not in vocabulary]:
        sys.exit(f"error: too rare in the text: {', '.join(unknown)}")
    print(f"{len(text):,} words of text, {len(vocabulary):,} in the vocabulary", flush=True)
    vectors = train(text, len(vocabulary), options.steps or max(10 * len(text) // BATCH, 10_000))
    for word in shown:
        nearest = np.argsort(vectors @ -vectors[vocabulary.index(word)])[1:7]
        print(f"{word}:", *(vocabulary[place] for place in nearest))


if __name__ == "__main__":
    main()
