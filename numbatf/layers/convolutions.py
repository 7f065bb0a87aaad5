"""Convolutions over any number of axes: plain, transposed and separable.

A subclass sets `rank`, the number of spatial axes.
"""

import functools
import inspect
from typing import Any

from numbatf import nn, ops
from numbatf.graph.shapes import TensorShape
from numbatf.layers.core import ZEROS, Affine, own_arguments
from numbatf.layers.geometry import Windowed, per_axis
from numbatf.layers.specs import InputSpec, known_size, sizes_of


class _Convolving(Affine, Windowed):
    def __init_subclass__(cls) -> None:
        """A class of a given rank shows its default strides and rates with one entry an axis."""
        if vars(cls).get("rank", 1) > 1:
            init, ones = cls.__init__, (1,) * cls.rank

            @functools.wraps(init)
            def with_rank(self: Any, *args: Any, **kwargs: Any) -> None:
                init(self, *args, **kwargs)

            shown = inspect.signature(init)
            parameters = [
                item.replace(default=ones) if key in ("strides", "dilation_rate") else item
                for key, item in shown.parameters.items()
            ]
            vars(with_rank)["__signature__"] = shown.replace(parameters=parameters)
            cls.__init__ = with_rank  # type: ignore[method-assign]

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any,
        padding: str,
        data_format: str | None,
        dilation_rate: Any = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._set_layout(strides, padding, data_format, *["causal"] * (self.rank == 1))
        self.filters, self.kernel_size = (
            int(filters),
            per_axis(kernel_size, self.rank, "kernel_size"),
        )
        self.dilation_rate = per_axis(dilation_rate, self.rank, "dilation_rate")
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def build(self, input_shape: Any) -> None:
        depth = known_size(input_shape, self._channel_axis, self.name)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={self._channel_axis: depth})
        self._build_kernels(depth)
        self._build_bias(self.filters)

    def call(self, inputs: Any) -> Any:
        if self.padding == "causal":
            inputs = ops.pad(inputs, self._arrange([0, 0], [[self._spans[0] - 1, 0]], [0, 0]))
        outputs = self._convolve(inputs, "SAME" if self.padding == "same" else "VALID")
        return self._finish(outputs, "NCHW" if self._channels_first else "NHWC")

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return self._shrunk(input_shape, self._spans, self.filters)

    @property
    def _spans(self) -> list[int]:
        pairs = zip(self.kernel_size, self.dilation_rate, strict=True)
        return [(size - 1) * rate + 1 for size, rate in pairs]

    def _build_kernels(self, depth: int) -> None:
        raise NotImplementedError

    def _convolve(self, inputs: Any, padding: str) -> Any:
        raise NotImplementedError


class Conv(_Convolving):
    """A convolution, a bias and an activation. In one dimension `padding` may be "causal"."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**own_arguments(locals()))

    def _build_kernels(self, depth: int) -> None:
        self.kernel = self._weight("kernel", [*self.kernel_size, depth, self.filters])

    def _convolve(self, inputs: Any, padding: str) -> Any:
        name = "conv1d" if self.rank == 1 else f"Conv{self.rank}D"
        return nn.convolution(
            inputs, self.kernel, padding, self.strides, self.dilation_rate, name, self._layout()
        )


class ConvTranspose(_Convolving):
    """The transpose of a convolution, which enlarges the input by `strides`."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**own_arguments(locals()))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(self._grown(TensorShape(input_shape).with_rank(self.rank + 2).as_list()))

    def _grown(self, sizes: list[Any]) -> list[Any]:
        batch, space, _ = self._split(sizes)
        space = [
            None
            if size is None
            else size * stride + max(span - stride, 0) * (self.padding == "valid")
            for size, stride, span in zip(space, self.strides, self._spans, strict=True)
        ]
        return self._arrange(batch, space, self.filters)

    def _build_kernels(self, depth: int) -> None:
        self.kernel = self._weight("kernel", [*self.kernel_size, self.filters, depth])

    def _convolve(self, inputs: Any, padding: str) -> Any:
        transpose = getattr(nn, f"conv{self.rank}d_transpose")
        outputs = transpose(
            inputs,
            self.kernel,
            ops.stack(self._grown(sizes_of(inputs))),
            self._arrange(1, self.strides, 1),
            padding,
            self._layout(),
            dilations=self._arrange(1, self.dilation_rate, 1),
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return outputs


class SeparableConv(_Convolving):
    """A convolution of each channel on its own, and then a 1x1 convolution that mixes them."""

    _roles = ("depthwise", "pointwise", "bias")

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**own_arguments(locals(), "depth_multiplier"))
        self.depth_multiplier = depth_multiplier

    def _build_kernels(self, depth: int) -> None:
        spread = [*self.kernel_size, depth, self.depth_multiplier]
        mix = [1] * self.rank + [depth * self.depth_multiplier, self.filters]
        self.depthwise_kernel = self._weight("depthwise", spread, "depthwise_kernel")
        self.pointwise_kernel = self._weight("pointwise", mix, "pointwise_kernel")

    def _convolve(self, inputs: Any, padding: str) -> Any:
        kernels = [self.depthwise_kernel, self.pointwise_kernel]
        strides, rates, height = self.strides, self.dilation_rate, 1 + self._channels_first
        if self.rank == 1:  # a sequence is an image of one row
            inputs, kernels = (
                ops.expand_dims(inputs, height),
                [ops.expand_dims(k, 0) for k in kernels],
            )
            strides, rates = strides * 2, (1, *rates)
        outputs = nn.separable_conv2d(
            inputs,
            kernels[0],
            kernels[1],
            self._arrange(1, strides, 1),
            padding,
            rates,
            data_format=self._layout(2),
        )
        return ops.squeeze(outputs, [height]) if self.rank == 1 else outputs
