"""The gamma and Poisson distributions."""

import math
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.compiler.lower import LoweringContext
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import INDICES, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ops.common import shape_tensor
from numbatf.ops.randoms import SEEDS, Known, reserve_outputs, seeds
from numbatf_kernels.cpu import sampling

__all__ = ["random_gamma", "random_poisson"]

_FLOATS = frozenset({dtypes.float16, dtypes.float32, dtypes.float64})


def _samples_shape(shape: Static, parameter: Shape) -> Shape:
    first = shape.as_shape()
    return None if first is None or parameter is None else first + parameter


def samples_from(state: ir.Value, kernel: Any, parameter: ir.Value, out: Known) -> ir.Value:
    """As float64."""
    inputs = [state, ir.reshape(ir.cast(parameter, np.float64), [parameter.size])]
    shape = math.prod(out[: len(out) - parameter.rank]), parameter.size
    cycles = 200 * math.prod(out)
    (values,) = ir.call(sampling.routine, inputs, [(shape, np.dtype(np.float64))], kernel, cycles)
    return ir.reshape(values, out)


GAMMA = Op(
    "RandomGamma",
    "shape: S, alpha: T -> T",
    attrs=SEEDS,
    static=["shape"],
    stateful=True,
    S=INDICES,
    T=_FLOATS,
)
GAMMA.shape(_samples_shape)


@GAMMA.lowering
def _(shape: ir.Value, alpha: ir.Value, *, out: Known, context: LoweringContext) -> ir.Value:
    samples = samples_from(reserve_outputs(context, out), sampling.gamma, alpha, out)
    return ir.cast(samples, alpha.dtype)


GAMMA_SLOPE = Op("RandomGammaGrad", "alpha: T, sample: T -> T", T=_FLOATS)
GAMMA_SLOPE.shape(sizes.broadcast)


@GAMMA_SLOPE.lowering
def _(alpha: ir.Value, sample: ir.Value, *, out: Known) -> ir.Value:
    a, x = ir.cast(alpha, np.float64), ir.cast(sample, np.float64)
    gap = ir.apply("log", x) - ir.apply("digamma", a)
    inputs = [ir.reshape(ir.broadcast(item, out), [gap.size]) for item in (a, x, gap)]
    result = (gap.size,), gap.dtype
    (slope,) = ir.call(sampling.routine, inputs, [result], sampling.gamma_slope, 300 * gap.size)
    return ir.cast(ir.reshape(slope, out), alpha.dtype)


@GAMMA.gradient
def _(op: Operation, dy: Tensor) -> list[Tensor | None]:
    """How each sample would move with alpha, if its quantile stayed (Figurnov et al., 2018)."""
    shape, alpha = op.inputs
    each = dy * GAMMA_SLOPE(alpha, op.outputs[0])
    return [None, ops.reduce_sum(each, ops.range(ops.size(shape)))]


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` samples of each gamma distribution, whose rate is `beta`. None of them is zero."""
    with ops.name_scope(name, "random_gamma", [shape, alpha, beta]):
        shape = shape_tensor(shape)
        alpha = ops.convert_to_tensor(alpha, dtype, "alpha")
        beta = ops.convert_to_tensor(1 if beta is None else beta, dtype, "beta")
        alpha += ops.zeros_like(beta)
        samples = GAMMA(shape, alpha, **seeds(seed)) / beta
        return ops.maximum(np.finfo(alpha.dtype.storage).tiny, samples)


POISSON = Op(
    "RandomPoissonV2",
    "shape: S, rate: R -> dtype",
    attrs={**SEEDS, "dtype": dtypes.int64},
    static=["shape"],
    stateful=True,
    S=INDICES,
    R=_FLOATS | INDICES,
    dtype=_FLOATS | INDICES,
)
POISSON.shape(_samples_shape)


@POISSON.lowering
def _(
    shape: ir.Value, rate: ir.Value, *, out: Known, dtype: DType, context: LoweringContext
) -> ir.Value:
    samples = samples_from(reserve_outputs(context, out), sampling.poisson, rate, out)
    return ir.cast(samples, dtype.storage)


def random_poisson(
    lam: Any,
    shape: Any,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` samples of the Poisson distribution for each rate in `lam`."""
    with ops.name_scope(name, "random_poisson", [lam, shape]):
        return POISSON(shape_tensor(shape), lam, dtype=dtype, **seeds(seed))
