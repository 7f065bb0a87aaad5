"""He, Zhang, Ren and Sun's first residual networks, which activate after each sum."""

from typing import Any

from numbatf import ops
from numbatf.contrib import slim
from numbatf.contrib.slim.nets import resnet_utils
from numbatf.contrib.slim.nets.resnet_utils import resnet_arg_scope as resnet_arg_scope
from numbatf.graph.tensor import Tensor


@slim.add_arg_scope
def bottleneck(
    inputs: Tensor,
    depth: int,
    depth_bottleneck: int,
    stride: int,
    rate: int = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    """One unit, whose output has `depth` channels and whose middle has `depth_bottleneck`."""
    with ops.variable_scope(scope, "bottleneck_v1", [inputs]) as opened:
        shortcut = resnet_utils.shortcut(inputs, inputs, depth, stride, activation_fn=None)
        sizes = depth, depth_bottleneck, stride, rate
        output = ops.relu(shortcut + resnet_utils.residual(inputs, *sizes, activation_fn=None))
        return slim.utils.collect_named_outputs(outputs_collections, opened.name, output)


resnet_v1, resnet_v1_block, _usual = resnet_utils.family("resnet_v1", bottleneck, False)
resnet_v1_50, resnet_v1_101, resnet_v1_152, resnet_v1_200 = _usual
