"""Lookup tables that datasets fill, and a dataset of a list."""

from collections.abc import Sequence
from typing import Any

from numbatf.data import structure
from numbatf.data.base import checked
from numbatf.data.dataset import Dataset
from numbatf.data.running import sources
from numbatf.graph import dtypes
from numbatf.graph.specs import TensorSpec
from numbatf.tables.initializers import KeyValueTensorInitializer
from numbatf.tables.maps import StaticHashTable
from numbatf.tables.vocabularies import FastHashSpec, HasherSpec, IdTableWithHashBuckets

__all__ = ["DatasetInitializer", "from_list", "index_table_from_dataset", "table_from_dataset"]

_ALL = 1 << 62


def from_list(elements: Sequence[Any], name: str | None = None) -> Dataset:
    """A dataset of these elements, which must have the same structure and dtypes."""
    if not isinstance(elements, list) or not elements:
        raise ValueError(f"elements must be a list that is not empty, not {elements!r:.200}")
    elements = list(map(structure.normalized, elements))
    spec, *others = map(structure.specs_of, elements)
    for other in others:
        spec = structure.relaxed(spec, other, "The elements")
    tensors = [x for element in elements for x in structure.to_tensors(spec, element)]
    return Dataset._made(sources.LIST, spec, tensors)


class DatasetInitializer(KeyValueTensorInitializer):
    """The entries of a table are a dataset's pairs of scalars, of which there is at least one."""

    def __init__(self, dataset: Dataset) -> None:
        spec = checked(dataset, "dataset").element_spec
        is_pair = type(spec) is tuple and len(spec) == 2
        if not is_pair or not all(isinstance(x, TensorSpec) and not x.shape.rank for x in spec):
            raise ValueError(f"The elements must be pairs of a key and a value, not {spec}")
        self.dataset = dataset
        super().__init__(*dataset.batch(_ALL).get_single_element())


def table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table of a dataset's first `vocab_size` pairs, with buckets for other keys if asked."""
    if num_oov_buckets < 0 or (vocab_size is not None and vocab_size < 1):
        raise ValueError("num_oov_buckets cannot be negative, and vocab_size must be positive")
    entries = DatasetInitializer(dataset if vocab_size is None else dataset.take(vocab_size))
    if default_value is None:
        default_value = "" if entries.value_dtype is dtypes.string else -1
    table = StaticHashTable(entries, default_value, name)
    if not num_oov_buckets:
        return table
    return IdTableWithHashBuckets(table, num_oov_buckets, hasher_spec, key_dtype=key_dtype)


def index_table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> Any:
    """A table from each element of a dataset to its position."""
    pairs = checked(dataset, "dataset").enumerate().map(lambda at, key: (key, at))
    options = num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name
    return table_from_dataset(pairs, *options)
