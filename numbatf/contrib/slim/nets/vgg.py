"""Simonyan and Zisserman's networks of 3 by 3 convolutions."""

from typing import Any

from numbatf.contrib import slim
from numbatf.contrib.slim.nets import parts
from numbatf.contrib.slim.nets.parts import Net


def vgg_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults that the networks were trained with."""
    return parts.plain_scope(weight_decay, 0.0, pools=False)


def _vgg(name: str, *repeats: int) -> Any:
    def network(
        inputs: Any,
        num_classes: int = 1000,
        is_training: Any = True,
        dropout_keep_prob: float = 0.5,
        spatial_squeeze: bool = True,
        scope: Any = name,
    ) -> Net:
        """The logits for a batch of images, and each layer's output by name."""
        with parts.collecting(scope, name, parts.PLAIN_LAYERS) as end_points:
            net = inputs
            for stage, count in enumerate(repeats, 1):
                depth = min(32 << stage, 512)
                net = slim.repeat(net, count, slim.conv2d, depth, 3, scope=f"conv{stage}")
                net = slim.max_pool2d(net, 2, scope=f"pool{stage}")
            net = parts.classifier(net, (4096, 7), num_classes, is_training, dropout_keep_prob)
            return parts.squeezed(net, end_points(), spatial_squeeze)

    network.__name__ = network.__qualname__ = name
    return parts.sized(224)(network)


vgg_a = _vgg("vgg_a", 1, 1, 2, 2, 2)
vgg_d = vgg_16 = _vgg("vgg_16", 2, 2, 3, 3, 3)
vgg_e = vgg_19 = _vgg("vgg_19", 2, 2, 4, 4, 4)
