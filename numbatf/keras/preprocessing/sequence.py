"""tf.keras.preprocessing.sequence"""

import json
import random
from typing import Any

import numpy as np

from numbatf.keras.utils.arrays import pad_sequences as pad_sequences
from numbatf.keras.utils.sequences import Sequence


def make_sampling_table(size: int, sampling_factor: float = 1e-5) -> np.ndarray:
    """word2vec's chance of keeping the word of each rank, if frequencies follow Zipf's law."""
    rank = np.maximum(np.arange(size), 1)
    rarity = rank * (np.log(rank) + 0.577) + 0.5 - 1 / (12 * rank)
    return np.minimum(1.0, np.sqrt(sampling_factor * rarity))


def skipgrams(
    sequence: Any,
    vocabulary_size: int,
    window_size: int = 4,
    negative_samples: float = 1.0,
    shuffle: bool = True,
    categorical: bool = False,
    sampling_table: Any = None,
    seed: int | None = None,
) -> tuple[list[Any], list[Any]]:
    """Pairs of words, and their labels: 1 for neighbours, and 0 for a random pair. 0 is no word."""
    words = sequence if isinstance(sequence, list) else list(np.asarray(sequence))
    pairs = []
    for at, word in enumerate(words):
        if word and (sampling_table is None or sampling_table[word] >= random.random()):
            near = words[max(0, at - window_size) : at] + words[at + 1 : at + window_size + 1]
            pairs += [[word, other] for other in near if other]
    labels: list[Any] = [1] * len(pairs)
    if negative_samples > 0:
        firsts = [pair[0] for pair in pairs]
        random.shuffle(firsts)
        for at in range(int(len(firsts) * negative_samples)):
            pairs.append([firsts[at % len(firsts)], random.randint(1, int(vocabulary_size - 1))])
            labels.append(0)
    if shuffle:
        seed = random.randint(0, 10**7) if seed is None else seed
        for items in pairs, labels:
            random.Random(seed).shuffle(items)
    return pairs, [[1 - label, label] for label in labels] if categorical else labels


class TimeseriesGenerator(Sequence):
    """Batches of windows of `length` steps, each with the target at the step that follows it."""

    def __init__(
        self,
        data: Any,
        targets: Any,
        length: int,
        sampling_rate: int = 1,
        stride: int = 1,
        start_index: int = 0,
        end_index: int | None = None,
        shuffle: bool = False,
        reverse: bool = False,
        batch_size: int = 128,
    ) -> None:
        if len(data) != len(targets):
            raise ValueError(f"There are {len(data)} steps of data, but {len(targets)} targets")
        self.data, self.targets, self.length = data, targets, length
        self.sampling_rate, self.stride, self.batch_size = sampling_rate, stride, batch_size
        self.start_index = start_index + length
        self.end_index = len(data) - 1 if end_index is None else end_index
        self.shuffle, self.reverse = shuffle, reverse
        if self.start_index > self.end_index:
            raise ValueError(f"No window of {length} steps fits before the index {self.end_index}")

    def _ends(self) -> range:
        return range(self.start_index, self.end_index + 1, self.stride)

    def __len__(self) -> int:
        return -(-len(self._ends()) // self.batch_size)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        ends: Any = self._ends()[index * self.batch_size :][: self.batch_size]
        if self.shuffle:
            ends = np.random.randint(self.start_index, self.end_index + 1, self.batch_size)
        windows = np.array(
            [self.data[end - self.length : end : self.sampling_rate] for end in ends]
        )
        targets = np.array([self.targets[end] for end in ends])
        return windows[:, ::-1] if self.reverse else windows, targets

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, with the data and the targets as JSON."""
        arrays = {
            key: json.dumps(np.asarray(vars(self)[key]).tolist()) for key in ("data", "targets")
        }
        return vars(self) | arrays | {"start_index": self.start_index - self.length}

    def to_json(self, **kwargs: Any) -> str:
        """The class's name and the config, as JSON."""
        return json.dumps(
            {"class_name": type(self).__name__, "config": self.get_config()}, **kwargs
        )
