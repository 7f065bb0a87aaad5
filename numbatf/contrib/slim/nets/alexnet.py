"""Krizhevsky's network, in its later form for one device."""

from typing import Any

from numbatf.contrib import slim
from numbatf.contrib.slim.nets import parts
from numbatf.contrib.slim.nets.parts import Net


def alexnet_v2_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults that the network was trained with."""
    return parts.plain_scope(weight_decay, 0.1)


@parts.sized(224)
def alexnet_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: float = 0.5,
    spatial_squeeze: bool = True,
    scope: Any = "alexnet_v2",
) -> Net:
    """The logits for a batch of images, and each layer's output by name."""
    with parts.collecting(scope, "alexnet_v2", parts.PLAIN_LAYERS) as end_points:
        net = slim.conv2d(inputs, 64, 11, 4, padding="VALID", scope="conv1")
        for stage, (depth, side) in enumerate([(192, 5), (384, 3), (384, 3), (256, 3)], 2):
            if stage < 4:
                net = slim.max_pool2d(net, 3, 2, scope=f"pool{stage - 1}")
            net = slim.conv2d(net, depth, side, scope=f"conv{stage}")
        net = slim.max_pool2d(net, 3, 2, scope="pool5")
        net = parts.late_classifier(net, (4096, 5), num_classes, is_training, dropout_keep_prob)
        return parts.squeezed(net, end_points(), spatial_squeeze)
