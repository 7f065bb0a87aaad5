"""What the networks share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.contrib import slim
from numbatf.graph.tensor import Tensor

EndPoints = dict[str, Tensor]
Net = tuple[Tensor, EndPoints]


def trunc_normal(stddev: float) -> Any:
    """An initializer that draws from a truncated normal distribution about zero."""
    return ops.truncated_normal_initializer(0.0, stddev)


def sized(pixels: int) -> Callable[[Any], Any]:
    """Notes on a network the side of the images that it was designed for."""

    def note(network: Any) -> Any:
        network.default_image_size = pixels
        return network

    return note


def scope_of(*rules: tuple[list[Any], dict[str, Any]]) -> Any:
    """The arg_scope that results from entering each (functions, defaults) in turn."""
    if not rules:
        return slim.current_arg_scope()
    with slim.arg_scope(rules[0][0], **rules[0][1]):
        return scope_of(*rules[1:])


def plain_scope(weight_decay: float, bias: float, pools: bool = True) -> Any:
    """The defaults of the networks from before batch normalization."""
    weighted = {
        "activation_fn": ops.relu,
        "weights_regularizer": slim.l2_regularizer(weight_decay),
        "biases_initializer": ops.constant_initializer(bias),
    }
    return scope_of(
        ([slim.conv2d, slim.fully_connected], weighted),
        ([slim.conv2d], {"padding": "SAME"}),
        *[([slim.max_pool2d], {"padding": "VALID"})] * pools,
    )


@contextmanager
def collecting(
    scope: Any, default_name: str, functions: list[Any], reuse: Any = None
) -> Iterator[Callable[[], EndPoints]]:
    """Opens a network's scope. The result gives the outputs of `functions` so far, by name."""
    with ops.variable_scope(scope, default_name, reuse=reuse) as opened:
        key = f"{opened.original_name_scope}_end_points"
        with slim.arg_scope(functions, outputs_collections=key):
            yield lambda: slim.utils.convert_collection_to_dict(key)


def classifier(
    net: Tensor,
    first: tuple[int, int],
    num_classes: int,
    is_training: Any,
    keep_prob: float,
    **last: Any,
) -> Tensor:
    """Three fully connected layers, as convolutions. `first` is the first's depth and side."""
    net = slim.conv2d(net, *first, padding="VALID", scope="fc6")
    net = slim.dropout(net, keep_prob, is_training=is_training, scope="dropout6")
    net = slim.conv2d(net, 4096, 1, scope="fc7")
    net = slim.dropout(net, keep_prob, is_training=is_training, scope="dropout7")
    return slim.conv2d(
        net, num_classes, 1, activation_fn=None, normalizer_fn=None, scope="fc8", **last
    )


def squeezed(net: Tensor, end_points: EndPoints, spatial_squeeze: bool) -> Net:
    """The logits of `classifier`, if asked without their two sides of size 1."""
    if spatial_squeeze:
        net = ops.squeeze(net, [1, 2], name="fc8/squeezed")
        end_points[f"{ops.get_variable_scope().name}/fc8"] = net
    return net, end_points


def late_classifier(
    net: Tensor, first: tuple[int, int], num_classes: int, is_training: Any, keep_prob: float
) -> Tensor:
    """`classifier`, started as AlexNet and OverFeat start it."""
    starts = {
        "weights_initializer": trunc_normal(0.005),
        "biases_initializer": ops.constant_initializer(0.1),
    }
    with slim.arg_scope([slim.conv2d], **starts):
        zeros = ops.zeros_initializer()
        return classifier(net, first, num_classes, is_training, keep_prob, biases_initializer=zeros)


PLAIN_LAYERS = [slim.conv2d, slim.fully_connected, slim.max_pool2d]
