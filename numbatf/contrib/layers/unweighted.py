"""Pools, dropout, changes of shape, and ways to chain layers."""

from collections.abc import Callable, Sequence
from typing import Any

import numbatf
from numbatf import layers, nn, ops
from numbatf.contrib.framework.arg_scopes import add_arg_scope
from numbatf.contrib.framework.variables import model_variable
from numbatf.contrib.layers import utils
from numbatf.contrib.layers.utils import collect_named_outputs
from numbatf.feature_column.bags import sparse_without
from numbatf.layers.geometry import channels_first
from numbatf.layers.specs import check_inputs, known_size, sizes_of

__all__ = [
    "avg_pool2d",
    "avg_pool3d",
    "dense_to_sparse",
    "dropout",
    "flatten",
    "images_to_sequence",
    "max_pool2d",
    "max_pool3d",
    "maxout",
    "one_hot_encoding",
    "pool",
    "repeat",
    "scale_gradient",
    "sequence_to_images",
    "softmax",
    "spatial_softmax",
    "stack",
]


def _pooling(kind: Any, name: str, default_name: str) -> Callable[..., Any]:
    space = "DHW"[-kind.rank :]

    def function(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = f"N{space}C",
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Any:
        layout = utils.layout(data_format, f"N{space}C", f"NC{space}")
        with ops.name_scope(scope, default_name, [inputs]) as opened:
            layer = kind(kernel_size, stride, padding, layout, opened.removesuffix("/"))
            inputs = ops.convert_to_tensor(inputs)
            check_inputs(layer.input_spec, inputs, layer.name)
            return collect_named_outputs(outputs_collections, opened, layer.call(inputs))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = kind.__doc__
    return add_arg_scope(function)


avg_pool2d = _pooling(layers.AveragePooling2D, "avg_pool2d", "AvgPool2D")
avg_pool3d = _pooling(layers.AveragePooling3D, "avg_pool3d", "AvgPool3D")
max_pool2d = _pooling(layers.MaxPooling2D, "max_pool2d", "MaxPool2D")
max_pool3d = _pooling(layers.MaxPooling3D, "max_pool3d", "MaxPool3D")


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """ "MAX" or "AVG" pooling over as many axes as the input's rank says."""
    with ops.name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as opened:
        inputs = ops.convert_to_tensor(inputs)
        check_inputs(layers.InputSpec(min_ndim=3), inputs, opened)
        window, rates, strides = (
            utils.n_positive_integers(inputs.shape.ndims - 2, given)
            for given in (kernel_size, dilation_rate, stride)
        )
        outputs = nn.pool(
            inputs, window, pooling_type, padding, rates, strides, opened, data_format
        )
        return collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    """In training, keeps each element, scaled up, with probability `keep_prob`."""
    with ops.variable_scope(scope, "Dropout", [inputs]) as opened:
        layer = layers.Dropout(1 - keep_prob, noise_shape, seed, opened.name)
        outputs = layer.call(ops.convert_to_tensor(inputs), is_training)
        return collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Makes each example a vector."""
    with ops.name_scope(scope, "Flatten", [inputs]) as opened:
        outputs = layers.flatten(ops.convert_to_tensor(inputs))
        return collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """A vector for each label, with `on_value` at its place."""
    with ops.name_scope(scope, "OneHotEncoding", [labels]) as opened:
        outputs = ops.one_hot(labels, num_classes, on_value, off_value)
        return collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def dense_to_sparse(
    tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None
) -> Any:
    """A SparseTensor of the elements that are not `eos_token`, such as CTC takes as labels."""
    with ops.variable_scope(scope, "dense_to_sparse", [tensor]) as opened:
        return collect_named_outputs(
            outputs_collections, opened.name, sparse_without(tensor, eos_token)
        )


@add_arg_scope
def images_to_sequence(
    inputs: Any,
    data_format: str = "NHWC",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """Makes each row of each image a sequence: the result is (width, batch * height, channels)."""
    first = utils.layout(data_format, "NHWC", "NCHW") == "channels_first"
    with ops.name_scope(scope, "ImagesToSequence", [inputs]) as opened:
        columns = ops.transpose(inputs, [3, 0, 2, 1] if first else [2, 0, 1, 3])
        width, batch, height, depth = sizes_of(columns)
        outputs = ops.reshape(columns, [width, batch * height, depth])
        return collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def sequence_to_images(
    inputs: Any,
    height: int,
    output_data_format: str = "channels_last",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """The inverse of `images_to_sequence`."""
    with ops.name_scope(scope, "SequenceToImages", [inputs]) as opened:
        width, rows, depth = sizes_of(ops.convert_to_tensor(inputs))
        columns = ops.reshape(inputs, [width, rows // height, height, depth])
        order = [1, 3, 2, 0] if channels_first(output_data_format) else [1, 2, 0, 3]
        return collect_named_outputs(outputs_collections, opened, ops.transpose(columns, order))


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Any:
    """The softmax over the last axis."""
    with ops.variable_scope(scope, "softmax", [logits]):
        # Programs find the result in frozen graphs by its name, which ends in Reshape_1.
        rows = ops.reshape(logits, [-1, utils.last_dimension(logits.shape, 2)])
        outputs = ops.reshape(nn.softmax(rows), ops.shape(logits))
        outputs.set_shape(logits.shape)
        return outputs


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: float | None = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Any:
    """For each channel, the mean row and column, from -1 to 1, under the softmax of its pixels."""
    layout = utils.layout(data_format, "NHWC", "NCHW")
    with ops.variable_scope(name, "spatial_softmax"), ops.name_scope("spatial_softmax_op"):
        depth = utils.channel_dimension(features.shape, layout, 4)
        planes = features if data_format == "NCHW" else ops.transpose(features, [0, 3, 1, 2])
        _, _, height, width = sizes_of(planes)
        heat = model_variable(
            "temperature",
            shape=(),
            initializer=ops.constant_initializer(1.0 if temperature is None else temperature),
            trainable=trainable,
            collections=utils.get_variable_collections(variables_collections, "temperature")
            if trainable
            else None,
        )
        weights = nn.softmax(ops.reshape(planes, [-1, height * width]) / heat)
        grid = ops.meshgrid(
            ops.linspace(-1.0, 1.0, height), ops.linspace(-1.0, 1.0, width), indexing="ij"
        )
        places = ops.reshape(ops.stack(grid, 2), [-1, 2])
        return ops.reshape(ops.matmul(weights, places), [-1, 2 * depth])


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Any:
    """Cuts `axis` into `num_units` groups and keeps the maximum of each."""
    with ops.variable_scope(scope, "MaxOut", [inputs]) as opened:
        inputs = ops.convert_to_tensor(inputs)
        depth, sizes = known_size(inputs.shape, axis, opened.name), sizes_of(inputs)
        if depth % num_units:
            raise ValueError(f"{depth} features cannot be divided among {num_units} units")
        sizes[axis] = num_units
        return ops.reduce_max(ops.reshape(inputs, [*sizes, depth // num_units]), -1)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Any:
    """`inputs`, with the gradient that flows back through it multiplied."""

    @numbatf.custom_gradient
    def scaled(x: Any) -> Any:
        return ops.identity(x), lambda dy: dy * gradient_multiplier

    return scaled(ops.convert_to_tensor(inputs))


def _chain(
    inputs: Any,
    layer: Callable[..., Any],
    steps: Sequence[Sequence[Any]],
    default_name: str,
    kwargs: dict[str, Any],
) -> Any:
    scope = kwargs.pop("scope", None)
    own_name = getattr(getattr(layer, "func", layer), "__name__", default_name.lower())
    with ops.variable_scope(scope, default_name, [inputs]):
        outputs = ops.convert_to_tensor(inputs)
        for number, args in enumerate(steps, 1):
            outputs = layer(outputs, *args, **kwargs, scope=f"{scope or own_name}_{number}")
        return outputs


def repeat(
    inputs: Any, repetitions: int, layer: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    """Applies a layer several times. With scope="conv" the scopes are conv/conv_1 and so on."""
    return _chain(inputs, layer, [args] * repetitions, "Repeat", kwargs)


def stack(inputs: Any, layer: Callable[..., Any], stack_args: Sequence[Any], **kwargs: Any) -> Any:
    """As `repeat`, with each item of `stack_args` as one application's arguments."""
    if not isinstance(stack_args, list | tuple):
        raise ValueError(f"stack_args must be a list or a tuple, not {stack_args!r}")
    steps = [args if isinstance(args, list | tuple) else [args] for args in stack_args]
    return _chain(inputs, layer, steps, "Stack", kwargs)
