"""tf.train's schedules. Eagerly, each gives a function, so that the rate follows the step."""

import functools
from collections.abc import Callable
from typing import Any

from numbatf.runtime import modes
from numbatf.train import schedules

__all__ = [
    "cosine_decay",
    "cosine_decay_restarts",
    "exponential_decay",
    "inverse_time_decay",
    "linear_cosine_decay",
    "natural_exp_decay",
    "noisy_linear_cosine_decay",
    "piecewise_constant",
    "piecewise_constant_decay",
    "polynomial_decay",
]


class Decay(functools.partial[Any]):
    """Gives the rate at the step's present value."""


def _deferred(formula: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(formula)
    def schedule(*args: Any, **kwargs: Any) -> Any:
        rate = Decay(formula, *args, **kwargs)
        return rate if modes.executing_eagerly() else rate()

    return schedule


cosine_decay = _deferred(schedules.cosine_decay)
cosine_decay_restarts = _deferred(schedules.cosine_decay_restarts)
exponential_decay = _deferred(schedules.exponential_decay)
inverse_time_decay = _deferred(schedules.inverse_time_decay)
linear_cosine_decay = _deferred(schedules.linear_cosine_decay)
natural_exp_decay = _deferred(schedules.natural_exp_decay)
noisy_linear_cosine_decay = _deferred(schedules.noisy_linear_cosine_decay)
piecewise_constant = piecewise_constant_decay = _deferred(schedules.piecewise_constant)
polynomial_decay = _deferred(schedules.polynomial_decay)
