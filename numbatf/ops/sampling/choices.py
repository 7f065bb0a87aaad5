"""Choosing at random: orders, crops and categories."""

from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.compiler.lower import LoweringContext
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Static
from numbatf.graph.dtypes import INDICES, REALS, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import same_shape
from numbatf.ops.randoms import SEEDS, Known, reserve, reserve_outputs, seeds, values_from
from numbatf_kernels.cpu import sampling
from numbatf_kernels.memory import ceil_div, round_up

__all__ = ["multinomial", "random_crop", "random_shuffle"]

SHUFFLE = Op("RandomShuffle", "value: T -> T", attrs=SEEDS, stateful=True)
SHUFFLE.shape(same_shape)


@SHUFFLE.lowering
def _(value: ir.Value, *, context: LoweringContext) -> ir.Value:
    if value.size <= 1 or value.shape[0] <= 1:
        return value
    return shuffled_from(reserve(context, ceil_div(value.shape[0] - 1, 4)), value)


def shuffled_from(state: ir.Value, value: ir.Value) -> ir.Value:
    count = value.shape[0]
    bits = values_from(state, "bits", (count - 1,), np.uint32)
    result = (count,), np.min_scalar_type(-max(count, 2**31))
    return ir.gather(value, ir.call(sampling.routine, [bits], [result], sampling.shuffle, 0)[0])


def random_shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The tensor with its first axis in a random order."""
    pair = seeds(seed)
    with ops.name_scope(name, "RandomShuffle", [value]) as scope:
        value = ops.convert_to_tensor(value, name="value")
        if value.dtype.base_dtype is not dtypes.string or value.sizes == ():
            return SHUFFLE(value, name=scope, **pair)
        # Strings stay on the host, so only their positions are shuffled.
        result = ops.gather(value, SHUFFLE(ops.range(ops.shape(value)[0]), **pair), name=scope)
        result.set_shape(value.shape)
        return result


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A slice of shape `size`, at a random place."""
    with ops.name_scope(name, "random_crop", [value, size]) as scope:
        value = ops.convert_to_tensor(value, name="value")
        size = ops.convert_to_tensor(size, dtypes.int32, "size")
        shape = ops.shape(value)
        evidence = ["The crop must fit, but the shape and the size are", shape, size]
        with ops.control_dependencies([ops.Assert(ops.reduce_all(shape >= size), evidence)]):
            shape = ops.identity(shape)
        places = shape - size + 1
        bits = ops.random_uniform(ops.shape(shape), 0, size.dtype.max, size.dtype, seed)
        return ops.slice(value, bits % places, size, scope)


MULTINOMIAL = Op(
    "Multinomial",
    "logits: T, num_samples: int32 -> output_dtype",
    attrs={**SEEDS, "output_dtype": dtypes.int64},
    static=["num_samples"],
    stateful=True,
    T=REALS,
    output_dtype=INDICES,
).no_gradient()


@MULTINOMIAL.shape
def categories_shape(logits: Shape, num_samples: Static) -> Shape:
    count = num_samples.scalar("num_samples")
    if count is not None and count < 0:
        raise ValueError(f"num_samples must not be negative, but is {count}")
    return sizes.with_rank(logits, 2, "logits")[0], count


def categories_from(state: ir.Value, logits: ir.Value, out: Known, dtype: DType) -> ir.Value:
    """A logit that is not finite is never chosen."""
    if not logits.shape[1]:
        raise ValueError("logits must have at least one class")
    logits = ir.cast(logits, np.result_type(logits.dtype, np.float32))
    logits = ir.select(abs(logits) < np.inf, logits, -np.inf)
    largest = ir.maximum(ir.reduce("maximum", logits, [1], True), np.finfo(logits.dtype).min)
    weights = ir.apply("exp", ir.cast(logits, np.float64) - ir.cast(largest, np.float64))
    kind = (logits.shape, weights.dtype)
    (sums,) = ir.call(sampling.routine, [weights], [kind], sampling.running_sums, 3 * logits.size)
    uniform = values_from(state, "uniform", (out[0] * out[1],), np.float64)
    result, cycles = (uniform.shape, dtype.storage), 40 * uniform.size
    (chosen,) = ir.call(sampling.routine, [sums, uniform], [result], sampling.categories, cycles)
    return ir.reshape(chosen, out)


@MULTINOMIAL.lowering
def _(
    logits: ir.Value, _: ir.Value, *, out: Known, output_dtype: DType, context: LoweringContext
) -> ir.Value:
    each = 2 * round_up(out[1], 4)
    return categories_from(reserve_outputs(context, (out[0], each)), logits, out, output_dtype)


def _categorical(logits: Any, num_samples: Any, dtype: Any, seed: int | None) -> Tensor:
    logits = ops.convert_to_tensor(logits, name="logits")
    return MULTINOMIAL(logits, num_samples, output_dtype=dtype, **seeds(seed))


def categorical(
    logits: Any,
    num_samples: Any,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Classes drawn from each row of unnormalized log probabilities."""
    with ops.name_scope(name, "categorical", [logits]):
        return _categorical(logits, num_samples, dtype, seed)


def multinomial(
    logits: Any,
    num_samples: Any,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    """The older spelling of `tf.random.categorical`."""
    with ops.name_scope(name, "multinomial", [logits]):
        return _categorical(logits, num_samples, output_dtype, seed)
