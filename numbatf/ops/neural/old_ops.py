"""Ops that no function of tf.nn builds, but that saved graphs have."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import FLOATS, NUMBERS, REALS
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.activations import BIAS_ADD, BIAS_ADD_GRAD
from numbatf.ops.pooling import MAX_POOL, MAX_POOL_GRAD

Attrs = dict[str, Any]

BIAS_ADD_V1 = Op("BiasAddV1", "value: T, bias: T -> T", T=NUMBERS)
BIAS_ADD_V1.shape(lambda x, bias: BIAS_ADD.shape_rule([x, bias], BIAS_ADD.attrs))  # type: ignore[misc]
BIAS_ADD_V1.lowering(lambda x, bias: x + bias)
BIAS_ADD_V1.gradient(lambda op, dy: [dy, BIAS_ADD_GRAD(dy)])

GLOBAL_NORM = Op(
    "BatchNormWithGlobalNormalization",
    "t: T, m: T, v: T, beta: T, gamma: T -> T",
    attrs={"variance_epsilon": ..., "scale_after_normalization": ...},
    T=FLOATS,
)


@GLOBAL_NORM.shape
def _(x: Shape, *vectors: Shape) -> Shape:
    x = sizes.with_rank(x, 4, "the input")
    for vector in vectors:
        sizes.merge(x[3:], vector, "The shapes of the input's channels and of a vector for them,")
    return x


@GLOBAL_NORM.lowering
def _(x: ir.Value, *vectors: ir.Value, attrs: Attrs) -> ir.Value:
    mean, variance, offset, scale = vectors
    spread = ir.apply("sqrt", variance + attrs["variance_epsilon"])
    return (x - mean) * ((scale if attrs["scale_after_normalization"] else 1) / spread) + offset


@GLOBAL_NORM.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor]:
    x, mean, variance, _, scale = op.inputs
    inverse, scales = (
        ops.rsqrt(variance + op.attrs["variance_epsilon"]),
        op.attrs["scale_after_normalization"],
    )
    factor = inverse * scale if scales else inverse
    d_offset, d_factor = BIAS_ADD_GRAD(dy), BIAS_ADD_GRAD(dy * (x - mean))
    d_scale = d_factor * inverse if scales else ops.zeros_like(scale)
    return [
        dy * factor,
        -d_offset * factor,
        -0.5 * d_factor * factor * inverse * inverse,
        d_offset,
        d_scale,
    ]


MAX_POOL_V2 = Op(
    "MaxPoolV2",
    "input: T, ksize: int32, strides: int32 -> T",
    attrs={"padding": ..., "data_format": "NHWC"},
    static=["ksize", "strides"],
    T=REALS,
)


@MAX_POOL_V2.shape
def _(x: Shape, ksize: Static, strides: Static, *, attrs: Attrs) -> Shape:
    if ksize.value is None or strides.value is None:
        return (None,) * 4
    window = {"ksize": ksize.entries, "strides": strides.entries}
    return MAX_POOL.shape_rule([x], attrs | window)  # type: ignore[misc]


@MAX_POOL_V2.lowering
def _(x: ir.Value, ksize: ir.Value, strides: ir.Value, *, attrs: Attrs) -> ir.Value:
    window = {"ksize": ir.integers(ksize), "strides": ir.integers(strides)}
    return MAX_POOL.lowering_rule([x], attrs | window)  # type: ignore[misc]


@MAX_POOL_V2.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    ksize, strides = map(ops.get_static_value, op.inputs[1:])
    if ksize is None or strides is None:
        raise LookupError(f"MaxPoolV2's gradient needs a constant window\n{op.whereabouts()}")
    window = {"ksize": ksize.tolist(), "strides": strides.tolist()}
    return [MAX_POOL_GRAD(op.inputs[0], op.outputs[0], dy, **op.attrs, **window), None, None]
