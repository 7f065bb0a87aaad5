"""Gradients beside finite differences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.autodiff.backprop import gradients
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor

Jacobians = tuple[np.ndarray, np.ndarray]


def _reals(array: np.ndarray) -> np.ndarray:
    """A flat view, in which a complex number is two entries."""
    return array.reshape(-1).view(array.real.dtype)


def _jacobians(
    x: Any, x_shape: Any, y: Tensor, y_shape: Any, start: Any, delta: float, feeds: dict[Any, Any]
) -> Jacobians:
    for tensor in x, y:
        if tensor.dtype.base_dtype not in dtypes.INEXACT:
            raise TypeError(f"Cannot differentiate numerically with {tensor.dtype.name} values")
    x_shape, y_shape = tuple(map(int, x_shape)), tuple(map(int, y_shape))
    if start is None:
        start = np.random.random_sample(x_shape)
        start = start + 1j * np.random.random_sample(x_shape) if x.dtype.is_complex else start
    point = np.array(start, x.dtype.storage, order="C")
    if point.shape != x_shape:
        raise ValueError(f"x_init_value has the shape {point.shape}, but x_shape is {x_shape}")
    weights = np.zeros(y_shape, y.dtype.storage)
    with y.graph.as_default():
        dy = ops.placeholder(y.dtype.base_dtype, y_shape)
        (dx,) = gradients(y, x, dy)
        if dx is None:
            raise ValueError(f"{y.name} has no gradient with respect to {x.name}")
        dx = ops.convert_to_tensor(dx)
    return compared(
        point,
        weights,
        lambda point: y.eval({**feeds, x: point}),
        lambda weights: dx.eval({**feeds, x: point, dy: weights}),
        delta,
    )


def compared(
    point: np.ndarray, weights: np.ndarray, value_at: Any, pulled_back: Any, delta: float
) -> Jacobians:
    """The two Jacobians at `point`. `weights` are zeros, of the result's shape and dtype."""
    inputs, outputs = _reals(point), _reals(weights)
    derived = np.zeros((inputs.size, outputs.size), inputs.dtype)
    for column in range(outputs.size):
        outputs[column] = 1
        derived[:, column] = _reals(np.array(pulled_back(weights)))
        outputs[column] = 0

    measured = np.zeros_like(derived)
    for row, centre in enumerate(inputs.copy()):
        sides = []
        for step in delta, -delta:
            inputs[row] = centre + step
            sides.append(_reals(np.array(value_at(point))).astype(np.float64))
        inputs[row] = centre
        measured[row] = (sides[0] - sides[1]) / (2 * delta)
    return derived, measured


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Sequence[Any] | None = None,
    extra_feed_dict: dict[Any, Any] | None = None,
) -> Any:
    """The Jacobians from `tf.gradients` and from central differences, in the default Session.

    Each has a row for an element of `x` and a column for one of `y`; a complex element counts
    twice. If `x` is a list, so are its shapes, its values and the result.
    """
    for target in init_targets or ():
        target.run()
    y, feeds = ops.convert_to_tensor(y), extra_feed_dict or {}
    if not isinstance(x, list):
        return _jacobians(x, x_shape, y, y_shape, x_init_value, delta, feeds)
    starts = [None] * len(x) if x_init_value is None else x_init_value
    return [
        _jacobians(one, shape, y, y_shape, start, delta, feeds)
        for one, shape, start in zip(x, x_shape, starts, strict=True)
    ]


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Sequence[Any] | None = None,
    extra_feed_dict: dict[Any, Any] | None = None,
) -> Any:
    """The largest difference between the Jacobians of `compute_gradient`."""
    found = compute_gradient(
        x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict
    )
    pairs = found if isinstance(x, list) else [found]
    return np.max([np.abs(first - second).max(initial=0) for first, second in pairs], initial=0)
