"""The specs that are also `tf.*` names."""

from numbatf.data.composites import RaggedTensorSpec, SparseTensorSpec, TypeSpec
from numbatf.data.optionals import OptionalSpec

__all__ = ["OptionalSpec", "RaggedTensorSpec", "SparseTensorSpec", "TypeSpec"]
