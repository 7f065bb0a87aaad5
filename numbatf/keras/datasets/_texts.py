"""What the datasets of texts share: the numbering of their words."""

import itertools

import numpy as np

from numbatf.keras.datasets._files import Pair


def renumbered(
    parts: list[Pair],
    num_words: int | None,
    skip_top: int,
    maxlen: int | None,
    start_char: int | None,
    oov_char: int | None,
    index_from: int,
) -> list[Pair]:
    """Each part's texts as lists, without those of `maxlen` words or more, and their labels."""
    start = [] if start_char is None else [start_char - index_from]
    kept = []
    for texts, labels in parts:
        lengths = np.fromiter(map(len, texts), np.int64) + len(start)
        fits = lengths < (maxlen or np.inf)
        if not fits.any():
            raise ValueError(f"No text is shorter than maxlen={maxlen}")
        joined = itertools.chain.from_iterable(x for text in texts[fits] for x in (start, text))
        kept.append((np.fromiter(joined, np.int64) + index_from, lengths[fits], labels[fits]))
    limit = num_words or max(words.max() for words, _, _ in kept)
    results = []
    for words, lengths, labels in kept:
        is_known, ends = (skip_top <= words) & (words < limit), np.cumsum(lengths)
        if oov_char is None:
            words, ends = words[is_known], np.append(0, np.cumsum(is_known))[ends]
        else:
            words = np.where(is_known, words, oov_char)
        lists = map(np.ndarray.tolist, np.split(words, ends[:-1]))
        results.append((np.fromiter(lists, object), labels))
    return results
