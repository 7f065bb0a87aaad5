"""Distributions of real numbers."""

import math
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.convert import dtype_within
from numbatf.graph.dtypes import float32
from numbatf.graph.tensor import Tensor
from numbatf.ops.maths.guarded import xlogy
from numbatf.ops.probability.base import FULLY_REPARAMETERIZED, Distribution, RegisterKL

_HALF_LOG_TAU = math.log(math.tau) / 2


class _Continuous(Distribution):
    def _set_up(self, given: dict[str, Any], *names: str, positive: tuple[str, ...] = ()) -> Any:
        """Calls the base's constructor. Returns the named arguments as tensors of one dtype."""
        self.validate_args, keys = given["validate_args"], (*names, *positive)
        dtype = dtype_within([given[key] for key in keys])
        tensors = [ops.convert_to_tensor(given[key], dtype, key, float32) for key in keys]
        if any(not x.dtype.is_floating or x.dtype != tensors[0].dtype for x in tensors):
            raise TypeError(f"{' and '.join(keys)} must be floats of one dtype")
        tensors = [
            self._checked(x, x > 0, f"{key} must be positive") if key in positive else x
            for key, x in zip(keys, tensors, strict=True)
        ]
        options = self.validate_args, given["allow_nan_stats"], given, tensors, given["name"]
        Distribution.__init__(self, tensors[0].dtype.base_dtype, FULLY_REPARAMETERIZED, *options)
        return tensors


