"""Choices as one-hot vectors, and the relaxations of them through which gradients flow."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.tensor import Tensor
from numbatf.ops.maths.smooth import softplus
from numbatf.ops.probability.base import FULLY_REPARAMETERIZED, Distribution
from numbatf.ops.probability.discrete import Bernoulli, Categorical


def _shares(shape: Tensor, dtype: Any, seed: int | None) -> Tensor:
    """Uniform draws that are never zero, so that their logarithms are finite."""
    return ops.random_uniform(shape, np.finfo(dtype.storage).tiny, 1.0, dtype, seed)


class _OfVectors(Distribution):
    logits: Tensor

    def _event_shape(self) -> Any:
        return self.logits.shape[-1:]

    def _event_shape_tensor(self) -> Tensor:
        return ops.shape(self.logits)[-1:]


class OneHotCategorical(_OfVectors, Categorical):
    """A Categorical whose events are one-hot vectors."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "OneHotCategorical",
    ) -> None:
        Categorical.__init__(self, logits, probs, dtype, validate_args, allow_nan_stats, name)

    def _one_hot(self, classes: Tensor) -> Tensor:
        return ops.one_hot(ops.cast(classes, dtypes.int32), self.event_size, dtype=self.dtype)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._one_hot(super()._sample_n(n, seed))

    def _log_prob(self, x: Tensor) -> Tensor:
        return ops.reduce_sum(ops.cast(x, self.logits.dtype) * ops.log_softmax(self.logits), -1)

    def _cdf(self, x: Tensor) -> Tensor:
        raise NotImplementedError("cdf is not implemented: OneHotCategorical")

    def _mean(self) -> Tensor:
        return self.probs

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return self._one_hot(super()._mode())


class _Relaxed(Distribution):
    def _relax(self, given: dict[str, Any], hard: Any) -> None:
        self.logits, self.probs, dtype = hard.logits, hard.probs, hard.logits.dtype.base_dtype
        if given.get("dtype") not in (None, dtype):
            raise TypeError(f"dtype must be that of the logits, {dtype.name}")
        parents = [self.logits]
        options = given["validate_args"], given["allow_nan_stats"], given, parents, given["name"]
        Distribution.__init__(self, dtype, FULLY_REPARAMETERIZED, *options)
        heat = ops.convert_to_tensor(given["temperature"], dtype, "temperature")
        self.temperature = self._checked(heat, heat > 0, "temperature must be positive")


class ExpRelaxedOneHotCategorical(_OfVectors, _Relaxed):
    """The logarithm of a RelaxedOneHotCategorical, which is safer to compute with."""

    _parent_axes = 1

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExpRelaxedOneHotCategorical",
    ) -> None:
        self._relax(locals(), Categorical(logits, probs, validate_args=validate_args))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        shape = ops.concat([[n], ops.shape(self.logits)], 0)
        noise = -ops.log(-ops.log(_shares(shape, self.dtype, seed)))
        return ops.log_softmax((noise + self.logits) / self.temperature[..., None])

    def _log_prob(self, x: Tensor) -> Tensor:
        size = ops.cast(ops.shape(self.logits)[-1], self.dtype)
        terms = ops.log_softmax(self.logits - x * self.temperature[..., None])
        return ops.lgamma(size) + (size - 1) * ops.log(self.temperature) + ops.reduce_sum(terms, -1)


class RelaxedOneHotCategorical(ExpRelaxedOneHotCategorical):
    """The Gumbel softmax: shares that add up to 1, and near one-hot at a low `temperature`."""

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedOneHotCategorical",
    ) -> None:
        super().__init__(temperature, logits, probs, dtype, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return ops.exp(super()._sample_n(n, seed))

    def _log_prob(self, x: Tensor) -> Tensor:
        return super()._log_prob(ops.log(x)) - ops.reduce_sum(ops.log(x), -1)


class RelaxedBernoulli(_Relaxed):
    """A number between 0 and 1, which is near one or the other at a low `temperature`."""

    def __init__(
        self,
        temperature: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "RelaxedBernoulli",
    ) -> None:
        self._relax(locals(), Bernoulli(logits, probs, validate_args=validate_args))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        shares = _shares(self._draws_shape(n), self.dtype, seed)
        return ops.sigmoid((ops.log(shares) - ops.log1p(-shares) + self.logits) / self.temperature)

    def _log_prob(self, x: Tensor) -> Tensor:
        z = self.temperature * (ops.log(x) - ops.log1p(-x)) - self.logits
        return ops.log(self.temperature) - z - 2 * softplus(-z) - ops.log(x) - ops.log1p(-x)
