"""What is new in tf.test and tf.sysconfig."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.eager import GradientTape
from numbatf.support import gradient_check, testing


def compute_gradient(f: Callable[..., Any], x: Sequence[Any], delta: float | None = None) -> Any:
    """The Jacobians of `f(*x)` by each input: from a tape, and from central differences.

    Each has a row for an element of the result and a column for one of the input.
    """
    if not isinstance(x, list | tuple):
        raise ValueError(f"x must be a list with a value for each argument of f, not {x!r}")
    xs = [ops.convert_to_tensor(value) for value in x]

    def both(at: int) -> tuple[np.ndarray, np.ndarray]:
        def value_at(point: Any) -> Any:
            return f(*xs[:at], ops.convert_to_tensor(point), *xs[at + 1 :])

        with GradientTape(persistent=True) as tape:
            tape.watch(xs[at])
            y = ops.convert_to_tensor(value_at(xs[at]))

        def pulled_back(weights: np.ndarray) -> Any:
            return ops.convert_to_tensor(tape.gradient(y, xs[at], ops.constant(weights), "zero"))

        arrays = np.array(xs[at]), np.zeros_like(np.array(y))
        derived, measured = gradient_check.compared(*arrays, value_at, pulled_back, delta or 2**-10)
        return derived.T, measured.T

    return tuple(zip(*map(both, range(len(xs))), strict=True))


def assert_equal_graph_def(expected: Any, actual: Any) -> None:
    """Raises AssertionError unless two GraphDefs have the same nodes, in any order."""
    testing.assert_equal_graph_def(actual, expected)


def is_built_with_xla() -> bool:
    """numbatf has a compiler of its own."""
    return False


def get_build_info() -> dict[str, Any]:
    """Which kinds of GPU this installation can use."""
    return {
        "is_cuda_build": testing.is_built_with_cuda(),
        "is_rocm_build": False,
        "is_tensorrt_build": False,
    }
