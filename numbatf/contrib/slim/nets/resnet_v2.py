"""He, Zhang, Ren and Sun's second residual networks, which activate before each unit's weights."""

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
    with ops.variable_scope(scope, "bottleneck_v2", [inputs]) as opened:
        active = slim.batch_norm(inputs, activation_fn=ops.relu, scope="preact")
        bare = {"activation_fn": None, "normalizer_fn": None}
        output = resnet_utils.shortcut(inputs, active, depth, stride, **bare)
        output += resnet_utils.residual(active, depth, depth_bottleneck, stride, rate, **bare)
        return slim.utils.collect_named_outputs(outputs_collections, opened.name, output)


resnet_v2, resnet_v2_block, _usual = resnet_utils.family("resnet_v2", bottleneck, True)
resnet_v2_50, resnet_v2_101, resnet_v2_152, resnet_v2_200 = _usual
