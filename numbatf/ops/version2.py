"""Functions whose signatures changed in TensorFlow 2."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor


def _reduction(older: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor:
        return older(input_tensor, axis, keepdims, name)

    function.__name__ = function.__qualname__ = older.__name__
    function.__doc__ = older.__doc__
    return function


reduce_all = _reduction(ops.reduce_all)
reduce_any = _reduction(ops.reduce_any)
reduce_max = _reduction(ops.reduce_max)
reduce_mean = _reduction(ops.reduce_mean)
reduce_min = _reduction(ops.reduce_min)
reduce_prod = _reduction(ops.reduce_prod)
reduce_sum = _reduction(ops.reduce_sum)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of two matrices, or of batches of them, computed in `output_type` if given."""
    if output_type is not None:
        a, b = ops.cast(a, output_type), ops.cast(b, output_type)
    elif ops.is_tensor(a):
        b = ops.convert_to_tensor(b, dtype_hint=a.dtype.base_dtype)
    return ops.matmul(a, b, transpose_a, transpose_b, adjoint_a, adjoint_b, name=name)
