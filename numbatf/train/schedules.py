"""Learning rates that change with the global step."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor


@contextmanager
def _schedule(name: str, rate: Any, step: Any, *numbers: Any) -> Iterator[list[Any]]:
    """Opens a name scope. Gives it, the rate, and the other numbers in the rate's dtype."""
    if step is None:
        raise ValueError(f"{name} needs a global_step: see tf.train.get_or_create_global_step")
    with ops.name_scope(name, values=[rate, step, *numbers]) as scope:
        rate = ops.convert_to_tensor(rate, name="initial_learning_rate")
        yield [scope, rate, *(ops.cast(x, rate.dtype.base_dtype) for x in (step, *numbers))]


def _periods(step: Tensor, length: Tensor, staircase: bool) -> Tensor:
    return ops.floor(step / length) if staircase else step / length


def _half_wave(fraction: Tensor) -> Tensor:
    """Falls from 1 to 0 as `fraction` goes from 0 to 1."""
    return 0.5 * (1.0 + ops.cos(math.pi * fraction))


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """learning_rate * decay_rate ** (global_step / decay_steps). `staircase` floors the power."""
    given = learning_rate, global_step, decay_steps, decay_rate
    with _schedule(name or "ExponentialDecay", *given) as (scope, rate, step, length, factor):
        return ops.multiply(rate, ops.pow(factor, _periods(step, length, staircase)), scope)


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """learning_rate * exp(-decay_rate * global_step / decay_steps)."""
    factor = ops.exp(ops.negative(decay_rate))
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """learning_rate / (1 + decay_rate * global_step / decay_steps)."""
    given = learning_rate, global_step, decay_steps, decay_rate
    with _schedule(name or "InverseTimeDecay", *given) as (scope, rate, step, length, factor):
        return ops.div(rate, 1 + factor * _periods(step, length, staircase), scope)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    """Goes to `end_learning_rate` as (1 - global_step / decay_steps) ** power goes to zero.

    It then stays, or with `cycle` heads for the next multiple of `decay_steps`.
    """
    given = learning_rate, global_step, decay_steps, end_learning_rate, power
    with _schedule(name or "PolynomialDecay", *given) as (scope, rate, step, length, end, power):
        if cycle:
            length = length * ops.maximum(ops.ceil(step / length), 1)
        left = 1 - ops.minimum(step, length) / length
        return ops.add((rate - end) * ops.pow(left, power), end, scope)


def cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    """Falls along half a cosine wave to alpha * learning_rate, at `decay_steps`."""
    given = learning_rate, global_step, decay_steps
    with _schedule(name or "CosineDecay", *given) as (_, rate, step, length):
        wave = _half_wave(ops.minimum(step, length) / length)
        return ops.multiply(rate, (1 - alpha) * wave + alpha)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    """Cosine decay over and over: each time `t_mul` times as long, and `m_mul` times as high."""
    given = learning_rate, global_step, first_decay_steps, t_mul, m_mul, alpha
    with _schedule(name or "SGDRDecay", *given) as (scope, rate, step, *numbers):
        # In single precision, rounding could put a step on the wrong side of a restart.
        step, length, longer, higher, alpha = (
            ops.cast(x, dtypes.float64) for x in (step, *numbers)
        )
        done, is_even = step / length, ops.equal(longer, 1)
        growing = ops.log(1 - done * (1 - longer)) / ops.log(longer) + 1e-12
        restarts = ops.floor(ops.where_v2(is_even, done, growing))
        stretch = ops.pow(longer, restarts)
        start = ops.where_v2(is_even, restarts, (1 - stretch) / (1 - longer))
        wave = ops.pow(higher, restarts) * _half_wave((done - start) / stretch)
        return ops.multiply(
            rate, ops.cast((1 - alpha) * wave + alpha, rate.dtype.base_dtype), scope
        )


def _linear_cosine(step: Tensor, length: Tensor, periods: Tensor, lift: Tensor) -> Tensor:
    done = ops.minimum(step, length) / length
    return (lift + (1 - done)) * _half_wave(2.0 * periods * done)


def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    """learning_rate * ((alpha + a falling line) * a cosine wave + beta), as in Bello et al."""
    given = learning_rate, global_step, decay_steps, num_periods, alpha, beta
    with _schedule(name or "LinearCosineDecay", *given) as (scope, rate, *numbers, beta):
        return ops.multiply(rate, _linear_cosine(*numbers) + beta, scope)


def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    """`linear_cosine_decay`, with normal noise of a dwindling variance added to the line."""
    given = global_step, decay_steps, initial_variance, variance_decay, num_periods, alpha, beta
    with _schedule(name or "NoisyLinearCosineDecay", learning_rate, *given) as converted:
        scope, rate, step, length, variance, decay, periods, alpha, beta = converted
        spread = ops.sqrt(variance / ops.pow(1.0 + ops.minimum(step, length), decay))
        noise = ops.random_normal(ops.shape(spread), stddev=spread, dtype=spread.dtype)
        wave = _linear_cosine(step, length, periods, alpha + noise)
        return ops.multiply(rate, wave + beta, scope)


def check_pieces(boundaries: Sequence[Any], values: Sequence[Any]) -> None:
    """Raises ValueError unless there is a value on each side of each boundary."""
    if len(values) != len(boundaries) + 1:
        raise ValueError(
            f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}"
        )


def piecewise_constant(
    x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
) -> Tensor:
    """values[i], for the first i with x <= boundaries[i], or else the last of the values."""
    check_pieces(boundaries, values)
    with ops.name_scope(name, "PiecewiseConstant", [x, *boundaries, *values]):
        x, levels = ops.convert_to_tensor(x), list(map(ops.convert_to_tensor, values))
        if len(kinds := {level.dtype.base_dtype.name for level in levels}) > 1:
            raise ValueError(f"The values must have one dtype, but have {sorted(kinds)}")
        result, dtype = levels.pop(), x.dtype.base_dtype
        for boundary in map(ops.convert_to_tensor, reversed(boundaries)):
            own = boundary.dtype.base_dtype
            if own is not dtype and (own, dtype) != (dtypes.int32, dtypes.int64):
                raise ValueError(f"The boundaries must be {dtype.name}, as x is, not {own.name}")
            result = ops.where(x <= ops.cast(boundary, dtype), levels.pop(), result)
        return result
