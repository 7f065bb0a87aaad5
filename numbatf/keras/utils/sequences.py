"""The base of a program's own source of batches."""

from collections.abc import Iterator
from typing import Any

__all__ = ["PyDataset", "Sequence"]


class Sequence:
    """Batches by number. A subclass defines `__len__` and `__getitem__`.

    The constructor's arguments are Keras 3's hints, and a subclass need not call it.
    """

    def __init__(
        self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10
    ) -> None:
        self.workers, self.max_queue_size = workers, max_queue_size
        self.use_multiprocessing = use_multiprocessing

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def on_epoch_end(self) -> None:
        """Called by `fit` after each epoch, as a chance to shuffle."""

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


PyDataset = Sequence
