"""The private helpers of TensorFlow's cells, which programs use to write their own."""

from typing import Any

from numbatf.graph import nest
from numbatf.graph.tensor import Tensor
from numbatf.recurrent import base, batches, gates

_zero_state_tensors, _concat = batches.zeros, batches.joined_shape
_BIAS_VARIABLE_NAME, _WEIGHTS_VARIABLE_NAME = "bias", "kernel"


class _Linear:
    """An affine map of matrices side by side, whose variables are made once."""

    def __init__(
        self,
        args: Any,
        output_size: Any,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        parts = [] if args is None else nest.flatten(args)
        if not parts:
            raise ValueError("A linear map needs at least one matrix in `args`")
        self._weights, self._biases = base.linear_variables(
            parts, output_size, build_bias, kernel_initializer, bias_initializer
        )

    def __call__(self, args: Any) -> Tensor:
        return gates.affine(nest.flatten(args), self._weights, self._biases)


def _linear(
    args: Any,
    output_size: Any,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> Tensor:
    """An affine map of matrices side by side, by the scope's `kernel` and `bias`."""
    return _Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    """Raises TypeError unless `cell` behaves as an RNNCell."""
    base.check_cell(cell, cell_name)
