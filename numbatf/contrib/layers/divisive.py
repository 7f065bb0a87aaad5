"""Generalized divisive normalization (Ballé, Laparra and Simoncelli, 2016)."""

from typing import Any

import numpy as np

import numbatf
from numbatf import ops
from numbatf.graph.shapes import TensorShape
from numbatf.layers import InputSpec, Layer
from numbatf.layers.functions import function_of
from numbatf.layers.geometry import channels_first
from numbatf.layers.specs import known_size

__all__ = ["GDN", "gdn"]


def _at_least(values: Any, bound: float) -> Any:
    """A maximum whose gradient can still lift a value that has fallen below the bound."""

    @numbatf.custom_gradient
    def bounded(x: Any) -> Any:
        return ops.maximum(x, bound), lambda dy: dy * ops.cast((x >= bound) | (dy < 0), dy.dtype)

    return bounded(ops.convert_to_tensor(values))


class GDN(Layer):
    """`y[i] = x[i] / sqrt(beta[i] + sum(gamma[j, i] * x[j] ** 2))`. The inverse multiplies.

    The variables are the square roots of beta and gamma, each raised by `reparam_offset ** 2`.
    """

    def __init__(
        self,
        inverse: bool = False,
        beta_min: float = 1e-6,
        gamma_init: float = 0.1,
        reparam_offset: float = 2**-18,
        data_format: str = "channels_last",
        activity_regularizer: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self.inverse, self.data_format = inverse, data_format
        self._beta_min, self._gamma_init, self._floor = beta_min, gamma_init, reparam_offset**2
        self._axis = 1 if channels_first(data_format) else -1
        self.input_spec = InputSpec(min_ndim=3, max_ndim=5)

    def build(self, input_shape: Any) -> None:
        depth = known_size(input_shape, self._axis, self.name)
        self.input_spec = InputSpec(ndim=len(input_shape), axes={self._axis: depth})
        self.beta = self._positive("reparam_beta", np.ones(depth), self._beta_min)
        self.gamma = self._positive("reparam_gamma", self._gamma_init * np.eye(depth), 0.0)
        self.built = True

    def _positive(self, name: str, start: np.ndarray, least: float) -> Any:
        initializer = ops.constant_initializer(np.sqrt(start + self._floor))
        root = self.add_weight(name, start.shape, initializer=initializer)
        return ops.square(_at_least(root, (least + self._floor) ** 0.5)) - self._floor

    def call(self, inputs: Any) -> Any:
        rank = inputs.shape.ndims
        energy = ops.tensordot(ops.square(inputs), self.gamma, [[self._axis % rank], [0]])
        norm = ops.sqrt(energy + self.beta)
        if self._axis == 1:
            norm = ops.transpose(norm, [0, rank - 1, *range(1, rank - 1)])
        return inputs * norm if self.inverse else inputs / norm

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


gdn = function_of(GDN, "reuse")
