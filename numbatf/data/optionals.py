"""An element that may be absent."""

from __future__ import annotations

from typing import Any

from numbatf.data import structure
from numbatf.data.composites import TypeSpec
from numbatf.data.running import consuming
from numbatf.graph.tensor import Tensor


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
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.value_structure)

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

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        """An Optional that has nothing."""
        return Optional.none_from_structure(element_spec)

    @property
    def element_spec(self) -> Any:
        """The spec of the element."""
        return self.value_structure

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is an element."""
        return consuming.HAS_VALUE(self._variant_tensor, name=name)

    def get_value(self, name: str | None = None) -> Any:
        """The element. If there is none, a run raises InvalidArgumentError."""
        spec = self.value_structure
        tensors = consuming.GET_VALUE(self._variant_tensor, name=name, **structure.flat(spec))
        return structure.from_tensors(spec, tensors)


class OptionalSpec(TypeSpec):
    """The spec of an Optional."""

    value_type = Optional

    def __init__(self, element_spec: Any) -> None:
        self._value_structure = element_spec

    def _key(self) -> tuple[Any, ...]:
        return (self._value_structure,)

    @staticmethod
    def from_value(value: Optional) -> OptionalSpec:
        """The spec of an Optional."""
        return value._type_spec


def get_next_as_optional(iterator: Any) -> Optional:
    """The iterator's next element, or nothing at its end."""
    spec = iterator.element_spec
    return Optional._of(
        consuming.GET_OPTIONAL(iterator._iterator_resource, **structure.flat(spec)), spec
    )
