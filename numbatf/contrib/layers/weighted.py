"""Fully connected and convolutional layers, as functions in slim's style.

Each multiplies by its weights, then adds biases or else calls `normalizer_fn`, and then applies
`activation_fn`, which is ReLU unless it is set to None.
"""

import functools
import inspect
import numbers
from collections.abc import Callable
from typing import Any

from numbatf import layers, nn, ops
from numbatf.contrib.framework.arg_scopes import add_arg_scope
from numbatf.contrib.layers import utils
from numbatf.contrib.layers.frames import frame_of
from numbatf.contrib.layers.initializers import xavier_initializer
from numbatf.graph.scopes import GraphKeys
from numbatf.layers.core import ZEROS

__all__ = [
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_in_plane",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "convolution",
    "convolution1d",
    "convolution2d",
    "convolution2d_in_plane",
    "convolution2d_transpose",
    "convolution3d",
    "convolution3d_transpose",
    "elu",
    "fully_connected",
    "legacy_fully_connected",
    "legacy_linear",
    "legacy_relu",
    "linear",
    "relu",
    "relu6",
    "separable_conv2d",
    "separable_convolution2d",
]

XAVIER = xavier_initializer()
_NAMES = {"kernel": "weights", "bias": "biases"}
_SEPARABLE_NAMES = {
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
    "bias": "biases",
}


def _apply(given: dict[str, Any], default_name: str, kind: Any, *shape: Any, **options: Any) -> Any:
    """Runs a class of tf.layers, whose first arguments are the output count and `shape`."""
    separable = kind is layers.SeparableConv2D
    roles = ["depthwise", "pointwise"] if separable else ["kernel"]
    for role in roles:
        options[f"{role}_initializer"] = (
            given.get(f"{role}_initializer") or given["weights_initializer"]
        )
        options[f"{role}_regularizer"] = given["weights_regularizer"]
    with frame_of(given, default_name, _SEPARABLE_NAMES if separable else _NAMES) as frame:
        layer = kind(
            given["num_outputs"],
            *shape,
            use_bias=frame.has_bias,
            bias_initializer=given["biases_initializer"],
            bias_regularizer=given["biases_regularizer"],
            **options,
            **frame.layer_options(),
        )
        outputs = layer(ops.convert_to_tensor(given["inputs"]))
        kernels = [layer.depthwise_kernel, layer.pointwise_kernel] if separable else [layer.kernel]
        frame.collect("weights", *kernels)
        frame.collect("biases", layer.bias)
        return frame.finish(outputs)


