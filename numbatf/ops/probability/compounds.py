"""Distributions made of others."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.ops.probability.base import (
    NOT_REPARAMETERIZED,
    Distribution,
    RegisterKL,
    kl_divergence,
)
from numbatf.ops.probability.discrete import Categorical


def _rank(shape: Any, what: str) -> int:
    if shape.ndims is None:
        raise ValueError(f"The rank of {what} must be known when the graph is built")
    return shape.ndims


class Independent(Distribution):
    """Takes the last axes of a batch, by default all but the first, as one event."""

    def __init__(
        self,
        distribution: Distribution,
        reinterpreted_batch_ndims: int | None = None,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        given, rank = dict(locals()), _rank(distribution.batch_shape, "the batch")
        count = max(rank - 1, 0) if reinterpreted_batch_ndims is None else reinterpreted_batch_ndims
        if not 0 <= count <= rank:
            raise ValueError(f"Cannot take {count} axes from the batch {distribution.batch_shape}")
        self.distribution, self.reinterpreted_batch_ndims = distribution, count
        self._kept = rank - count
        kinds = distribution.dtype, distribution.reparameterization_type
        super().__init__(*kinds, validate_args, distribution.allow_nan_stats, given, None, name)

    def _summed(self, x: Tensor) -> Tensor:
        return ops.reduce_sum(x, list(range(-self.reinterpreted_batch_ndims, 0)))

    def _batch_shape(self) -> Any:
        return self.distribution.batch_shape[: self._kept]

    def _batch_shape_tensor(self) -> Tensor:
        return self.distribution.batch_shape_tensor()[: self._kept]

    def _event_shape(self) -> Any:
        inner = self.distribution
        return inner.batch_shape[self._kept :].concatenate(inner.event_shape)

    def _event_shape_tensor(self) -> Tensor:
        inner = self.distribution
        return ops.concat([inner.batch_shape_tensor()[self._kept :], inner.event_shape_tensor()], 0)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.distribution.sample(n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._summed(self.distribution.log_prob(x))

    def _entropy(self) -> Tensor:
        return self._summed(self.distribution.entropy())

    def _mean(self) -> Tensor:
        return self.distribution.mean()

    def _mode(self) -> Tensor:
        return self.distribution.mode()

    def _variance(self) -> Tensor:
        return self.distribution.variance()


@RegisterKL(Independent, Independent)
def _(a: Independent, b: Independent, name: str | None = None) -> Tensor:
    if not a.event_shape.is_compatible_with(b.event_shape):
        raise ValueError(f"The events differ in shape: {a.event_shape} and {b.event_shape}")
    return a._summed(kl_divergence(a.distribution, b.distribution))


class _Mixed(Distribution):
    """A Categorical chooses among components, whose axis comes just before those of an event."""

    def _mix(self, given: dict[str, Any], chooser: Any, example: Distribution) -> None:
        if not isinstance(chooser, Categorical):
            raise TypeError(f"A mixture's weights must be a Categorical, not {chooser!r}")
        self._chooser, self._example = chooser, example
        self._axis = -1 - _rank(example.event_shape, "an event")
        options = given["validate_args"], given["allow_nan_stats"], given, None, given["name"]
        Distribution.__init__(self, example.dtype, NOT_REPARAMETERIZED, *options)

    def _each(self, statistic: str) -> Tensor:
        raise NotImplementedError

    def _weighted(self, weights: Tensor, x: Tensor) -> Tensor:
        return ops.reduce_sum(weights[(..., *[None] * (-1 - self._axis))] * x, self._axis)

    def _chosen(self, draws: Tensor, n: Tensor, seed: int | None) -> Tensor:
        shape, logits = self._batch_shape_tensor(), self._chooser.logits
        logits = ops.broadcast_to(logits, ops.concat([shape, ops.shape(logits)[-1:]], 0))
        picks = Categorical(logits).sample(n, None if seed is None else seed - 1)
        return self._weighted(ops.one_hot(picks, ops.shape(logits)[-1], dtype=draws.dtype), draws)

    def _total(self, log_probs: Tensor) -> Tensor:
        return ops.reduce_logsumexp(log_probs + ops.log_softmax(self._chooser.logits), -1)

    def _event_shape(self) -> Any:
        return self._example.event_shape

    def _event_shape_tensor(self) -> Tensor:
        return self._example.event_shape_tensor()

    def _mean(self) -> Tensor:
        return self._weighted(self._chooser.probs, self._each("mean"))

    def _variance(self) -> Tensor:
        offsets = self._each("mean") - ops.expand_dims(self._mean(), self._axis)
        return self._weighted(self._chooser.probs, self._each("variance") + ops.square(offsets))


class Mixture(_Mixed):
    """`cat` chooses one of the list `components`. `use_static_graph` is a hint."""

    def __init__(
        self,
        cat: Categorical,
        components: Sequence[Distribution],
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        self.cat, self.components, self.num_components = cat, list(components), len(components)
        if not components or not cat.logits.shape[-1:].is_compatible_with([len(components)]):
            raise ValueError(f"{len(components)} components do not fit logits {cat.logits.shape}")
        self._mix(locals(), cat, components[0])

    def _each(self, statistic: str) -> Tensor:
        return ops.stack([getattr(one, statistic)() for one in self.components], self._axis)

    def _batch_shape(self) -> Any:
        return self.cat.batch_shape.merge_with(self._example.batch_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return self.cat.batch_shape_tensor()

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        parts = enumerate(self.components)
        draws = [one.sample(n, None if seed is None else seed + at) for at, one in parts]
        return self._chosen(ops.stack(draws, self._axis), n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._total(ops.stack([one.log_prob(x) for one in self.components], -1))


class MixtureSameFamily(_Mixed):
    """`mixture_distribution` chooses along the last axis of the components' batch."""

    def __init__(
        self,
        mixture_distribution: Categorical,
        components_distribution: Distribution,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MixtureSameFamily",
    ) -> None:
        self.mixture_distribution = mixture_distribution
        self.components_distribution = components_distribution
        self._mix(locals(), mixture_distribution, components_distribution)

    def _each(self, statistic: str) -> Tensor:
        return getattr(self._example, statistic)()

    def _batch_shape(self) -> Any:
        return self._example.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return self._example.batch_shape_tensor()[:-1]

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self._chosen(self._example.sample(n, seed), n, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._total(self._example.log_prob(ops.expand_dims(x, self._axis)))
