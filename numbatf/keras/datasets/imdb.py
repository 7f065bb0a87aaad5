"""Film reviews from IMDB, gathered by Andrew Maas and others, with words numbered by frequency."""

from typing import Any

import numpy as np

from numbatf.keras.datasets import _files, _texts

_CHECKSUM = "69664113be75683a8fe16e3ed0ab59fda8886cb3cd7ada244f7d9544e4676b9f"


def load_data(
    path: Any = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    cache_dir: Any = None,
    nb_words: int | None = None,
) -> _files.Split:
    """25,000 and 25,000 reviews as lists of numbers, with 1 for praise and 0 for blame.

    `index_from` is added to each rank. `oov_char` stands for those outside [skip_top, num_words).
    """
    place, random = (
        _files.found(path, "imdb.npz", _CHECKSUM, cache_dir),
        np.random.RandomState(seed),
    )
    parts = [
        _files.shuffled(random, *_files.arrays(place, f"x_{part}", f"y_{part}"))
        for part in ("train", "test")
    ]
    settings = nb_words or num_words, skip_top, maxlen, start_char, oov_char, index_from
    train, test = _texts.renumbered(parts, *settings)
    return train, test


def get_word_index(path: Any = "imdb_word_index.json") -> dict[str, int]:
    """The rank of each word."""
    return _files.word_index(path, "imdb_word_index.json", "md5:bfafd718b763782e994055a2d397834f")