@add_arg_scope
def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A dense layer over the last axis."""
    if not isinstance(num_outputs, numbers.Integral):
        raise ValueError(f"num_outputs must be an integer, not {num_outputs!r}")
    return _apply(locals(), "fully_connected", layers.Dense)


@add_arg_scope
def convolution(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = None,
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    conv_dims: int | None = None,
) -> Any:
    """A convolution over 1 to 3 axes, as the input's rank says. `rate` dilates the kernel."""
    inputs = ops.convert_to_tensor(inputs)
    kinds = {3: layers.Conv1D, 4: layers.Conv2D, 5: layers.Conv3D}
    ranks = list(kinds) if conv_dims is None else [conv_dims + 2]
    if inputs.shape.ndims not in ranks:
        raise ValueError(
            f"The input of this convolution must have rank {' or '.join(map(str, ranks))}, with "
            f"axes for the batch and the channels, but its shape is {inputs.shape}"
        )
    layout = utils.layout(data_format, None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW")
    kind = kinds[inputs.shape.ndims]
    return _apply(locals(), "Conv", kind, kernel_size, stride, padding, layout, rate)


def _of_rank(rank: int) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        return convolution(*args, conv_dims=rank, **kwargs)

    general = inspect.signature(convolution)
    vars(function)["__signature__"] = general.replace(
        parameters=[*general.parameters.values()][:-1]
    )
    function.__name__ = function.__qualname__ = f"convolution{rank}d"
    function.__doc__ = f"A {rank}-dimensional `convolution`."
    return add_arg_scope(function)


@add_arg_scope
def convolution2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = "NHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A transposed convolution, which enlarges images by `stride`."""
    shape = kernel_size, stride, padding, utils.layout(data_format, "NHWC", "NCHW")
    return _apply(locals(), "Conv2d_transpose", layers.Conv2DTranspose, *shape)


@add_arg_scope
def convolution3d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = "NDHWC",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A transposed convolution, which enlarges volumes by `stride`."""
    shape = kernel_size, stride, padding, utils.layout(data_format, "NDHWC", "NCDHW")
    return _apply(locals(), "Conv3d_transpose", layers.Conv3DTranspose, *shape)


@add_arg_scope
def separable_convolution2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str | None = "NHWC",
    rate: Any = 1,
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    pointwise_initializer: Any = None,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A depthwise convolution and then, unless `num_outputs` is None, a pointwise one."""
    layout = utils.layout(data_format, "NHWC", "NCHW")
    if num_outputs is not None:
        shape = kernel_size, stride, padding, layout, rate, depth_multiplier
        return _apply(locals(), "SeparableConv2d", layers.SeparableConv2D, *shape)
    with frame_of(locals(), "SeparableConv2d", _SEPARABLE_NAMES) as frame:
        inputs = ops.convert_to_tensor(inputs)
        depth = utils.channel_dimension(inputs.shape, layout, 4)
        sizes = [*utils.two_element_tuple(kernel_size), depth, depth_multiplier]
        kernel = frame.weight(
            "depthwise_weights", sizes, inputs, weights_initializer, weights_regularizer, "weights"
        )
        steps, rates = utils.two_element_tuple(stride), utils.two_element_tuple(rate)
        strides = [1, 1, *steps] if data_format == "NCHW" else [1, *steps, 1]
        outputs = nn.depthwise_conv2d(
            inputs, kernel, strides, padding, rates, data_format=data_format
        )
        return frame.finish(frame.add_bias(outputs, depth * depth_multiplier, data_format))


@add_arg_scope
def convolution2d_in_plane(
    inputs: Any,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    activation_fn: Any = nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """Convolves every channel with one and the same kernel."""
    with frame_of(locals(), "ConvInPlane") as frame:
        inputs = ops.convert_to_tensor(inputs)
        depth = utils.last_dimension(inputs.shape, 4)
        sizes = [*utils.two_element_tuple(kernel_size), 1, 1]
        kernel = frame.weight("weights", sizes, inputs, weights_initializer, weights_regularizer)
        strides = [1, *utils.two_element_tuple(stride), 1]
        outputs = nn.depthwise_conv2d(inputs, ops.tile(kernel, [1, 1, depth, 1]), strides, padding)
        return frame.finish(frame.add_bias(outputs, depth))


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str | None = "NHWC",
    scope: Any = None,
) -> Any:
    """Adds a learned bias to each channel."""
    layout = utils.layout(data_format, "NHWC", "NCHW")
    with frame_of(locals(), "BiasAdd") as frame:
        inputs = ops.convert_to_tensor(inputs)
        depth = utils.channel_dimension(inputs.shape, layout)
        biases = frame.weight("biases", [depth], inputs, initializer, regularizer)
        return frame.finish(nn.bias_add(inputs, biases, data_format))


def legacy_fully_connected(
    x: Any,
    num_output_units: int,
    activation_fn: Any = None,
    weight_init: Any = XAVIER,
    bias_init: Any = ZEROS,
    name: Any = None,
    weight_collections: Any = (GraphKeys.WEIGHTS,),
    bias_collections: Any = (GraphKeys.BIASES,),
    output_collections: Any = (GraphKeys.ACTIVATIONS,),
    trainable: bool = True,
    weight_regularizer: Any = None,
    bias_regularizer: Any = None,
) -> Any:
    """The first form of `fully_connected`, with variables named "weights" and "bias"."""

    def renamed(getter: Callable[..., Any], name: str, **options: Any) -> Any:
        is_kernel = name.endswith("/kernel")
        keys = {*((weight_collections if is_kernel else bias_collections) or ())}
        options["collections"] = list(keys | {GraphKeys.GLOBAL_VARIABLES})
        return getter(name.removesuffix("kernel") + "weights" * is_kernel, **options)

    with ops.variable_scope(name, "fully_connected", [x]) as scope:
        with ops.variable_scope(scope, custom_getter=renamed, auxiliary_name_scope=False) as inner:
            settings = weight_init, bias_init, weight_regularizer, bias_regularizer
            layer = layers.Dense(
                num_output_units,
                None,
                bias_init is not None,
                *settings,
                trainable=trainable,
                _scope=inner,
            )
            y = layer(ops.convert_to_tensor(x))
        y = y if activation_fn is None else activation_fn(y)
    ops.add_to_collections([*(output_collections or ()), GraphKeys.ACTIVATIONS], y)
    return y


conv1d = convolution1d = _of_rank(1)
conv2d = convolution2d = _of_rank(2)
conv3d = convolution3d = _of_rank(3)
conv2d_in_plane = convolution2d_in_plane
conv2d_transpose = convolution2d_transpose
conv3d_transpose = convolution3d_transpose
separable_conv2d = separable_convolution2d
elu = functools.partial(fully_connected, activation_fn=nn.elu)
linear = functools.partial(fully_connected, activation_fn=None)
relu = functools.partial(fully_connected, activation_fn=nn.relu)
relu6 = functools.partial(fully_connected, activation_fn=nn.relu6)
legacy_linear = functools.partial(legacy_fully_connected, activation_fn=None)
legacy_relu = functools.partial(legacy_fully_connected, activation_fn=nn.relu)
