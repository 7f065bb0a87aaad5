"""OverFeat, by Sermanet and others."""

from typing import Any

from numbatf.contrib import slim
from numbatf.contrib.slim.nets import parts
from numbatf.contrib.slim.nets.parts import Net


def overfeat_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults that the network was trained with."""
    return parts.plain_scope(weight_decay, 0.0)


@parts.sized(231)
def overfeat(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: float = 0.5,
    spatial_squeeze: bool = True,
    scope: Any = "overfeat",
) -> Net:
    """The logits for a batch of images, and each layer's output by name."""
    with parts.collecting(scope, "overfeat", parts.PLAIN_LAYERS) as end_points:
        net = inputs
        for stage, layer in enumerate([(64, 11, 4), (256, 5, 1)], 1):
            net = slim.conv2d(net, *layer, padding="VALID", scope=f"conv{stage}")
            net = slim.max_pool2d(net, 2, scope=f"pool{stage}")
        for stage, depth in enumerate([512, 1024, 1024], 3):
            net = slim.conv2d(net, depth, 3, scope=f"conv{stage}")
        net = slim.max_pool2d(net, 2, scope="pool5")
        net = parts.late_classifier(net, (3072, 6), num_classes, is_training, dropout_keep_prob)
        return parts.squeezed(net, end_points(), spatial_squeeze)
