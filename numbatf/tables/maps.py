"""The tables: those that are filled once, and those that change."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.scopes import GraphKeys, name_scope
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.sparsity.tensors import SparseTensor
from numbatf.ops.uneven.tensors import RaggedTensor
from numbatf.runtime.modes import executing_eagerly_outside_functions
from numbatf.tables import table_ops
from numbatf.tables.initializers import lasting

__all__ = [
    "HashTable",
    "InitializableLookupTableBase",
    "LookupInterface",
    "MutableDenseHashTable",
    "MutableHashTable",
]


def on_values(function: Callable[[Any], Tensor], keys: Any) -> Any:
    """`function` of a dense tensor, or of the values of a sparse or a ragged one."""
    if isinstance(keys, SparseTensor | RaggedTensor):
        return keys.with_values(on_values(function, keys.values))
    return function(keys)


def _home(can_leave: bool = True) -> AbstractContextManager[Any]:
    """A table that a tf.function makes is made once, outside it."""
    return (
        ops.init_scope() if can_leave and executing_eagerly_outside_functions() else nullcontext()
    )


class LookupInterface:
    """A map from keys of one dtype to values of another."""

    resource_handle: Tensor
    _eager_name = "hash_table"

    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    @property
    def name(self) -> str:
        handle = self.resource_handle
        return (self._eager_name if handle.graph.is_eager else handle.op.name).rpartition("/")[2]

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        raise NotImplementedError

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value of each key, or the default for a key that is not there."""
        raise NotImplementedError

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)

    def _keys(self, keys: Any) -> Tensor:
        found = keys.dtype.base_dtype if isinstance(keys, Tensor) else self.key_dtype
        if found is not self.key_dtype:
            raise TypeError(f"The keys must be {self.key_dtype.name}, but are {found.name}")
        return ops.convert_to_tensor(keys, self.key_dtype, "keys")


class _Stored(LookupInterface):
    """A table that one of the table ops holds."""

    _LOOKUP = "Lookup"

    def __init__(self, key_dtype: Any, value_dtype: Any, default_value: Any) -> None:
        super().__init__(key_dtype, value_dtype)
        self.default_value = lasting(default_value, self.value_dtype)
        self._types = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}

    def _scope(self, name: str | None, action: str) -> Any:
        return name_scope(name, f"{self.name}_{action}", [self.resource_handle])

    def size(self, name: str | None = None) -> Tensor:
        with self._scope(name, "Size"):
            return table_ops.SIZE(self.resource_handle)

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        def find(dense: Any) -> Tensor:
            return table_ops.FIND(self.resource_handle, self._keys(dense), self.default_value)

        with self._scope(name, self._LOOKUP):
            return on_values(find, keys)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys, and their values, in no set order."""
        with self._scope(name, "Export"):
            keys, values = table_ops.EXPORT(
                self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype
            )
        values.set_shape(keys.shape.concatenate(self.default_value.shape))
        return keys, values


class InitializableLookupTableBase(_Stored):
    """A table that is filled once, by running its `initializer` or `tables_initializer()`."""

    _shared_name: str | None = None
    _name: str | None = None

    def __init__(self, default_value: Any, initializer: Any) -> None:
        super().__init__(initializer.key_dtype, initializer.value_dtype, default_value)
        self.default_value.shape.assert_has_rank(0)
        self._eager_name = name = self._name or "hash_table"
        with _home(initializer._is_at_hand()):
            self.resource_handle = table_ops.HASH_TABLE(
                shared_name=self._shared_name, name=name, **self._types
            )
            self.initializer = self.init = initializer.initialize(self)


class StaticHashTable(InitializableLookupTableBase):
    """A table that never changes once its `initializer` has run."""

    def __init__(
        self,
        initializer: Any,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self._name = name
        super().__init__(default_value, initializer)


class HashTable(StaticHashTable):
    """A StaticHashTable. Those with one `shared_name` are the same table."""

    def __init__(
        self,
        initializer: Any,
        default_value: Any,
        shared_name: str | None = None,
        name: str | None = None,
    ) -> None:
        self._shared_name = shared_name
        super().__init__(initializer, default_value, name)


class MutableHashTable(_Stored):
    """A table that starts empty. Its values have the default's shape.

    With `checkpoint`, a Saver saves it along with the variables.
    """

    _LOOKUP = "lookup_table_find"

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype, default_value)
        shape = self.default_value.shape
        shape.assert_is_fully_defined()
        op, attrs = table_ops.MUTABLE, {}
        if shape.rank:
            op, attrs = table_ops.MUTABLE_OF_TENSORS, {"value_shape": shape}
        with _home():
            self.resource_handle, self._eager_name = op(name=name, **attrs, **self._types), name
        if checkpoint and not self.resource_handle.graph.is_eager:
            ops.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Operation:
        """An op that sets the value of each key."""
        with self._scope(name, "lookup_table_insert"):
            values = ops.convert_to_tensor(values, self.value_dtype, "values")
            return table_ops.INSERT(self.resource_handle, self._keys(keys), values)

    def remove(self, keys: Any, name: str | None = None) -> Operation:
        """An op that drops the entries of those of the keys that are there."""
        with self._scope(name, "lookup_table_remove"):
            return table_ops.REMOVE(self.resource_handle, self._keys(keys))

    def _serialize_to_tensors(self) -> dict[str, Tensor]:
        return dict(zip(("table-keys", "table-values"), self.export(), strict=True))

    def _restore_from_tensors(self, tensors: dict[str, Any]) -> Operation:
        keys = ops.constant(tensors["table-keys"], self.key_dtype)
        return table_ops.IMPORT(self.resource_handle, keys, tensors["table-values"])


class MutableDenseHashTable(MutableHashTable):
    """A MutableHashTable. The two special keys and the number of buckets are hints."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if ops.convert_to_tensor(empty_key, key_dtype).shape.rank:
            raise ValueError("numbatf's tables have scalar keys, so empty_key must be a scalar")
        super().__init__(key_dtype, value_dtype, default_value, name, checkpoint)

    insert_or_assign, erase = MutableHashTable.insert, MutableHashTable.remove
