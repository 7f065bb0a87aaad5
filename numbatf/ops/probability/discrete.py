"""Distributions over a few outcomes."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.maths.guarded import multiply_no_nan
from numbatf.ops.maths.smooth import softplus
from numbatf.ops.probability.base import NOT_REPARAMETERIZED, Distribution, RegisterKL


class _Discrete(Distribution):
    def _set_up(self, given: dict[str, Any]) -> Tensor:
        """Calls the base's constructor. Returns whichever of logits and probs was given."""
        logits, probs = given["logits"], given["probs"]
        if (logits is None) == (probs is None):
            raise ValueError("Must pass probs or logits, but not both.")
        x = ops.convert_to_tensor(probs if logits is None else logits)
        if not x.dtype.is_floating:
            raise TypeError(f"logits and probs must be floats, not {x.dtype.name}")
        sizes.with_rank_at_least(x.sizes, self._parent_axes, "logits or probs")
        options = given["validate_args"], given["allow_nan_stats"], given, [x], given["name"]
        Distribution.__init__(self, given["dtype"], NOT_REPARAMETERIZED, *options)
        if probs is None:
            return x
        return self._checked(x, (x >= 0) & (x <= 1), "probs must be from 0 to 1")


class Bernoulli(_Discrete):
    """1 with probability `probs`, or `sigmoid(logits)`, and otherwise 0."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        x = self._set_up(locals())
        self.logits = x if probs is None else ops.log(x) - ops.log1p(-x)
        self.probs = ops.sigmoid(x) if probs is None else x

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        shares = ops.random_uniform(self._draws_shape(n), dtype=self.probs.dtype, seed=seed)
        return ops.cast(shares < self.probs, self.dtype)

    def _expected_log(self, ones: Tensor, zeros: Tensor) -> Tensor:
        """The log probabilities of the two outcomes, weighted. A weight of zero always wins."""
        surprise = multiply_no_nan(softplus(-self.logits), ones)
        return -(surprise + multiply_no_nan(softplus(self.logits), zeros))

    def _log_prob(self, x: Tensor) -> Tensor:
        x = ops.cast(x, self.logits.dtype)
        x = self._checked(x, ops.equal(x, 0) | ops.equal(x, 1), "An event must be 0 or 1")
        return self._expected_log(x, 1 - x)

    def _weights(self) -> tuple[Tensor, Tensor]:
        return ops.sigmoid(self.logits), ops.sigmoid(-self.logits)

    def _entropy(self) -> Tensor:
        return -self._expected_log(*self._weights())

    def _mean(self) -> Tensor:
        return self.probs

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return ops.cast(self.probs > 0.5, self.dtype)


@RegisterKL(Bernoulli, Bernoulli)
def _(a: Bernoulli, b: Bernoulli, name: str | None = None) -> Tensor:
    return a._expected_log(*a._weights()) - b._expected_log(*a._weights())


class Categorical(_Discrete):
    """Class i with probability `probs[..., i]`, or `softmax(logits)[..., i]`."""

    _parent_axes = 1

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        x = self._set_up(locals())
        if probs is not None and validate_args:
            is_whole = ops.abs(ops.reduce_sum(x, -1) - 1) < 20 * np.finfo(x.dtype.storage).eps
            x = self._checked(x, is_whole, "probs must add up to 1")
        self.logits = x if probs is None else ops.log(x)
        self.probs = ops.softmax(x) if probs is None else x
        self.event_size = ops.shape(x)[-1]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        drawn = ops.multinomial(ops.reshape(self.logits, [-1, self.event_size]), n, seed)
        return ops.cast(ops.reshape(ops.transpose(drawn), self._draws_shape(n)), self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        classes = ops.cast(x, dtypes.int64)
        classes += ops.zeros_like(self.logits[..., 0], classes.dtype)
        logits = self.logits + ops.zeros_like(classes, self.logits.dtype)[..., None]
        return -ops.sparse_softmax_cross_entropy_with_logits(labels=classes, logits=logits)

    def _cdf(self, x: Tensor) -> Tensor:
        """As in TensorFlow, the class itself is not counted."""
        below = ops.range(self.event_size) < ops.cast(x, dtypes.int32)[..., None]
        return ops.reduce_sum(self.probs * ops.cast(below, self.probs.dtype), -1)

    def _expected(self, values: Tensor) -> Tensor:
        return ops.reduce_sum(multiply_no_nan(values, ops.softmax(self.logits)), -1)

    def _entropy(self) -> Tensor:
        return -self._expected(ops.log_softmax(self.logits))

    def _mode(self) -> Tensor:
        return ops.cast(ops.argmax(self.logits, -1), self.dtype)


@RegisterKL(Categorical, Categorical)
def _(a: Categorical, b: Categorical, name: str | None = None) -> Tensor:
    return a._expected(ops.log_softmax(a.logits) - ops.log_softmax(b.logits))
