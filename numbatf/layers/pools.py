"""Pooling over any number of axes. A subclass sets `rank`, the number of spatial axes."""

from typing import Any

from numbatf import nn, ops
from numbatf.graph.shapes import TensorShape
from numbatf.layers.component import Component
from numbatf.layers.geometry import Windowed, per_axis
from numbatf.layers.specs import InputSpec


class Pooling(Component, Windowed):
    """One number for each window and channel."""

    _function: str

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self._set_layout(strides, padding, data_format)
        self.pool_size = per_axis(pool_size, self.rank, "pool_size")
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any) -> Any:
        if self.rank > 1:
            return self._pool(inputs, self.pool_size, self.strides)
        width = 2 + self._channels_first  # a sequence is an image of one column
        image = ops.expand_dims(inputs, width)
        return ops.squeeze(self._pool(image, (*self.pool_size, 1), (*self.strides, 1)), [width])

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return self._shrunk(input_shape, self.pool_size)

    def _pool(self, inputs: Any, window: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        pool = getattr(nn, self._function + "3d" * (self.rank == 3))
        window_and_strides = self._arrange(1, window, 1), self._arrange(1, strides, 1)
        return pool(inputs, *window_and_strides, self.padding.upper(), self._layout(len(window)))


class MaxPooling(Pooling):
    """The largest element of each window."""

    _function = "max_pool"


class AveragePooling(Pooling):
    """The mean of each window, without its padding."""

    _function = "avg_pool"
