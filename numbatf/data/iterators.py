"""Iterators, which give a dataset's elements to a graph, one in each run."""

from __future__ import annotations

from typing import Any

from numbatf import ops
from numbatf.data import structure
from numbatf.data.running import consuming
from numbatf.data.running.functions import VARIABLE_HANDLE, Function
from numbatf.graph import dtypes
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Operation, Tensor


class Described:
    """What has an `element_spec`, with TensorFlow 1's three views of it."""

    _element_spec: Any

    @property
    def element_spec(self) -> Any:
        """The structure of an element, with a spec for each component."""
        return self._element_spec

    @property
    def output_types(self) -> Any:
        """The dtype of each component of an element."""
        return structure.types_of(self.element_spec)

    @property
    def output_shapes(self) -> Any:
        """The static shape of each component of an element."""
        return structure.shapes_of(self.element_spec)

    @property
    def output_classes(self) -> Any:
        """The class of each component of an element, such as Tensor or SparseTensor."""
        return structure.classes_of(self.element_spec)


class Iterator(Described):
    """A place in a dataset. Each Session has its own."""

    def __init__(
        self,
        iterator_resource: Tensor,
        initializer: Operation | None,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        if output_types is None or output_shapes is None or output_classes is None:
            raise ValueError("output_types, output_shapes and output_classes must all be given")
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self._element_spec = structure.described(output_types, output_shapes, output_classes)
        self._string_handle = consuming.TO_STRING(iterator_resource)
        ops.add_to_collection("iterators", iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        """An iterator that `make_initializer` can start on any dataset of this structure."""
        spec = structure.described(output_types, output_shapes, output_classes)
        return _iterator(consuming.ITERATOR(shared_name=shared_name, **structure.flat(spec)), spec)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """Stands for the iterator whose `string_handle()` is fed to `string_handle`."""
        spec = structure.described(output_types, output_shapes, output_classes)
        return _iterator(consuming.FROM_STRING(string_handle, **structure.flat(spec)), spec)

    @property
    def initializer(self) -> Operation:
        """The op that puts the iterator at the start of its dataset."""
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer. Use make_initializer().")
        return self._initializer

    def make_initializer(self, dataset: Any, name: str | None = None) -> Operation:
        """An op that puts the iterator at the start of `dataset`."""
        own, given = self.element_spec, dataset.element_spec
        pairs = zip(structure.leaves(own), structure.leaves_like(own, given), strict=True)
        if not all(type(a) is type(b) and a.is_compatible_with(b) for a, b in pairs):
            raise TypeError(f"The iterator gives {own}, but the dataset has {given}")
        with ops.name_scope(name, "make_initializer") as scope:
            return consuming.MAKE_ITERATOR(
                dataset._variant_tensor, self._iterator_resource, name=scope
            )

    def get_next(self, name: str | None = None) -> Any:
        """The next element. After the last, a run raises OutOfRangeError."""
        spec = self.element_spec
        tensors = consuming.GET_NEXT(self._iterator_resource, name=name, **structure.flat(spec))
        return structure.from_tensors(spec, tensors)

    def string_handle(self, name: str | None = None) -> Tensor:
        """A string that names this iterator within a Session."""
        if name is None:
            return self._string_handle
        return consuming.TO_STRING(self._iterator_resource, name=name)


def _iterator(resource: Tensor, spec: Any, initializer: Operation | None = None) -> Iterator:
    views = structure.types_of(spec), structure.shapes_of(spec), structure.classes_of(spec)
    return Iterator(resource, initializer, *views)


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Iterator:
    """An iterator that starts, or starts again, when its `initializer` is run."""
    if get_default_graph().is_eager:
        raise RuntimeError("In eager execution an iterator needs no initializer: use iter(dataset)")
    spec = dataset.element_spec
    resource = consuming.ITERATOR(shared_name=shared_name, **structure.flat(spec))
    return _iterator(resource, spec, consuming.MAKE_ITERATOR(dataset._variant_tensor, resource))


def make_one_shot_iterator(dataset: Any) -> Any:
    """An iterator that needs no initializer, and so can use no placeholder, variable or table."""
    if get_default_graph().orders_effects:
        return iter(dataset)
    variant, spec = dataset._variant_tensor, dataset.element_spec
    if variant.graph is not get_default_graph():
        raise ValueError(f"{dataset} is from another graph than the default one")
    pending, seen = [variant.op], {variant.op}
    while pending:
        op = pending.pop()
        is_state = op.type == "VariableV2" or any(y.dtype is dtypes.resource for y in op.outputs)
        if op.type == "Placeholder" or (is_state and op.definition is not VARIABLE_HANDLE):
            raise ValueError(
                f"Failed to create a one-shot iterator: the dataset depends on '{op.name}' "
                f"({op.type}). Use make_initializable_iterator() for it."
            )
        pending += (new := {*op.control_inputs, *(x.op for x in op.inputs)} - seen)
        seen |= new
    factory = Function(list(seen), [], [variant])
    return _iterator(consuming.ONE_SHOT(dataset_factory=factory, **structure.flat(spec)), spec)


def get_structure(dataset_or_iterator: Any) -> Any:
    """The `element_spec`."""
    if not hasattr(dataset_or_iterator, "element_spec"):
        raise TypeError(f"Expected a Dataset or an Iterator, not {dataset_or_iterator!r}")
    return dataset_or_iterator.element_spec


def get_output_types(dataset_or_iterator: Any) -> Any:
    """The dtype of each component of an element."""
    return structure.types_of(get_structure(dataset_or_iterator))


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """The static shape of each component of an element."""
    return structure.shapes_of(get_structure(dataset_or_iterator))


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """The class of each component of an element."""
    return structure.classes_of(get_structure(dataset_or_iterator))