class _Symmetric(_Continuous):
    """A shape that is even about zero, stretched by `scale` and moved to `loc`."""

    loc: Tensor
    scale: Tensor

    def _standard(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _lower_tail(self, z: Tensor) -> Tensor:
        raise NotImplementedError

    def _log_lower_tail(self, z: Tensor) -> Tensor:
        raise NotImplementedError

    def _cdf(self, x: Tensor) -> Tensor:
        return self._lower_tail(self._standard(x))

    def _log_cdf(self, x: Tensor) -> Tensor:
        return self._log_lower_tail(self._standard(x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return self._lower_tail(-self._standard(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return self._log_lower_tail(-self._standard(x))

    def _mean(self) -> Tensor:
        return self.loc

    _mode = _mean


class Normal(_Symmetric):
    """The bell curve with mean `loc` and standard deviation `scale`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:
        self.loc, self.scale = self._set_up(locals(), "loc", positive=("scale",))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        noise = ops.random_normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return noise * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * ops.square(self._standard(x)) - (_HALF_LOG_TAU + ops.log(self.scale))

    def _lower_tail(self, z: Tensor) -> Tensor:
        return 0.5 * ops.erfc(-math.sqrt(0.5) * z)

    def _log_lower_tail(self, z: Tensor) -> Tensor:
        # Far to the left the tail underflows, and its asymptotic series takes over.
        edge = -10.0 if self.dtype.size < 8 else -35.0
        far, near = ops.minimum(z, edge), ops.clip_by_value(z, edge, 0)
        t = 1 / ops.square(far)
        series = ops.log1p(t * (-1 + t * (3 + t * (-15 + t * 105))))
        left = -0.5 * ops.square(far) - ops.log(-far) - _HALF_LOG_TAU + series
        right = ops.log1p(-self._lower_tail(-ops.maximum(z, 0)))
        middle = ops.log(self._lower_tail(near))
        return ops.where_v2(z < edge, left, ops.where_v2(z < 0, middle, right))

    def _entropy(self) -> Tensor:
        return 0.5 + _HALF_LOG_TAU + ops.log(self.scale)

    def _stddev(self) -> Tensor:
        return self.scale


@RegisterKL(Normal, Normal)
def _(a: Normal, b: Normal, name: str | None = None) -> Tensor:
    ratio = ops.square(a.scale / b.scale)
    return 0.5 * (ops.square(b._standard(a.loc)) + ratio - 1 - ops.log(ratio))


class Laplace(_Symmetric):
    """A density that falls off exponentially on both sides of `loc`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Laplace",
    ) -> None:
        self.loc, self.scale = self._set_up(locals(), "loc", positive=("scale",))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        least = np.nextafter(*np.array([-1, 0], self.dtype.storage))
        u = ops.random_uniform(self._draws_shape(n), least, 1, self.dtype, seed)
        return self.loc - self.scale * ops.sign(u) * ops.log1p(-ops.abs(u))

    def _log_prob(self, x: Tensor) -> Tensor:
        return -ops.abs(self._standard(x)) - ops.log(2 * self.scale)

    def _lower_tail(self, z: Tensor) -> Tensor:
        return ops.exp(self._log_lower_tail(z))

    def _log_lower_tail(self, z: Tensor) -> Tensor:
        return ops.where_v2(z < 0, z - math.log(2), ops.log1p(-0.5 * ops.exp(-ops.maximum(z, 0))))

    def _entropy(self) -> Tensor:
        return 1 + ops.log(2 * self.scale)

    def _stddev(self) -> Tensor:
        return math.sqrt(2) * self.scale


class Uniform(_Continuous):
    """An even density from `low` up to `high`."""

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        low, self.high = self._set_up(locals(), "low", "high")
        self.low = self._checked(low, low < self.high, "low must be below high")

    def range(self, name: str = "range") -> Tensor:
        return ops.subtract(self.high, self.low, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        shares = ops.random_uniform(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return self.low + self.range() * shares

    def _prob(self, x: Tensor) -> Tensor:
        inside = ops.cast((x >= self.low) & (x < self.high), self.dtype)
        return ops.where_v2(ops.is_nan(x), x, inside / self.range())

    def _cdf(self, x: Tensor) -> Tensor:
        return ops.clip_by_value((x - self.low) / self.range(), 0, 1)

    def _entropy(self) -> Tensor:
        return ops.log(self.range())

    def _mean(self) -> Tensor:
        return (self.low + self.high) / 2

    def _stddev(self) -> Tensor:
        return self.range() / math.sqrt(12)


class Gamma(_Continuous):
    """A density on positive x in proportion to x**(concentration - 1) * exp(-rate * x)."""

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        self.concentration, self.rate = self._set_up(locals(), positive=("concentration", "rate"))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return ops.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        a, x = self.concentration, self._checked(x, x > 0, "A sample must be positive")
        return xlogy(a - 1, x) - self.rate * x + a * ops.log(self.rate) - ops.lgamma(a)

    def _cdf(self, x: Tensor) -> Tensor:
        x = self._checked(x, x > 0, "A sample must be positive")
        return ops.igamma(self.concentration, self.rate * x)

    def _entropy(self) -> Tensor:
        a = self.concentration
        return a - ops.log(self.rate) + ops.lgamma(a) + (1 - a) * ops.digamma(a)

    def _mean(self) -> Tensor:
        return self.concentration / self.rate

    def _variance(self) -> Tensor:
        return self._mean() / self.rate

    def _mode(self) -> Tensor:
        return self._where_defined(self.concentration > 1, (self.concentration - 1) / self.rate)


@RegisterKL(Gamma, Gamma)
def _(a: Gamma, b: Gamma, name: str | None = None) -> Tensor:
    p, q, ratio = a.concentration, b.concentration, b.rate / a.rate
    shapes = (p - q) * ops.digamma(p) + ops.lgamma(q) - ops.lgamma(p)
    return shapes - q * ops.log(ratio) + p * (ratio - 1)


class Exponential(Gamma):
    """The wait for an event that comes at `rate`."""

    def __init__(
        self,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Exponential",
    ) -> None:
        (self.rate,) = self._set_up(locals(), positive=("rate",))
        self.concentration = ops.ones([], self.dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        tiny = np.finfo(self.dtype.storage).tiny
        shares = ops.random_uniform(self._draws_shape(n), tiny, 1, self.dtype, seed)
        return -ops.log(shares) / self.rate

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -self.rate * x


def _dirichlet_entropy(counts: Tensor) -> Tensor:
    return ops.lbeta(counts) - ops.reduce_sum((counts - 1) * _expected_logs(counts), -1)


def _expected_logs(counts: Tensor) -> Tensor:
    return ops.digamma(counts) - ops.digamma(ops.reduce_sum(counts, -1, True))


def _dirichlet_divergence(p: Tensor, q: Tensor) -> Tensor:
    return ops.reduce_sum((p - q) * _expected_logs(p), -1) - ops.lbeta(p) + ops.lbeta(q)


class Beta(_Continuous):
    """The first share of a Dirichlet distribution with these two concentrations."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        pair = self._set_up(locals(), positive=("concentration1", "concentration0"))
        self.concentration1, self.concentration0 = pair
        self.total_concentration = pair[0] + pair[1]
        self._counts = ops.stack([self._broadcast(x) for x in pair], -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        draws = ops.random_gamma([n], self._counts, dtype=self.dtype, seed=seed)
        return draws[..., 0] / ops.reduce_sum(draws, -1)

    def _inside(self, x: Tensor) -> Tensor:
        return self._checked(x, (x > 0) & (x < 1), "A sample must be between 0 and 1")

    def _log_prob(self, x: Tensor) -> Tensor:
        x = self._inside(x)
        powers = xlogy(self.concentration1 - 1, x) + (self.concentration0 - 1) * ops.log1p(-x)
        return powers - ops.lbeta(self._counts)

    def _cdf(self, x: Tensor) -> Tensor:
        zeros = ops.zeros_like(self.total_concentration + x)
        a, b = self.concentration1 + zeros, self.concentration0 + zeros
        return ops.betainc(a, b, self._inside(x) + zeros)

    def _entropy(self) -> Tensor:
        return _dirichlet_entropy(self._counts)

    def _mean(self) -> Tensor:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration)

    def _mode(self) -> Tensor:
        peak = (self.concentration1 - 1) / (self.total_concentration - 2)
        return self._where_defined(ops.reduce_all(self._counts > 1, -1), peak)


RegisterKL(Beta, Beta)(lambda a, b, name: _dirichlet_divergence(a._counts, b._counts))


class Dirichlet(_Continuous):
    """Shares that add up to 1, with a density in proportion to prod(x**(concentration - 1))."""

    _parent_axes = 1

    def __init__(
        self,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Dirichlet",
    ) -> None:
        (self.concentration,) = self._set_up(locals(), positive=("concentration",))
        sizes.with_rank_at_least(self.concentration.sizes, 1, "concentration")
        self.total_concentration = ops.reduce_sum(self.concentration, -1)

    def _event_shape(self) -> Any:
        return self.concentration.shape.with_rank_at_least(1)[-1:]

    def _event_shape_tensor(self) -> Tensor:
        return ops.shape(self.concentration)[-1:]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        draws = ops.random_gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return draws / ops.reduce_sum(draws, -1, True)

    def _log_prob(self, x: Tensor) -> Tensor:
        is_whole = ops.abs(ops.reduce_sum(x, -1, True) - 1) < 20 * np.finfo(self.dtype.storage).eps
        x = self._checked(x, (x > 0) & is_whole, "A sample must be positive and add up to 1")
        return ops.reduce_sum(xlogy(self.concentration - 1, x), -1) - ops.lbeta(self.concentration)

    def _entropy(self) -> Tensor:
        return _dirichlet_entropy(self.concentration)

    def _mean(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration[..., None])

    def _mode(self) -> Tensor:
        excess = self.concentration - 1
        defined = ops.reduce_all(excess > 0, -1, True)
        return self._where_defined(defined, excess / ops.reduce_sum(excess, -1, True))


@RegisterKL(Dirichlet, Dirichlet)
def _(a: Dirichlet, b: Dirichlet, name: str | None = None) -> Tensor:
    return _dirichlet_divergence(a.concentration, b.concentration)
