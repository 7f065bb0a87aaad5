"""An element's structure: tuples and dicts, with a spec at each leaf. A list is a tensor.

None may stand anywhere, and has no leaves.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from numbatf import ops
from numbatf.data.composites import RaggedTensorSpec, SparseTensorSpec, TypeSpec, spec_of
from numbatf.data.running.items import shared
from numbatf.graph import dtypes, nest, sizes
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.dtypes import DType
from numbatf.graph.shapes import TensorShape
from numbatf.graph.specs import TensorSpec
from numbatf.graph.tensor import Tensor
from numbatf.ops.sparsity.tensors import SparseTensor, as_sparse, is_sparse
from numbatf.ops.uneven.tensors import RaggedTensor, RaggedTensorValue, as_ragged_or_dense


def _is_branch(value: Any) -> bool:
    return value is None or (isinstance(value, tuple | Mapping) and not is_sparse(value))


def _children(value: Any) -> Sequence[Any]:
    return [value[key] for key in sorted(value)] if isinstance(value, Mapping) else value or ()


def leaves(value: Any) -> list[Any]:
    if not _is_branch(value):
        return [value]
    return [leaf for child in _children(value) for leaf in leaves(child)]


def leaves_like(form: Any, value: Any) -> list[Any]:
    """What `value` has where `form` has leaves. A list may stand for a tuple."""
    if not _is_branch(form):
        return [value]
    if form is None:
        return []
    kinds = Mapping if isinstance(form, Mapping) else tuple | list
    if not isinstance(value, kinds):
        raise TypeError(f"Expected a structure like {form!r}, but got {value!r:.200}")
    if len(value) != len(form) or (kinds is Mapping and set(value) != set(form)):
        raise ValueError(f"Expected a structure like {form!r}, but got {value!r:.200}")
    pairs = zip(_children(form), _children(value), strict=True)
    return [leaf for pair in pairs for leaf in leaves_like(*pair)]


def arranger(form: Any) -> Callable[[Sequence[Any]], Any]:
    """What puts some items in the places of the leaves of `form`."""
    places = itertools.count()

    def of(part: Any) -> Callable[[Sequence[Any]], Any]:
        if not _is_branch(part):
            return operator.itemgetter(next(places))
        if part is None:
            return lambda items: None
        children = list(map(of, _children(part)))
        if type(part) is dict:
            named = dict(zip(sorted(part), children, strict=True))
            return lambda items: {key: named[key](items) for key in part}
        return lambda items: nest.rebuilt(part, [child(items) for child in children])

    return of(form)


def arranged(form: Any, items: Iterable[Any]) -> Any:
    return arranger(form)(list(items))


def checked_spec(spec: Any, what: str) -> Any:
    for leaf in leaves(spec):
        if not isinstance(leaf, TensorSpec | TypeSpec):
            raise TypeError(f"{what} must be specs, in any tuples and dicts, but has {leaf!r:.200}")
    return spec


def each(function: Callable[[Any], Any], value: Any) -> Any:
    return arranged(value, map(function, leaves(value)))


def normalized(element: Any) -> Any:
    """The element with each leaf as a tensor of some kind, or a dataset."""

    def convert(at: int, leaf: Any) -> Any:
        if is_sparse(leaf):
            return as_sparse(leaf)
        if isinstance(leaf, RaggedTensor | RaggedTensorValue):
            return as_ragged_or_dense(leaf)
        if hasattr(leaf, "_type_spec"):
            return leaf
        return ops.convert_to_tensor(leaf, name=f"component_{at}")

    with ops.name_scope("normalize_element"):
        return arranged(element, [convert(*pair) for pair in enumerate(leaves(element))])


def specs_of(element: Any) -> Any:
    return each(spec_of, element)


def _lasting(x: Tensor) -> Tensor:
    """An eager tensor never changes. Marked so, it is not copied to be kept."""
    return EagerTensor(shared([x.array.view()])[0], x.dtype) if isinstance(x, EagerTensor) else x


def to_tensors(spec: Any, element: Any, rows: bool = False) -> list[Tensor]:
    """One tensor for each leaf. With `rows`, each can be sliced along its first axis."""
    return [
        own._pack(leaf, rows) if isinstance(own, TypeSpec) else _lasting(leaf)
        for own, leaf in zip(leaves(spec), leaves(element), strict=True)
    ]


def from_tensors(spec: Any, tensors: Sequence[Tensor]) -> Any:
    pairs = zip(leaves(spec), tensors, strict=True)
    return arranged(spec, [own._unpack(x) if isinstance(own, TypeSpec) else x for own, x in pairs])


def flat(spec: Any) -> dict[str, Any]:
    """The dtypes and the shapes of those tensors, as an op's attributes."""
    plain = [
        x if isinstance(x, TensorSpec) else TensorSpec(None, dtypes.variant) for x in leaves(spec)
    ]
    return {"output_types": [x.dtype for x in plain], "output_shapes": [x.shape for x in plain]}


def reshaped(spec: Any, shape: TensorShape) -> Any:
    return spec._reshaped(shape) if isinstance(spec, TypeSpec) else TensorSpec(shape, spec.dtype)


def _shape(spec: Any) -> TensorShape:
    return getattr(spec, "shape", TensorShape(None))


def batched(spec: Any, size: int | None) -> Any:
    return each(lambda x: reshaped(x, TensorShape([size]).concatenate(_shape(x))), spec)


def unbatched(spec: Any) -> Any:
    """Raises ValueError unless the leaves could have the same number of rows."""
    count = None
    for shape in map(_shape, leaves(spec)):
        if shape.rank == 0:
            raise ValueError("Unbatching a tensor is only supported for rank >= 1")
        count = sizes.merge_size(count, (shape.sizes or [None])[0], "The numbers of rows")
    return each(lambda x: reshaped(x, _shape(x)[1:]), spec)


def relaxed(first: Any, second: Any, what: str) -> Any:
    """The spec that the elements of both fit. They may differ only in their shapes."""
    if types_of(first) != types_of(second) or classes_of(first) != classes_of(second):
        raise TypeError(f"{what} must have the same types, but have {first} and {second}")
    return arranged(
        first,
        [
            a if a == b else reshaped(a, _shape(a).most_specific_compatible_shape(_shape(b)))
            for a, b in zip(leaves(first), leaves(second), strict=True)
        ],
    )


def types_of(spec: Any) -> Any:
    return each(lambda x: getattr(x, "dtype", x), spec)


def shapes_of(spec: Any) -> Any:
    return each(lambda x: getattr(x, "shape", x), spec)


def classes_of(spec: Any) -> Any:
    return each(lambda x: x.value_type if isinstance(x, TensorSpec | SparseTensorSpec) else x, spec)


def described(types: Any, shapes: Any = None, classes: Any = None) -> Any:
    """A spec from the three structures that TensorFlow 1 describes an element with."""

    def spec(dtype: Any, shape: Any, kind: Any) -> Any:
        if isinstance(kind, TypeSpec):
            return kind
        if kind is RaggedTensor:
            return RaggedTensorSpec(shape, dtype)
        if kind not in (None, Tensor, SparseTensor):
            raise TypeError(f"An element cannot have a component of the class {kind!r}")
        return (SparseTensorSpec if kind is SparseTensor else TensorSpec)(shape, dtype)

    found: list[DType] = leaves(types)
    shapes, classes = (
        [None] * len(found) if given is None else leaves_like(types, given)
        for given in (shapes, classes)
    )
    return arranged(types, map(spec, found, shapes, classes))
