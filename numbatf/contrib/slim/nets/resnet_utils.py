"""What both kinds of residual network are made of."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from numbatf import ops
from numbatf.contrib import slim
from numbatf.contrib.slim.nets import parts
from numbatf.contrib.slim.nets.parts import Net
from numbatf.graph.tensor import Tensor

_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}


class Block(NamedTuple):
    """A run of units: `unit_fn` is called with each dict of `args` in turn."""

    scope: str
    unit_fn: Callable[..., Tensor]
    args: Sequence[dict[str, Any]]


def subsample(inputs: Tensor, factor: int, scope: Any = None) -> Tensor:
    """Every `factor`th row and column."""
    return inputs if factor == 1 else slim.max_pool2d(inputs, 1, factor, scope=scope)


def conv2d_same(
    inputs: Tensor,
    num_outputs: int,
    kernel_size: int,
    stride: int,
    rate: int = 1,
    scope: Any = None,
) -> Tensor:
    """A convolution that is padded as at stride 1, whatever the stride and the input's size."""
    if stride > 1:
        margin = (kernel_size - 1) * rate
        sides = [margin // 2, margin - margin // 2]
        inputs = ops.pad(inputs, [[0, 0], sides, sides, [0, 0]])
    padding = "VALID" if stride > 1 else "SAME"
    return slim.conv2d(inputs, num_outputs, kernel_size, stride, padding, rate=rate, scope=scope)


@slim.add_arg_scope
def stack_blocks_dense(
    net: Tensor,
    blocks: Sequence[Block],
    output_stride: float | None = None,
    outputs_collections: Any = None,
) -> Tensor:
    """Applies the blocks. Once the strides multiply to `output_stride`, later ones dilate."""
    reached = rate = 1
    for block in blocks:
        with ops.variable_scope(block.scope, "block", [net]) as scope:
            for number, unit in enumerate(block.args, 1):
                stride = unit.get("stride", 1)
                with ops.variable_scope(f"unit_{number}", values=[net]):
                    if reached == output_stride:
                        net = block.unit_fn(net, rate=rate, **{**unit, "stride": 1})
                        rate *= stride
                    else:
                        net = block.unit_fn(net, rate=1, **unit)
                        reached *= stride
            net = slim.utils.collect_named_outputs(outputs_collections, scope.name, net)
    if output_stride not in (None, reached):
        raise ValueError(f"No run of the units' strides multiplies to {output_stride}")
    return net


def resnet_arg_scope(
    weight_decay: float = 0.0001,
    batch_norm_decay: float = 0.997,
    batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> Any:
    """The defaults that the networks were trained with."""
    norm = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": ops.GraphKeys.UPDATE_OPS,
    }
    convolution = {
        "weights_regularizer": slim.l2_regularizer(weight_decay),
        "weights_initializer": slim.variance_scaling_initializer(),
        "activation_fn": ops.relu,
        "normalizer_fn": slim.batch_norm,
        "normalizer_params": norm,
    }
    pool = {"padding": "SAME"}
    return parts.scope_of(
        ([slim.conv2d], convolution), ([slim.batch_norm], norm), ([slim.max_pool2d], pool)
    )


def residual(
    net: Tensor, depth: int, depth_bottleneck: int, stride: int, rate: int, **last: Any
) -> Tensor:
    """A bottleneck unit's three convolutions. `last` has options for the third."""
    net = slim.conv2d(net, depth_bottleneck, 1, 1, scope="conv1")
    net = conv2d_same(net, depth_bottleneck, 3, stride, rate, "conv2")
    return slim.conv2d(net, depth, 1, 1, scope="conv3", **last)


def shortcut(inputs: Tensor, projected: Tensor, depth: int, stride: int, **options: Any) -> Tensor:
    """The unit's `inputs` if they have its depth, and otherwise a projection of `projected`."""
    if slim.utils.last_dimension(inputs.shape, min_rank=4) == depth:
        return subsample(inputs, stride, "shortcut")
    return slim.conv2d(projected, depth, 1, stride, scope="shortcut", **options)


def family(name: str, unit: Any, activates_first: bool) -> tuple[Any, Any, list[Any]]:
    """For one kind of unit: the general network, its maker of blocks, and the four usual depths."""
    bare = {"activation_fn": None, "normalizer_fn": None}

    def network(
        inputs: Any,
        blocks: Sequence[Block],
        num_classes: int | None = None,
        is_training: Any = True,
        global_pool: bool = True,
        output_stride: int | None = None,
        include_root_block: bool = True,
        reuse: Any = None,
        scope: Any = None,
    ) -> Net:
        """The features, or with `num_classes` the logits, and each part's output by name."""
        collected = [slim.conv2d, unit, stack_blocks_dense]
        with parts.collecting(scope, name, collected, reuse) as found, ExitStack() as scopes:
            if is_training is not None:
                scopes.enter_context(slim.arg_scope([slim.batch_norm], is_training=is_training))
            net = inputs
            if include_root_block:
                if output_stride is not None and output_stride % 4:
                    raise ValueError(f"output_stride must be a multiple of 4, not {output_stride}")
                output_stride = output_stride and output_stride // 4
                with slim.arg_scope([slim.conv2d], **(bare if activates_first else {})):
                    net = conv2d_same(net, 64, 7, 2, scope="conv1")
                net = slim.max_pool2d(net, 3, 2, scope="pool1")
            net = stack_blocks_dense(net, blocks, output_stride)
            if activates_first:
                net = slim.batch_norm(net, activation_fn=ops.relu, scope="postnorm")
            if global_pool:
                net = ops.reduce_mean(net, [1, 2], True, "pool5")
            if num_classes is None:
                return net, found()
            net = slim.conv2d(net, num_classes, 1, scope="logits", **bare)
            end_points = found()
            end_points["predictions"] = slim.softmax(net, scope="predictions")
            return net, end_points

    def block(scope: str, base_depth: int, num_units: int, stride: int) -> Block:
        """Bottleneck units, of which the last has the stride."""
        depths = {"depth": 4 * base_depth, "depth_bottleneck": base_depth}
        return Block(
            scope, unit, [{**depths, "stride": s} for s in [1] * (num_units - 1) + [stride]]
        )

    def of_depth(layers: int) -> Any:
        def standard(
            inputs: Any,
            num_classes: int | None = None,
            is_training: Any = True,
            global_pool: bool = True,
            output_stride: int | None = None,
            reuse: Any = None,
            scope: Any = f"{name}_{layers}",
        ) -> Net:
            """The features, or with `num_classes` the logits, and each part's output by name."""
            blocks = [
                block(f"block{at}", 32 << at, count, 2 if at < 4 else 1)
                for at, count in enumerate(_UNITS[layers], 1)
            ]
            options = num_classes, is_training, global_pool, output_stride, True, reuse, scope
            return network(inputs, blocks, *options)

        standard.__name__ = standard.__qualname__ = f"{name}_{layers}"
        return parts.sized(224)(standard)

    network.__name__ = network.__qualname__ = name
    return parts.sized(224)(network), block, [of_depth(layers) for layers in _UNITS]
