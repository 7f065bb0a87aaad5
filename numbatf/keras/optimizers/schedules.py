"""tf.keras.optimizers.schedules: learning rates that depend on the number of steps taken."""

import inspect
from collections.abc import Sequence
from typing import Any, Self

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.serialization import Family
from numbatf.train import schedules as formulas


class LearningRateSchedule:
    """Called with the number of steps taken, it gives the learning rate."""

    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, step)")

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal schedule."""
        raise NotImplementedError(f"To be saved, {type(self).__name__} must define get_config")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The schedule that `get_config` described."""
        return cls(**config)


class _Formula(LearningRateSchedule):
    """A schedule that keeps each of its arguments in the attribute of that name."""

    def get_config(self) -> dict[str, Any]:
        own = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        return {name: getattr(self, name) for name in inspect.signature(own).parameters}


class _Periodic(_Formula):
    _formula: Any

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str | None = None,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.decay_rate, self.staircase, self.name = decay_rate, staircase, name

    def __call__(self, step: Any) -> Tensor:
        settings = self.decay_steps, self.decay_rate, self.staircase, self.name
        return self._formula(self.initial_learning_rate, step, *settings)


class ExponentialDecay(_Periodic):
    """initial_learning_rate * decay_rate ** (step / decay_steps). `staircase` floors the power."""

    _formula = staticmethod(formulas.exponential_decay)


class InverseTimeDecay(_Periodic):
    """initial_learning_rate / (1 + decay_rate * step / decay_steps)."""

    _formula = staticmethod(formulas.inverse_time_decay)


class PiecewiseConstantDecay(_Formula):
    """values[i], for the first i with step <= boundaries[i], or else the last of the values."""

    def __init__(
        self, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
    ) -> None:
        formulas.check_pieces(boundaries, values)
        self.boundaries, self.values, self.name = boundaries, values, name

    def __call__(self, step: Any) -> Tensor:
        step = ops.convert_to_tensor(step)
        boundaries = [ops.cast(boundary, step.dtype.base_dtype) for boundary in self.boundaries]
        return formulas.piecewise_constant(step, boundaries, self.values, self.name)


class PolynomialDecay(_Formula):
    """Goes to `end_learning_rate` as (1 - step / decay_steps) ** power goes to zero."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        end_learning_rate: Any = 0.0001,
        power: Any = 1.0,
        cycle: bool = False,
        name: str | None = None,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.end_learning_rate, self.power = end_learning_rate, power
        self.cycle, self.name = cycle, name

    def __call__(self, step: Any) -> Tensor:
        settings = self.decay_steps, self.end_learning_rate, self.power, self.cycle, self.name
        return formulas.polynomial_decay(self.initial_learning_rate, step, *settings)


class CosineDecay(_Formula):
    """Falls along half a cosine wave, after rising in a line to any `warmup_target`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        alpha: Any = 0.0,
        name: str | None = None,
        warmup_target: Any = None,
        warmup_steps: Any = 0,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, decay_steps
        self.alpha, self.name = alpha, name
        self.warmup_target, self.warmup_steps = warmup_target, warmup_steps

    def __call__(self, step: Any) -> Tensor:
        settings = self.decay_steps, self.alpha, self.name
        start = ops.convert_to_tensor(self.initial_learning_rate)
        if self.warmup_target is None:
            return formulas.cosine_decay(start, step, *settings)
        step, peak, length = (
            ops.cast(x, start.dtype.base_dtype)
            for x in (step, self.warmup_target, self.warmup_steps)
        )
        rising = (peak - start) * (step / length) + start
        return ops.where_v2(
            step < length, rising, formulas.cosine_decay(peak, step - length, *settings)
        )


class CosineDecayRestarts(_Formula):
    """Cosine decay over and over: each time `t_mul` times as long, and `m_mul` times as high."""

    def __init__(
        self,
        initial_learning_rate: Any,
        first_decay_steps: Any,
        t_mul: Any = 2.0,
        m_mul: Any = 1.0,
        alpha: Any = 0.0,
        name: str | None = None,
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.first_decay_steps = first_decay_steps
        self.t_mul, self.m_mul, self.alpha, self.name = t_mul, m_mul, alpha, name

    def __call__(self, step: Any) -> Tensor:
        settings = self.first_decay_steps, self.t_mul, self.m_mul, self.alpha, self.name
        return formulas.cosine_decay_restarts(self.initial_learning_rate, step, *settings)


_family = Family("schedule", "optimizers.schedules")
serialize, deserialize = _family.serialize, _family.deserialize
