"""Newswires from the Reuters-21578 collection, with words numbered by frequency."""

from typing import Any

import numpy as np

from numbatf.keras.datasets import _files, _texts

_CHECKSUM = "d6586e694ee56d7a4e65172e12b3e987c03096cb01eab99753921ef915959916"
_TOPICS = """cocoa grain veg-oil earn acq wheat copper housing money-supply coffee sugar trade
reserves ship cotton carcass crude nat-gas cpi money-fx interest gnp meal-feed alum oilseed gold tin
strategic-metal livestock retail ipi iron-steel rubber heat jobs lei bop zinc orange pet-chem dlr
gas silver wpi hog lead"""


def load_data(
    path: Any = "reuters.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    test_split: float = 0.2,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    cache_dir: Any = None,
    nb_words: int | None = None,
) -> _files.Split:
    """11,228 newswires, numbered as in `imdb.load_data`, each with one of 46 topics."""
    x, y = _files.arrays(_files.found(path, "reuters.npz", _CHECKSUM, cache_dir), "x", "y")
    whole = _files.shuffled(np.random.RandomState(seed), x, y)
    numbering = start_char, oov_char, index_from
    (whole,) = _texts.renumbered([whole], nb_words or num_words, skip_top, maxlen, *numbering)
    return _files.split(*whole, test_split)


def get_word_index(path: Any = "reuters_word_index.json") -> dict[str, int]:
    """The rank of each word."""
    checksum = "md5:4d44cc38712099c9e383dc6e5f11a921"
    return _files.word_index(path, "reuters_word_index.json", checksum)


def get_label_names() -> tuple[str, ...]:
    """The topics, in the order of their numbers."""
    return tuple(_TOPICS.split())
