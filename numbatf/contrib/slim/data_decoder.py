"""What turns a record into tensors."""

import abc
from collections.abc import Sequence
from typing import Any


class DataDecoder(abc.ABC):
    """Decodes named items, such as "image" and "label", from a record."""

    @abc.abstractmethod
    def decode(self, data: Any, items: Sequence[str]) -> list[Any]:
        """A tensor for each of the items."""

    @abc.abstractmethod
    def list_items(self) -> list[str]:
        """The names of the items that it can decode."""
