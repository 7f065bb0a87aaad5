"""tf.keras.preprocessing.text"""

import functools
import hashlib
import json
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
_SETTINGS = "num_words", "filters", "lower", "split", "char_level", "oov_token", "document_count"
_TABLES = "word_counts", "word_docs", "index_docs", "index_word", "word_index"


@functools.lru_cache(maxsize=16)
def _translation(filters: str, split: str) -> dict[int, str]:
    return dict.fromkeys(map(ord, filters), split)


def text_to_word_sequence(
    input_text: str, filters: str = _FILTERS, lower: bool = True, split: str = " "
) -> list[str]:
    """The words of a text. Each character of `filters` also separates words."""
    text = input_text.lower() if lower else input_text
    return list(filter(None, text.translate(_translation("".join(filters), split)).split(split)))


def hashing_trick(
    text: str,
    n: int,
    hash_function: Any = None,
    filters: str = _FILTERS,
    lower: bool = True,
    split: str = " ",
    analyzer: Any = None,
) -> list[int]:
    """Each word's hash, from 1 to n - 1. "md5" is the same in every run, and the default is not."""

    def hashed(word: str) -> int:
        if hash_function == "md5":
            return int(hashlib.md5(word.encode(), usedforsecurity=False).hexdigest(), 16)
        return (hash_function or hash)(word)

    words = analyzer(text) if analyzer else text_to_word_sequence(text, filters, lower, split)
    return [hashed(word) % (n - 1) + 1 for word in words]


def one_hot(
    input_text: str,
    n: int,
    filters: str = _FILTERS,
    lower: bool = True,
    split: str = " ",
    analyzer: Any = None,
) -> list[int]:
    """`hashing_trick`, with Python's own hash."""
    return hashing_trick(input_text, n, hash, filters, lower, split, analyzer)


class Tokenizer:
    """Numbers words from 1, the commonest first. Only numbers below `num_words` are used."""

    def __init__(
        self,
        num_words: int | None = None,
        filters: str = _FILTERS,
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: Any = None,
        analyzer: Any = None,
        *,
        document_count: int = 0,
        nb_words: int | None = None,
    ) -> None:
        self.num_words, self.filters, self.lower = nb_words or num_words, filters, lower
        self.split, self.char_level, self.oov_token = split, char_level, oov_token
        self.analyzer, self.document_count = analyzer, document_count
        self.word_counts: dict[Any, int] = OrderedDict()
        self.word_docs: dict[Any, int] = defaultdict(int)
        self.index_docs: dict[int, int] = defaultdict(int)
        self.word_index: dict[Any, int] = {}
        self.index_word: dict[int, Any] = {}

    def _words(self, text: Any) -> Any:
        if isinstance(text, list):
            return [word.lower() for word in text] if self.lower else text
        if self.char_level:
            return text.lower() if self.lower else text
        if self.analyzer is not None:
            return self.analyzer(text)
        if not isinstance(text, str):
            raise TypeError(f"A text must be a str or a list of words, not {text!r:.60}")
        return text_to_word_sequence(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: Iterable[Any]) -> None:
        """Counts the words of more texts, and numbers all the words again."""
        counts, documents = Counter(self.word_counts), Counter(self.word_docs)
        for words in map(self._words, texts):
            self.document_count += 1
            counts.update(words)
            documents.update(dict.fromkeys(words).keys())
        self.word_counts.update(counts)
        self.word_docs.update(documents)
        ranked = [self.oov_token] * (self.oov_token is not None)
        ranked += [word for word, _ in counts.most_common()]
        self.word_index = {word: at for at, word in enumerate(ranked, 1)}
        self.index_word = {at: word for word, at in self.word_index.items()}
        self.index_docs.update({self.word_index[word]: n for word, n in documents.items()})

    def fit_on_sequences(self, sequences: Any) -> None:
        """Counts how many sequences have each number, for the mode "tfidf"."""
        self.document_count += len(sequences)
        for sequence in sequences:
            for number in set(sequence):
                self.index_docs[number] += 1

    def _in_use(self, numbers: Iterable[int | None]) -> list[Any]:
        """With the number of `oov_token`, or else nothing, in place of the others."""
        limit, other = self.num_words or float("inf"), self.word_index.get(self.oov_token)
        if self.oov_token is None:
            return [n for n in numbers if n is not None and n < limit]
        return [n if n is not None and n < limit else other for n in numbers]

    def texts_to_sequences_generator(self, texts: Iterable[Any]) -> Iterator[list[int]]:
        """Yields each text as the numbers of its words."""
        return (self._in_use(map(self.word_index.get, self._words(text))) for text in texts)

    def texts_to_sequences(self, texts: Iterable[Any]) -> list[list[int]]:
        """Each text as the numbers of its words."""
        return list(self.texts_to_sequences_generator(texts))

    def sequences_to_texts_generator(self, sequences: Iterable[Any]) -> Iterator[str]:
        """Yields each sequence of numbers as its words, with spaces between."""
        for sequence in sequences:
            known = (n if n in self.index_word else None for n in map(int, sequence))
            yield " ".join(self.index_word[n] for n in self._in_use(known))

    def sequences_to_texts(self, sequences: Iterable[Any]) -> list[str]:
        """Each sequence of numbers as its words, with spaces between."""
        return list(self.sequences_to_texts_generator(sequences))

    def texts_to_matrix(self, texts: Iterable[Any], mode: str = "binary") -> np.ndarray:
        """`sequences_to_matrix` of `texts_to_sequences`."""
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def sequences_to_matrix(self, sequences: Any, mode: str = "binary") -> np.ndarray:
        """A row for each sequence, a column for each word: "binary", "count", "freq", "tfidf"."""
        if mode not in ("binary", "count", "freq", "tfidf"):
            raise ValueError(f"mode must be 'binary', 'count', 'freq' or 'tfidf', not {mode!r}")
        if not (self.num_words or self.word_index) or (mode == "tfidf" and not self.document_count):
            raise ValueError("Fit the Tokenizer on some texts first")
        width = self.num_words or len(self.word_index) + 1
        matrix = np.zeros((len(sequences), width))
        for row, sequence in zip(matrix, sequences, strict=True):
            numbers = np.asarray(sequence, np.int64)
            columns, counts = np.unique(numbers[numbers < width], return_counts=True)
            if mode == "tfidf":
                documents = np.array([self.index_docs.get(n, 0) for n in columns.tolist()])
                row[columns] = (1 + np.log(counts)) * np.log1p(
                    self.document_count / (1 + documents)
                )
            else:
                row[columns] = (
                    1 if mode == "binary" else counts / (1 if mode == "count" else len(numbers))
                )
        return matrix

    def get_config(self) -> dict[str, Any]:
        """The settings, and each table as JSON."""
        tables = {name: json.dumps(getattr(self, name)) for name in _TABLES}
        return {name: getattr(self, name) for name in _SETTINGS} | tables

    def to_json(self, **kwargs: Any) -> str:
        """JSON from which `tokenizer_from_json` makes an equal Tokenizer."""
        return json.dumps(
            {"class_name": type(self).__name__, "config": self.get_config()}, **kwargs
        )


def tokenizer_from_json(json_string: str) -> Tokenizer:
    """The Tokenizer that `to_json` described."""
    config = json.loads(json_string)["config"]
    tokenizer = Tokenizer(**{name: config[name] for name in _SETTINGS})
    for name in _TABLES:
        key = int if name.startswith("index") else str
        getattr(tokenizer, name).update({key(k): v for k, v in json.loads(config[name]).items()})
    return tokenizer
