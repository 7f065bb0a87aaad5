"""Other ways than `get_next` to have something from a dataset."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.data import structure
from numbatf.data.composites import RaggedTensorSpec, SparseTensorSpec, TypeSpec
from numbatf.data.dataset import Dataset, checked, path_tensor
from numbatf.data.iterators import Iterator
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


class Optional:
    """An element, or nothing."""

    _variant_tensor: Tensor
    value_structure: Any

    @staticmethod
    def _of(variant: Tensor, spec: Any) -> Optional:
        optional = Optional()
        optional._variant_tensor, optional.value_structure = variant, spec
        return optional

    @property
    def _type_spec(self) -> OptionalStructure:
        return OptionalStructure(self.value_structure)

    @staticmethod
    def from_value(value: Any) -> Optional:
        """An Optional that has `value`."""
        element = structure.normalized(value)
        spec = structure.specs_of(element)
        return Optional._of(consuming.OPTIONAL(structure.to_tensors(spec, element)), spec)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        """An Optional that has nothing."""
        return Optional._of(consuming.NO_VALUE(), value_structure)

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is an element."""
        return consuming.HAS_VALUE(self._variant_tensor, name=name)

    def get_value(self, name: str | None = None) -> Any:
        """The element. If there is none, a run raises InvalidArgumentError."""
        spec = self.value_structure
        tensors = consuming.GET_VALUE(self._variant_tensor, name=name, **structure.flat(spec))
        return structure.from_tensors(spec, tensors)


class OptionalStructure(TypeSpec):
    """The spec of an Optional."""

    value_type = Optional

    def __init__(self, value_structure: Any) -> None:
        self._value_structure = value_structure

    def _key(self) -> tuple[Any, ...]:
        return (self._value_structure,)


def TensorStructure(dtype: Any, shape: Any) -> TensorSpec:
    """The older way to make a TensorSpec."""
    return TensorSpec(shape, dtype)


def SparseTensorStructure(dtype: Any, shape: Any) -> SparseTensorSpec:
    """The older way to make a SparseTensorSpec."""
    return SparseTensorSpec(shape, dtype)


def RaggedTensorStructure(dtype: Any, shape: Any, ragged_rank: int) -> RaggedTensorSpec:
    """The older way to make a RaggedTensorSpec."""
    return RaggedTensorSpec(shape, dtype, ragged_rank)


def get_next_as_optional(iterator: Iterator) -> Optional:
    """The iterator's next element, or nothing at its end."""
    spec = iterator.element_spec
    return Optional._of(
        consuming.GET_OPTIONAL(iterator._iterator_resource, **structure.flat(spec)), spec
    )


def get_single_element(dataset: Dataset) -> Any:
    """The element of a dataset that has just one."""
    spec = checked(dataset, "dataset").element_spec
    tensors = consuming.SINGLE_ELEMENT(dataset._variant_tensor, **structure.flat(spec))
    return structure.from_tensors(spec, tensors)


def cardinality(dataset: Dataset) -> Tensor:
    """The number of elements, or else INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
    return consuming.CARDINALITY(to_variant(dataset))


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
