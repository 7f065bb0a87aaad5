"""The Inception networks of Szegedy, Ioffe and others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.contrib import slim
from numbatf.contrib.slim.nets import inception_plans as plans
from numbatf.contrib.slim.nets import parts
from numbatf.contrib.slim.nets.inception_plans import Plan, Step
from numbatf.contrib.slim.nets.parts import EndPoints, Net
from numbatf.graph.tensor import Tensor

Depths = Callable[[int], int]
_BARE = {"activation_fn": None, "normalizer_fn": None}


def _scaled(min_depth: int, depth_multiplier: float) -> Depths:
    if depth_multiplier <= 0:
        raise ValueError(f"depth_multiplier must be above zero, not {depth_multiplier}")
    return lambda depth: max(int(depth * depth_multiplier), min_depth)


def _step(net: Tensor, step: Step, depths: Depths, separable: bool = False) -> Tensor:
    window = list(map(int, (step.window or step.name[-3:]).split("x")))
    options: dict[str, Any] = {"stride": step.stride, "padding": step.padding, "scope": step.name}
    if not step.depth:
        pool = slim.max_pool2d if step.name.startswith("Max") else slim.avg_pool2d
        return pool(net, window, **options)
    if step.stddev is not None:
        options["weights_initializer"] = parts.trunc_normal(step.stddev)
    depth = depths(step.depth)
    if separable:
        return slim.separable_conv2d(net, depth, window, min(depth // 3, 8), **options)
    return slim.conv2d(net, depth, window, **options)


def _branch(net: Tensor, number: int, branch: plans.Branch, depths: Depths) -> Tensor:
    with ops.variable_scope(f"Branch_{number}"):
        for item in branch:
            if isinstance(item, Step):
                net = _step(net, item, depths)
            else:
                net = ops.concat([_step(net, step, depths) for step in item], 3)
    return net


def _follow(plan: Plan, net: Tensor, last: str, depths: Depths) -> Net:
    if last not in plan:
        raise ValueError(f"Unknown final endpoint {last}. There are {', '.join(plan)}")
    end_points: EndPoints = {}
    for name, item in plan.items():
        if isinstance(item, Step):
            net = _step(net, item, depths, separable=plan is plans.V2 and not end_points)
        else:
            with ops.variable_scope(name):
                net = ops.concat([_branch(net, *each, depths) for each in enumerate(item)], 3)
        end_points[name] = net
        if name == last:
            break
    return net, end_points


@contextmanager
def _opened(scope: Any, name: str, reuse: Any, is_training: Any) -> Iterator[Any]:
    with (
        ops.variable_scope(scope, name, reuse=reuse) as opened,
        slim.arg_scope([slim.batch_norm, slim.dropout], is_training=is_training),
    ):
        yield opened


def _window(net: Tensor, side: int) -> list[int]:
    """A square window, or the whole of a smaller image."""
    sides = net.shape.as_list()[1:3]
    return [side, side] if None in sides else [min(side, size) for size in sides]


def _logits(net: Tensor, num_classes: int, squeeze: bool, name: str, **options: Any) -> Tensor:
    net = slim.conv2d(net, num_classes, 1, scope=name, **_BARE, **options)
    return ops.squeeze(net, [1, 2], name="SpatialSqueeze") if squeeze else net


def _pooled(net: Tensor, side: int, keep_prob: float) -> Tensor:
    window = _window(net, side)
    name = "AvgPool_1a_{}x{}".format(*window)
    net = slim.avg_pool2d(net, window, padding="VALID", scope=name)
    return slim.dropout(net, keep_prob, scope="Dropout_1b")


def _finished(logits: Tensor, end_points: EndPoints, prediction_fn: Any) -> Net:
    end_points.update(Logits=logits, Predictions=prediction_fn(logits, scope="Predictions"))
    return logits, end_points


def inception_v1_base(
    inputs: Any, final_endpoint: str = "Mixed_5c", scope: Any = "InceptionV1"
) -> Net:
    """The features at `final_endpoint`, and each end point up to it by name."""
    start = parts.trunc_normal(0.01)
    with (
        ops.variable_scope(scope, "InceptionV1"),
        slim.arg_scope([slim.conv2d, slim.fully_connected], weights_initializer=start),
    ):
        return _follow(plans.V1, inputs, final_endpoint, int)


def inception_v2_base(
    inputs: Any,
    final_endpoint: str = "Mixed_5c",
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    scope: Any = None,
) -> Net:
    """The features at `final_endpoint`, and each end point up to it by name."""
    with ops.variable_scope(scope, "InceptionV2"):
        return _follow(plans.V2, inputs, final_endpoint, _scaled(min_depth, depth_multiplier))


def inception_v3_base(
    inputs: Any,
    final_endpoint: str = "Mixed_7c",
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    scope: Any = None,
) -> Net:
    """The features at `final_endpoint`, and each end point up to it by name."""
    with ops.variable_scope(scope, "InceptionV3"):
        return _follow(plans.V3, inputs, final_endpoint, _scaled(min_depth, depth_multiplier))


@parts.sized(224)
def inception_v1(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: float = 0.8,
    prediction_fn: Any = slim.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV1",
) -> Net:
    """GoogLeNet's logits for a batch of images, and its end points by name."""
    with _opened(scope, "InceptionV1", reuse, is_training) as opened:
        net, end_points = inception_v1_base(inputs, scope=opened)
        with ops.variable_scope("Logits"):
            net = slim.avg_pool2d(net, 7, 1, scope="MaxPool_0a_7x7")
            net = slim.dropout(net, dropout_keep_prob, scope="Dropout_0b")
            logits = _logits(net, num_classes, spatial_squeeze, "Conv2d_0c_1x1")
            return _finished(logits, end_points, prediction_fn)


