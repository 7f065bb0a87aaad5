"""A saved function takes and gives flat lists of tensors. These go between those and nests."""

from collections.abc import Iterator
from typing import Any

from numbatf import ops
from numbatf.data import composites
from numbatf.data.composites import RaggedTensorSpec, SparseTensorSpec
from numbatf.graph import dtypes, nest
from numbatf.graph.specs import TensorSpec
from numbatf.ops.uneven.tensors import RaggedTensor


def is_spec(value: Any) -> bool:
    return isinstance(value, TensorSpec | SparseTensorSpec | RaggedTensorSpec)


def is_composite(value: Any) -> bool:
    return isinstance(value, ops.SparseTensor | RaggedTensor | SparseTensorSpec | RaggedTensorSpec)


def spec_of(value: Any, name: str | None = None) -> Any:
    """The spec of a tensor, a composite or a spec. Only a dense one has a name."""
    if is_composite(value):
        return value if is_spec(value) else composites.spec_of(value)
    return TensorSpec(value.shape, value.dtype.base_dtype, name)


def flat_specs(structure: Any) -> list[TensorSpec]:
    """The spec of each tensor that a nest of specs and plain values stands for."""
    return [part for leaf in nest.flatten(structure) if is_spec(leaf) for part in _parts(leaf)]


def _parts(spec: Any) -> list[TensorSpec]:
    if isinstance(spec, SparseTensorSpec):
        rank, index = spec.shape.ndims, dtypes.int64
        values = TensorSpec([None], spec.dtype)
        return [TensorSpec([None, rank], index), values, TensorSpec([rank], index)]
    if isinstance(spec, RaggedTensorSpec):
        inner = spec.shape[spec.ragged_rank + 1 :]
        splits = [TensorSpec([None], spec.row_splits_dtype)] * spec.ragged_rank
        return [TensorSpec([None, *inner] if spec.shape.ndims else None, spec.dtype), *splits]
    return [spec]


def components(value: Any) -> list[Any]:
    """The tensors of a tensor or a composite, in TensorFlow's order."""
    if isinstance(value, RaggedTensor):
        return [value.flat_values, *value.nested_row_splits]
    return [value.indices, value.values, value.dense_shape] if is_composite(value) else [value]


def assembled(structure: Any, tensors: Iterator[Any]) -> Any:
    """A nest of specs and plain values, with the next tensors in place of each spec."""

    def leaf(spec: Any) -> Any:
        if not is_spec(spec):
            return spec
        first, *rest = (next(tensors) for _ in _parts(spec))
        if isinstance(spec, RaggedTensorSpec):
            return RaggedTensor.from_nested_row_splits(first, rest, validate=False)
        return ops.SparseTensor(first, *rest) if rest else first

    return nest.map_structure(leaf, structure)
