"""Tables between words and their ids."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.dtypes import DType
from numbatf.graph.scopes import name_scope
from numbatf.graph.tensor import Operation, Tensor
from numbatf.tables.initializers import (
    KeyValueTensorInitializer,
    TextFileIdTableInitializer,
    TextFileStringTableInitializer,
)
from numbatf.tables.maps import LookupInterface, StaticHashTable, on_values
from numbatf.tables.table_ops import LINE_NUMBER, WHOLE_LINE

__all__ = [
    "FastHashSpec",
    "HasherSpec",
    "IdTableWithHashBuckets",
    "StrongHashSpec",
    "index_table_from_file",
    "index_table_from_tensor",
    "index_to_string",
    "index_to_string_table_from_file",
    "index_to_string_table_from_tensor",
    "string_to_index",
    "string_to_index_table_from_file",
    "string_to_index_table_from_tensor",
]


class HasherSpec(NamedTuple):
    """How unknown words get their buckets: by "fasthash", "legacy", or "stronghash" with a key."""

    hasher: str
    key: Any


FastHashSpec = HasherSpec("fasthash", None)


class StrongHashSpec(HasherSpec):
    """Hashing by SipHash, whose key is two integers."""

    def __new__(cls, key: Sequence[int]) -> "StrongHashSpec":
        if len(key) != 2:
            raise ValueError(f"The key must be two integers, not {key}")
        return tuple.__new__(cls, ("stronghash", key))


def _stored_as(key_dtype: Any) -> DType:
    dtype = dtypes.as_dtype(key_dtype).base_dtype
    if not dtype.is_integer and dtype is not dtypes.string:
        raise TypeError(f"A vocabulary's keys must be strings or integers, not {dtype.name}")
    return dtypes.int64 if dtype.is_integer else dtype


class IdTableWithHashBuckets(LookupInterface):
    """The ids of `table`, which may be None, and after them buckets for the words it lacks."""

    def __init__(
        self,
        table: Any,
        num_oov_buckets: int,
        hasher_spec: HasherSpec = FastHashSpec,
        name: str | None = None,
        key_dtype: Any = None,
    ) -> None:
        if key_dtype is None:
            key_dtype = dtypes.string if table is None else table.key_dtype
        super().__init__(key_dtype, dtypes.int64)
        self._stored = _stored_as(key_dtype)
        if table is None and num_oov_buckets <= 0:
            raise ValueError("num_oov_buckets must be positive if there is no table")
        if table is not None and (table.key_dtype, table.value_dtype) != (
            self._stored,
            dtypes.int64,
        ):
            raise TypeError(f"The table must be from {self._stored.name} to int64")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"hasher_spec must be a HasherSpec, not {hasher_spec!r}")
        self._table, self._buckets, self._hasher = table, num_oov_buckets, hasher_spec
        self._name = name.rstrip("/") if name else "hash_bucket" if table is None else table.name
        if table is not None:
            self.resource_handle = table.resource_handle

    @property
    def name(self) -> str:
        return self._name.rpartition("/")[2]

    @property
    def initializer(self) -> Operation:
        return ops.no_op("init") if self._table is None else self._table.initializer

    init = initializer

    def size(self, name: str | None = None) -> Tensor:
        with name_scope(name, f"{self.name}_Size"):
            known = ops.constant(0, dtypes.int64) if self._table is None else self._table.size()
            return known + self._buckets

    def _bucket(self, keys: Tensor) -> Tensor:
        words = keys if keys.dtype.base_dtype is dtypes.string else ops.as_string(keys)
        hasher, key = self._hasher
        if hasher == "stronghash":
            return ops.string_to_hash_bucket_strong(words, self._buckets, list(key), "hash_bucket")
        if hasher not in ("fasthash", "legacy"):
            raise ValueError(f"Unknown hasher {hasher}")
        plain = ops.string_to_hash_bucket if hasher == "legacy" else ops.string_to_hash_bucket_fast
        return plain(words, self._buckets, name="hash_bucket")

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        def find(dense: Any) -> Tensor:
            dense = ops.cast(self._keys(dense), self._stored)
            if not self._buckets:
                return self._table.lookup(dense, name)
            with name_scope(name, f"{self.name}_Lookup"):
                buckets = self._bucket(dense)
                if self._table is None:
                    return buckets
                ids = self._table.lookup(dense)
                is_known = ops.not_equal(ids, self._table.default_value)
                return ops.where_v2(is_known, ids, buckets + self._table.size())

        return on_values(find, keys)


class StaticVocabularyTable(IdTableWithHashBuckets):
    """The ids that `initializer` gives, and after them `num_oov_buckets` for all other words."""

    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be positive, not {num_oov_buckets}")
        table = None if initializer is None else StaticHashTable(initializer, -1)
        super().__init__(table, num_oov_buckets, name=name, key_dtype=lookup_key_dtype)


def _ids(initializer: Any, default: int, buckets: int, hasher: HasherSpec, key_dtype: Any) -> Any:
    if buckets < 0:
        raise ValueError(f"num_oov_buckets cannot be negative, as {buckets} is")
    table = StaticHashTable(initializer, default)
    is_plain = not buckets and key_dtype == initializer.key_dtype
    return table if is_plain else IdTableWithHashBuckets(table, buckets, hasher, None, key_dtype)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = WHOLE_LINE,
    value_column_index: int = LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    """A table from each line of a file to its number. Other words get a bucket or the default."""
    columns = key_column_index, value_column_index
    with name_scope(name, "string_to_index"):
        initializer = TextFileIdTableInitializer(
            vocabulary_file, *columns, vocab_size, delimiter, "table_init", _stored_as(key_dtype)
        )
        return _ids(initializer, default_value, num_oov_buckets, hasher_spec, key_dtype)


def _numbered(words: Any, dtype: Any) -> tuple[Tensor, Tensor]:
    if words is None:
        raise ValueError("The vocabulary must be specified")
    words = ops.convert_to_tensor(words, None if dtype.is_integer else dtype)
    if words.dtype.is_integer != dtype.is_integer:
        raise ValueError(f"Expected a vocabulary of {dtype.name}, got {words.dtype.name}")
    return ops.cast(words, dtype), ops.to_int64(ops.range(ops.size(words)))


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table from each word of a vector to its place. Others get a bucket or the default."""
    with name_scope(name, "string_to_index"):
        words, ids = _numbered(mapping, _stored_as(dtype))
        initializer = KeyValueTensorInitializer(words, ids, name="table_init")
        return _ids(initializer, default_value, num_oov_buckets, hasher_spec, dtype)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: str | None = None,
    key_column_index: int = LINE_NUMBER,
    value_column_index: int = WHOLE_LINE,
    delimiter: str = "\t",
) -> StaticHashTable:
    """A table from the number of each line of a file to its text."""
    columns = key_column_index, value_column_index
    with name_scope(name, "index_to_string"):
        initializer = TextFileStringTableInitializer(
            vocabulary_file, *columns, vocab_size, delimiter, "table_init"
        )
        return StaticHashTable(initializer, default_value)


def index_to_string_table_from_tensor(
    mapping: Any, default_value: Any = "UNK", name: str | None = None
) -> StaticHashTable:
    """A table from each place in a vector of strings to the string there."""
    with name_scope(name, "index_to_string"):
        words, ids = _numbered(mapping, dtypes.string)
        initializer = KeyValueTensorInitializer(ids, words, name="table_init")
        return StaticHashTable(initializer, default_value)


def string_to_index(
    tensor: Any, mapping: Any, default_value: int = -1, name: str | None = None
) -> Any:
    """Each string's place in `mapping`, through a new table."""
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(
    tensor: Any, mapping: Any, default_value: Any = "UNK", name: str | None = None
) -> Any:
    """The string at each place in `mapping`, through a new table."""
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)


string_to_index_table_from_file = index_table_from_file
string_to_index_table_from_tensor = index_table_from_tensor
