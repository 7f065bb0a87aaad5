"""An initializer for very deep convolutional networks."""

from typing import Any

from numbatf import ops
from numbatf.graph.dtypes import DType
from numbatf.graph.tensor import Tensor
from numbatf.ops.scoping.initializers import Orthogonal

__all__ = ["convolutional_delta_orthogonal"]


class convolutional_delta_orthogonal(Orthogonal):
    """A kernel of zeros with an orthogonal matrix at its centre (Xiao and others, 2018)."""

    def _build(self, shape: Any, dtype: DType, whole: Any) -> Tensor:
        if not 3 <= len(shape) <= 5 or shape[-2] > shape[-1]:
            raise ValueError(f"Expected a kernel with no fewer outputs than inputs, not {shape}")
        *space, inputs, outputs = map(int, shape)
        matrix = super()._build([outputs, outputs], dtype, whole)[:inputs]
        return ops.scatter_nd([[(size - 1) // 2 for size in space]], matrix[None], shape)
