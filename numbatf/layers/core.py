"""Dense, Dropout and Flatten."""

import math
from collections.abc import Callable
from typing import Any

from numbatf import nn, ops
from numbatf.graph import dtypes
from numbatf.graph.shapes import TensorShape
from numbatf.layers import named
from numbatf.layers.component import Component
from numbatf.layers.geometry import channels_first
from numbatf.layers.specs import InputSpec, known_size
from numbatf.ops.scoping.initializers import Zeros

ZEROS = Zeros()


def choose(
    flag: Any, if_true: Callable[[], Any], if_false: Callable[[], Any], name: str | None = None
) -> Any:
    """One branch if the flag is known as the graph is built, and otherwise a cond of both."""
    known = static_flag(flag)
    if known is None:
        return ops.cond(flag, if_true, if_false, name=name)
    return if_true() if known else if_false()


def static_flag(flag: Any) -> bool | None:
    """A flag's value, or None if it is only known when the graph runs."""
    if isinstance(flag, ops.Variable):
        return None
    if ops.is_tensor(flag):
        value = ops.get_static_value(flag)
        return None if value is None else bool(value)
    if flag is None or flag not in (True, False):
        raise TypeError(f"A flag must be a bool or a boolean tensor, not {flag!r}")
    return bool(flag)


class Affine(Component):
    """A layer with kernels, then a bias and an activation."""

    bias: Any = None
    _roles: tuple[str, ...] = ("kernel", "bias")

    def __init__(self, activation: Any, use_bias: bool, **kwargs: Any) -> None:
        for key in list(kwargs):
            role, _, setting = key.partition("_")
            if role in self._roles and setting in ("initializer", "regularizer", "constraint"):
                value = kwargs.pop(key)
                setattr(self, key, named.initializer(value) if setting == "initializer" else value)
        super().__init__(**kwargs)
        self.activation, self.use_bias = named.activation(activation), use_bias

    def _build_bias(self, size: int) -> None:
        self.bias = self._weight("bias", [size]) if self.use_bias else None
        self.built = True

    def _finish(self, outputs: Any, data_format: str | None = None) -> Any:
        if self.use_bias:
            outputs = nn.bias_add(outputs, self.bias, data_format)
        return self.activation(outputs)


def own_arguments(scope: dict[str, Any], *omitted: str) -> dict[str, Any]:
    """The arguments in a constructor's `locals()`, to be handed to its base class."""
    skipped = {"self", "kwargs", "__class__", *omitted}
    return {key: value for key, value in scope.items() if key not in skipped} | scope["kwargs"]


class Dense(Affine):
    """`activation(inputs @ kernel + bias)`, over the last axis."""

    def __init__(
        self,
        units: int,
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
        super().__init__(**own_arguments(locals(), "units"))
        self.units, self.input_spec = int(units), InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        dtype = dtypes.as_dtype(self.dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise TypeError(f"Layer {self.name} needs floats, not {dtype.name}. Use tf.cast")
        depth = known_size(input_shape, -1, self.name)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: depth})
        self.kernel = self._weight("kernel", [depth, self.units])
        self._build_bias(self.units)

    def call(self, inputs: Any) -> Any:
        rank, dtype = inputs.shape.ndims, self.compute_dtype or inputs.dtype
        if rank > 2:
            outputs = ops.tensordot(inputs, self.kernel, [[rank - 1], [0]])
            outputs.set_shape(self.compute_output_shape(inputs.shape))
        elif isinstance(inputs, ops.SparseTensor):
            outputs = ops.sparse_tensor_dense_matmul(ops.cast(inputs, dtype), self.kernel)
        else:
            outputs = ops.matmul(ops.cast(inputs, dtype), self.kernel)
        return self._finish(outputs)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = TensorShape(input_shape).with_rank_at_least(2)
        known_size(shape, -1, self.name)
        return shape[:-1].concatenate([self.units])


class Dropout(Component):
    """In training, zeroes each element with probability `rate` and scales up the rest.

    A None in `noise_shape` stands for the input's size along that axis.
    """

    def __init__(
        self,
        rate: Any = 0.5,
        noise_shape: Any = None,
        seed: int | None = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def call(self, inputs: Any, training: Any = False) -> Any:
        return choose(
            False if training is None else training,
            lambda: self._drop(inputs),
            lambda: ops.identity(inputs),
        )

    def _drop(self, inputs: Any) -> Any:
        return nn.dropout(inputs, None, self._noise_shape(inputs), self._seed(), rate=self.rate)

    def _seed(self) -> int | None:
        return self.seed

    def _noise_shape(self, inputs: Any) -> Any:
        if not isinstance(self.noise_shape, list | tuple):
            return self.noise_shape
        sizes = enumerate(self.noise_shape)
        return [ops.shape(inputs)[axis] if size is None else size for axis, size in sizes]

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


class Flatten(Component):
    """Makes each example a vector. Channels that come first are moved last before that."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = "channels_first" if channels_first(data_format) else "channels_last"
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:
        rank = inputs.shape.ndims
        if channels_first(self.data_format) and rank > 1:
            inputs = ops.transpose(inputs, [0, *range(2, rank), 1])
        shape = self.compute_output_shape(inputs.shape)
        width = shape.as_list()[1]
        outputs = ops.reshape(inputs, [-1, width] if width else [ops.shape(inputs)[0], -1])
        outputs.set_shape(shape)
        return outputs

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, *rest = TensorShape(input_shape).as_list()
        return TensorShape([batch, None if None in rest else math.prod(rest)])
