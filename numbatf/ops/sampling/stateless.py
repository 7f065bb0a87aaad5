"""Random tensors that are pure functions of a seed of two integers."""

import enum
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.context import Context, Static
from numbatf.graph.dtypes import FLOATS, INDICES, REALS, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.common import shape_tensor
from numbatf.ops.randoms import Known, integers_from, integers_shape, uniform_limits, values_from
from numbatf.ops.sampling.choices import categories_from, categories_shape

_SCRAMBLING_KEY = 0x02461E29_3EC8F720

WORDS = INDICES | {dtypes.uint32, dtypes.uint64}


class Algorithm(enum.Enum):
    """The counter-based generators. numbatf has Philox, which is also the automatic choice."""

    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def algorithm_of(alg: Any) -> int:
    """The number of an algorithm, given as an Algorithm, its number or its name."""
    named = {"philox": 1, "threefry": 2, "auto_select": 3, "autoselect": 3}
    number = Algorithm(named.get(alg.lower()) if isinstance(alg, str) else alg).value
    if number == Algorithm.THREEFRY.value:
        raise ValueError("numbatf has the Philox generator, but not ThreeFry")
    return number


def generator_of(seed: ir.Value) -> ir.Value:
    """One draw, with the seed as its counter, gives the key and the counter's high half."""
    counter = ir.index(ir.bitcast(ir.cast(seed, np.int64), np.uint64), slice(None, None, -1))
    first = ir.concatenate([ir.constant([_SCRAMBLING_KEY], np.uint64), counter], 0)
    mixed = values_from(first, "bits", (2,), np.uint64)
    return ir.concatenate([mixed, ir.constant([0], np.uint64)], 0)


def seeded(seed: Shape, result: Shape) -> Shape:
    sizes.merge(seed, (2,), "The seed's shape and the one needed,")
    return result


def _distribution(name: str, distribution: str) -> Op:
    op = Op(
        name,
        "shape: T, seed: Tseed -> dtype",
        attrs={"dtype": dtypes.float32},
        static=["shape"],
        T=INDICES,
        Tseed=INDICES,
        dtype=FLOATS,
    )
    op.shape(lambda shape, seed: seeded(seed, shape.as_shape()))

    @op.lowering
    def _(shape: ir.Value, seed: ir.Value, *, dtype: DType, out: Known) -> ir.Value:
        return values_from(generator_of(seed), distribution, out, dtype.storage)

    return op.no_gradient()


UNIFORM = _distribution("StatelessRandomUniform", "uniform")
NORMAL = _distribution("StatelessRandomNormal", "normal")
TRUNCATED_NORMAL = _distribution("StatelessTruncatedNormal", "truncated_normal")

UNIFORM_INT = Op(
    "StatelessRandomUniformInt",
    "shape: T, seed: Tseed, minval: dtype, maxval: dtype -> dtype",
    static=["shape"],
    T=INDICES,
    Tseed=INDICES,
    dtype=INDICES,
).no_gradient()
UNIFORM_INT.shape(lambda shape, seed, *limits: seeded(seed, integers_shape(shape, *limits)))


@UNIFORM_INT.lowering
def _(
    shape: ir.Value, seed: ir.Value, low: ir.Value, high: ir.Value, *, out: Known, context: Context
) -> ir.Value:
    return integers_from(generator_of(seed), low, high, out, context)


UNIFORM_BITS = Op(
    "StatelessRandomUniformFullInt",
    "shape: T, seed: Tseed -> dtype",
    attrs={"dtype": dtypes.uint64},
    static=["shape"],
    T=INDICES,
    Tseed=WORDS,
    dtype=WORDS,
).no_gradient()
UNIFORM_BITS.shape(lambda shape, seed: seeded(seed, shape.as_shape()))


@UNIFORM_BITS.lowering
def _(shape: ir.Value, seed: ir.Value, *, dtype: DType, out: Known) -> ir.Value:
    return values_from(generator_of(seed), "bits", out, dtype.storage)


MULTINOMIAL = Op(
    "StatelessMultinomial",
    "logits: T, num_samples: int32, seed: Tseed -> output_dtype",
    attrs={"output_dtype": dtypes.int64},
    static=["num_samples"],
    T=REALS,
    Tseed=INDICES,
    output_dtype=INDICES,
).no_gradient()


@MULTINOMIAL.shape
def _(logits: Shape, num_samples: Static, seed: Shape) -> Shape:
    return seeded(seed, categories_shape(logits, num_samples))


@MULTINOMIAL.lowering
def _(
    logits: ir.Value, _: ir.Value, seed: ir.Value, *, out: Known, output_dtype: DType
) -> ir.Value:
    return categories_from(generator_of(seed), logits, out, output_dtype)


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As `tf.random.uniform`, but the same seed always gives the same values.

    Integers with neither limit take any value of their dtype.
    """
    algorithm_of(alg)
    with ops.name_scope(name, "stateless_random_uniform", [shape, seed, minval, maxval]) as scope:
        shape = shape_tensor(shape)
        if minval is None and maxval is None and dtypes.as_dtype(dtype).is_integer:
            return UNIFORM_BITS(shape, seed, dtype=dtype, name=scope)
        low, high = uniform_limits(minval, maxval, dtype)
        if low.dtype.is_integer:
            return UNIFORM_INT(shape, seed, low, high, name=scope)
        return ops.add(UNIFORM(shape, seed, dtype=dtype) * (high - low), low, scope)


def _scaled(op: Op, shape: Any, seed: Any, mean: Any, stddev: Any, dtype: Any, name: str) -> Tensor:
    with ops.name_scope(name, values=[shape, seed, mean, stddev]) as scope:
        return ops.add(op(shape_tensor(shape), seed, dtype=dtype) * stddev, mean, scope)


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As `tf.random.normal`, but the same seed always gives the same values."""
    algorithm_of(alg)
    return _scaled(NORMAL, shape, seed, mean, stddev, dtype, name or "stateless_random_normal")


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As `tf.random.truncated_normal`, but the same seed always gives the same values."""
    algorithm_of(alg)
    name = name or "stateless_truncated_normal"
    return _scaled(TRUNCATED_NORMAL, shape, seed, mean, stddev, dtype, name)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """As `tf.random.categorical`, but the same seed always gives the same values."""
    with ops.name_scope(name, "stateless_categorical", [logits, seed]):
        return MULTINOMIAL(logits, num_samples, seed, output_dtype=dtype)


def stateless_multinomial(
    logits: Any,
    num_samples: Any,
    seed: Any,
    output_dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """The older spelling of `stateless_categorical`."""
    name = name or "stateless_multinomial"
    return stateless_categorical(logits, num_samples, seed, output_dtype, name)
