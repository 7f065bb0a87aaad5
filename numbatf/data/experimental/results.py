"""Other ways than `get_next` to have something from a dataset."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.data.base import checked, path_tensor
from numbatf.data.composites import RaggedTensorSpec, SparseTensorSpec
from numbatf.data.dataset import Dataset
from numbatf.data.optionals import Optional, get_next_as_optional
from numbatf.data.optionals import OptionalSpec as OptionalStructure
from numbatf.data.running import consuming
from numbatf.graph import dtypes
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Operation, Tensor

__all__ = [
    "Optional",
    "OptionalStructure",
    "RaggedTensorStructure",
    "SparseTensorStructure",
    "TFRecordWriter",
    "TensorStructure",
    "cardinality",
    "from_variant",
    "get_next_as_optional",
    "get_single_element",
    "to_variant",
]


def TensorStructure(dtype: Any, shape: Any) -> TensorSpec:
    """The older way to make a TensorSpec."""
    return TensorSpec(shape, dtype)


def SparseTensorStructure(dtype: Any, shape: Any) -> SparseTensorSpec:
    """The older way to make a SparseTensorSpec."""
    return SparseTensorSpec(shape, dtype)


def RaggedTensorStructure(dtype: Any, shape: Any, ragged_rank: int) -> RaggedTensorSpec:
    """The older way to make a RaggedTensorSpec."""
    return RaggedTensorSpec(shape, dtype, ragged_rank)


def get_single_element(dataset: Dataset) -> Any:
    """`Dataset.get_single_element`."""
    return checked(dataset, "dataset").get_single_element()


def cardinality(dataset: Dataset) -> Tensor:
    """`Dataset.cardinality`."""
    return checked(dataset, "dataset").cardinality()


def to_variant(dataset: Dataset) -> Tensor:
    """The tensor that stands for a dataset."""
    return checked(dataset, "dataset")._variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    """The dataset that a tensor stands for, given its `element_spec`."""
    return Dataset._of(variant, structure)


class TFRecordWriter:
    """Writes a dataset of strings to a file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        kind = "" if compression_type is None else compression_type
        self._path = path_tensor(filename, "filename")
        self._kind = ops.convert_to_tensor(kind, dtypes.string, "compression_type")

    def write(self, dataset: Dataset) -> Operation:
        """An op that writes each element as a record."""
        spec = checked(dataset, "dataset").element_spec
        if not isinstance(spec, TensorSpec) or not TensorSpec([], "string").is_compatible_with(
            spec
        ):
            raise TypeError(f"A TFRecordWriter takes a dataset of string scalars, not {spec}")
        return consuming.TO_RECORDS(dataset._variant_tensor, self._path, self._kind)
