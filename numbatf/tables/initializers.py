"""Where the entries of a table that never changes come from."""

import os
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.graph import get_default_graph
from numbatf.graph.scopes import GraphKeys, name_scope
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime.modes import executing_eagerly_outside_functions
from numbatf.tables import table_ops
from numbatf.tables.table_ops import LINE_NUMBER, WHOLE_LINE

__all__ = [
    "KeyValueTensorInitializer",
    "TableInitializerBase",
    "TextFileIdTableInitializer",
    "TextFileIndex",
    "TextFileInitializer",
    "TextFileStringTableInitializer",
]


class TableInitializerBase:
    """Fills a table. A subclass says how, with `initialize`."""

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    def _is_at_hand(self) -> bool:
        """Whether it needs no tensor of a graph."""
        return all(x.graph.is_eager for x in vars(self).values() if isinstance(x, Tensor))

    def initialize(self, table: Any) -> Operation:
        """The op that fills `table`, which `tables_initializer` also runs."""
        raise NotImplementedError

    def _handle(self, table: Any) -> Tensor:
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError("The table and its initializer must have the same dtypes")
        return table.resource_handle


def _collected(op: Operation) -> Operation:
    if not get_default_graph().orders_effects:  # or else it runs without being asked
        ops.add_to_collection(GraphKeys.TABLE_INITIALIZERS, op)
    return op


def lasting(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """A tensor that outlives the tf.function which is being traced, if its value is known."""
    tensor = ops.convert_to_tensor(value, dtype, name)
    if get_default_graph().is_eager or not executing_eagerly_outside_functions():
        return tensor
    known = ops.get_static_value(tensor)
    return tensor if known is None else EagerTensor(np.asarray(known, order="C"), tensor.dtype)


class KeyValueTensorInitializer(TableInitializerBase):
    """The entries are a vector of keys and one of values."""

    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        self._keys = lasting(keys, key_dtype, "keys")
        self._values = lasting(values, value_dtype, "values")
        self._name = name or "key_value_init"
        super().__init__(self._keys.dtype.base_dtype, self._values.dtype.base_dtype)

    def initialize(self, table: Any) -> Operation:
        with name_scope(self._name, values=[self._keys]):
            return _collected(table_ops.IMPORT(self._handle(table), self._keys, self._values))


class TextFileIndex:
    """What a key or a value may be, besides the column with some number."""

    WHOLE_LINE, LINE_NUMBER = WHOLE_LINE, LINE_NUMBER


class TextFileInitializer(TableInitializerBase):
    """An entry for each line of a file, or for the first `vocab_size`.

    An index is the number of a column, or a TextFileIndex.
    """

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if not isinstance(filename, Tensor) and not filename:
            raise ValueError("A TextFileInitializer needs a filename")
        for index, dtype in (key_index, self.key_dtype), (value_index, self.value_dtype):
            if index < WHOLE_LINE:
                raise ValueError(f"An index must be a column or a TextFileIndex, not {index}")
            if index == LINE_NUMBER and dtype is not dtypes.int64:
                raise ValueError(f"A line's number is an int64, not {dtype.name}")
            if index == WHOLE_LINE and not (dtype.is_integer or dtype is dtypes.string):
                raise ValueError(f"A whole line is a string or an integer, not {dtype.name}")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"vocab_size must be positive, not {vocab_size}")
        self._filename = os.fspath(filename) if isinstance(filename, os.PathLike) else filename
        if isinstance(filename, Tensor):
            self._filename = lasting(filename, dtypes.string)
        self._name = name
        self._attrs = {
            "key_index": int(key_index),
            "value_index": int(value_index),
            "vocab_size": vocab_size and int(vocab_size),
            "delimiter": delimiter,
            "offset": int(value_index_offset),
        }

    def initialize(self, table: Any) -> Operation:
        with name_scope(self._name, "text_file_init", [table.resource_handle]):
            path = ops.convert_to_tensor(self._filename, dtypes.string, "asset_filepath")
            if (
                not path.graph.orders_effects and path.op.type == "Const"
            ):  # a SavedModel then takes the file along
                ops.add_to_collection(GraphKeys.ASSET_FILEPATHS, path)
            return _collected(table_ops.FROM_TEXT(self._handle(table), path, **self._attrs))


class TextFileStringTableInitializer(TextFileInitializer):
    """From each line's number to its text, unless columns are given."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = LINE_NUMBER,
        value_column_index: int = WHOLE_LINE,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_string_table_init",
    ) -> None:
        entry = dtypes.int64, key_column_index, dtypes.string, value_column_index
        super().__init__(filename, *entry, vocab_size, delimiter, name)


class TextFileIdTableInitializer(TextFileInitializer):
    """From each line's text to its number, unless columns are given."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = WHOLE_LINE,
        value_column_index: int = LINE_NUMBER,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        entry = key_dtype, key_column_index, dtypes.int64, value_column_index
        super().__init__(filename, *entry, vocab_size, delimiter, name)
