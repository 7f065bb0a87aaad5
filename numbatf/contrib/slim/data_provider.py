"""What hands a model its input, item by item."""

from collections.abc import Mapping, Sequence
from typing import Any


class DataProvider:
    """Tensors by the names of their items."""

    def __init__(self, items_to_tensors: Mapping[str, Any], num_samples: int) -> None:
        self._tensors, self._num_samples = items_to_tensors, num_samples

    def get(self, items: Sequence[str]) -> list[Any]:
        """The tensor of each item."""
        if not isinstance(items, list | tuple):
            raise ValueError("items must be a list or tuple")
        for item in items:
            if item not in self._tensors:
                raise ValueError(f"There is no item {item!r}, only {self.list_items()}")
        return [self._tensors[item] for item in items]

    def list_items(self) -> list[str]:
        """The names that `get` takes."""
        return list(self._tensors)

    def num_samples(self) -> int:
        """How many examples the data set has."""
        return self._num_samples