@parts.sized(224)
def inception_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: float = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = slim.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV2",
) -> Net:
    """The logits for a batch of images, and the end points by name."""
    with _opened(scope, "InceptionV2", reuse, is_training) as opened:
        net, end_points = inception_v2_base(inputs, "Mixed_5c", min_depth, depth_multiplier, opened)
        with ops.variable_scope("Logits"):
            net = _pooled(net, 7, dropout_keep_prob)
            logits = _logits(net, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _finished(logits, end_points, prediction_fn)


@parts.sized(299)
def inception_v3(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: float = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = slim.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV3",
) -> Net:
    """The logits for a batch of images, and the end points by name, with `AuxLogits`."""
    depths = _scaled(min_depth, depth_multiplier)
    with _opened(scope, "InceptionV3", reuse, is_training) as opened:
        net, end_points = inception_v3_base(inputs, "Mixed_7c", min_depth, depth_multiplier, opened)
        with ops.variable_scope("AuxLogits"):
            side = _step(end_points["Mixed_6e"], Step("AvgPool_1a_5x5", 0, 3, "VALID"), depths)
            side = _step(side, Step("Conv2d_1b_1x1", 128), depths)
            name = "Conv2d_2a_{}x{}".format(*_window(side, 5))
            side = _step(side, Step(name, 768, 1, "VALID", 0.01), depths)
            start = parts.trunc_normal(0.001)
            end_points["AuxLogits"] = _logits(
                side, num_classes, spatial_squeeze, "Conv2d_2b_1x1", weights_initializer=start
            )
        with ops.variable_scope("Logits"):
            end_points["PreLogits"] = net = _pooled(net, 8, dropout_keep_prob)
            logits = _logits(net, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _finished(logits, end_points, prediction_fn)


def _arg_scope(weight_decay: float, collection: str, normalizes: bool = True, **norm: Any) -> Any:
    kept = {"beta": None, "gamma": None, "moving_mean": [collection]}
    usual = {"decay": 0.9997, "epsilon": 0.001, "updates_collections": ops.GraphKeys.UPDATE_OPS}
    norm = {**usual, "variables_collections": {**kept, "moving_variance": [collection]}, **norm}
    convolution = {
        "weights_initializer": slim.variance_scaling_initializer(),
        "activation_fn": ops.relu,
        "normalizer_fn": slim.batch_norm if normalizes else None,
        "normalizer_params": norm if normalizes else {},
    }
    decayed = {"weights_regularizer": slim.l2_regularizer(weight_decay)}
    return parts.scope_of(
        ([slim.conv2d, slim.fully_connected], decayed), ([slim.conv2d], convolution)
    )


def inception_v1_arg_scope(
    weight_decay: float = 0.00004,
    use_batch_norm: bool = True,
    batch_norm_var_collection: str = "moving_vars",
) -> Any:
    """The defaults that the first network was trained with."""
    return _arg_scope(weight_decay, batch_norm_var_collection, use_batch_norm)


def inception_v2_arg_scope(
    weight_decay: float = 0.00004, batch_norm_var_collection: str = "moving_vars"
) -> Any:
    """The defaults that the second network was trained with."""
    return _arg_scope(weight_decay, batch_norm_var_collection)


def inception_v3_arg_scope(
    weight_decay: float = 0.00004,
    batch_norm_var_collection: str = "moving_vars",
    batch_norm_decay: float = 0.9997,
    batch_norm_epsilon: float = 0.001,
    updates_collections: Any = ops.GraphKeys.UPDATE_OPS,
    use_fused_batchnorm: bool = True,
) -> Any:
    """The defaults that the third network was trained with."""
    return _arg_scope(
        weight_decay,
        batch_norm_var_collection,
        decay=batch_norm_decay,
        epsilon=batch_norm_epsilon,
        updates_collections=updates_collections,
        fused=use_fused_batchnorm,
    )
