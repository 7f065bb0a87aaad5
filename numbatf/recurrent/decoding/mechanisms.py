"""Attention mechanisms, which weigh the steps of a memory [batch, time, depth] for a query."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.layers.scoped import Dense
from numbatf.recurrent import batches, gates

__all__ = [
    "AttentionMechanism",
    "BahdanauAttention",
    "BahdanauMonotonicAttention",
    "LuongAttention",
    "LuongMonotonicAttention",
    "hardmax",
    "monotonic_attention",
    "safe_cumprod",
]


def hardmax(logits: Any, name: str | None = None) -> Tensor:
    """One where a row is greatest, and zero elsewhere."""
    with ops.name_scope(name, "Hardmax", [logits]):
        logits = ops.convert_to_tensor(logits, name="logits")
        depth = batches.size_along(logits, -1)
        return ops.one_hot(ops.argmax(logits, -1), depth, dtype=logits.dtype)


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Tensor:
    """`cumprod` of probabilities by way of logarithms, so that its gradient is finite at zero."""
    with ops.name_scope(None, "SafeCumprod", [x]):
        x = ops.convert_to_tensor(x, name="x")
        logarithms = ops.log(ops.clip_by_value(x, np.finfo(x.dtype.as_numpy_dtype).tiny, 1))
        return ops.exp(ops.cumsum(logarithms, *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Tensor:
    """The chance of stopping at each step of the memory, when moving on from the last stop.

    `p_choose_i` is the chance of stopping at a step, having reached it. The mode "recursive" is
    exact, "parallel" is quicker, and "hard" is for chances that are all zero or one.
    """
    stops = ops.convert_to_tensor(p_choose_i, name="p_choose_i")
    starts = ops.convert_to_tensor(previous_attention, name="previous_attention")
    if mode == "hard":
        stops *= ops.cumsum(starts, 1)
        return stops * ops.cumprod(1 - stops, 1, exclusive=True)
    if mode == "parallel":
        passed = safe_cumprod(1 - stops, 1, exclusive=True)
        return stops * passed * ops.cumsum(starts / ops.clip_by_value(passed, 1e-10, 1), 1)
    if mode != "recursive":
        raise ValueError(f'mode must be "recursive", "parallel" or "hard", not {mode!r}')
    goes_on = ops.pad(1 - stops[:, :-1], [[0, 0], [1, 0]])
    steps = ops.transpose(goes_on), ops.transpose(starts)
    nowhere = ops.zeros_like(starts[:, 0])
    reached = ops.scan(lambda before, step: before * step[0] + step[1], steps, nowhere)
    return stops * ops.transpose(reached)


class AttentionMechanism:
    """What AttentionWrapper calls: `alignments, state = mechanism(query, state)`."""

    @property
    def alignments_size(self) -> Any:
        """The number of steps in the memory."""
        raise NotImplementedError(f"{type(self).__name__} must define alignments_size")

    @property
    def state_size(self) -> Any:
        """The size of one row of what the mechanism carries from step to step."""
        raise NotImplementedError(f"{type(self).__name__} must define state_size")


class _Memory(AttentionMechanism):
    """A memory as keys and values. A subclass scores the keys, and turns scores into weights."""

    _SCOPE: str
    _keys: Tensor
    _values: Tensor

    def _remember(
        self,
        num_units: int,
        memory: Any,
        lengths: Any,
        mask_value: Any,
        dtype: Any,
        name: str | None,
        key_value_fn: Any = None,
    ) -> None:
        self._num_units, self._name = num_units, name
        self.dtype = dtypes.as_dtype(dtype or dtypes.float32).name
        self._query_layer: Any = None
        self._memory_layer = self._layer("memory_layer")
        self._mask: Tensor | None = None
        self._mask_value = -math.inf if mask_value is None else mask_value
        with ops.name_scope(name, "BaseAttentionMechanismInit", [memory]):
            values = ops.convert_to_tensor(memory, name="memory")
            if sizes.with_rank(values.sizes, 3, "memory")[2] is None:
                raise ValueError(f"The last size of the memory must be known: {values}")
            if lengths is not None:
                mask = ops.sequence_mask(lengths, batches.size_along(values, 1))
                values *= ops.cast(mask, values.dtype)[:, :, None]
                message = "All values in memory_sequence_length must be greater than zero."
                with ops.control_dependencies([ops.assert_positive(lengths, message=message)]):
                    self._mask = ops.identity(mask)
            keys = self._memory_layer(values)
            self._keys, self._values = (
                key_value_fn(keys, values) if key_value_fn else (keys, values)
            )
            self._batch_size = batches.size_along(self._keys, 0)
            self._alignments_size = batches.size_along(self._keys, 1)

    def _layer(self, name: str) -> Dense:
        return Dense(self._num_units, use_bias=False, name=name, dtype=self.dtype)

    memory_layer = property(lambda self: self._memory_layer, doc="Makes the keys.")
    query_layer = property(lambda self: self._query_layer, doc="Maps a query, if there is one.")
    keys = property(lambda self: self._keys, doc="What a query is scored against.")
    values = property(lambda self: self._values, doc="The memory, zero past its lengths.")
    batch_size = property(lambda self: self._batch_size, doc="The number of rows of the memory.")

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        """The alignments before the first step."""
        return batches.zeros(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Tensor:
        """The state before the first step."""
        return self.initial_alignments(batch_size, dtype)

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The alignments [batch, time], which are also the next state."""
        with ops.variable_scope(None, self._SCOPE, [query]):
            scores = self._scores(query)
        alignments = self._probability_fn(scores, state)
        return alignments, alignments

    def _probability_fn(self, scores: Tensor, previous: Tensor) -> Tensor:
        if self._mask is not None:
            filler = ops.convert_to_tensor(self._mask_value, scores.dtype)
            scores = ops.where_v2(self._mask, scores, filler)
        return self._weigh(scores, previous)

    def _scores(self, query: Tensor) -> Tensor:
        raise NotImplementedError

    def _weigh(self, scores: Tensor, previous: Tensor) -> Tensor:
        raise NotImplementedError


def _scalar(name: str, start: float, dtype: Any) -> Any:
    return ops.get_variable(name, (), dtype, ops.constant_initializer(start))


class _Multiplying(_Memory):
    """Scores by the dot product."""

    _scale: bool

    def _scores(self, query: Tensor) -> Tensor:
        if query.shape[-1] != self._keys.shape[-1]:
            raise ValueError(
                f"A query of shape {query.shape} cannot be scored against keys of shape "
                f"{self._keys.shape}. The mechanism's num_units must be the cell's output size."
            )
        scores = ops.reduce_sum(self._keys * ops.expand_dims(query, 1), 2)
        return _scalar("attention_g", 1, query.dtype) * scores if self._scale else scores


class _Adding(_Memory):
    """Scores by a small network on the sum."""

    _normalize: bool

    def _scores(self, query: Tensor) -> Tensor:
        query, units = self._query_layer(query), self._num_units
        weights = ops.get_variable("attention_v", [units], query.dtype)
        if self._normalize:
            length = _scalar("attention_g", units**-0.5, query.dtype)
            weights = length * weights * ops.rsqrt(ops.reduce_sum(ops.square(weights)))
            query += ops.get_variable("attention_b", [units], query.dtype, ops.zeros_initializer())
        return gates.additive_scores(self._keys, query, weights)


class _Free(_Memory):
    """Weighs by the scores alone."""

    _squash: Callable[[Tensor], Tensor] | None

    def _weigh(self, scores: Tensor, previous: Tensor) -> Tensor:
        return (self._squash or ops.softmax)(scores)


class _Monotonic(_Memory):
    """Moves only forward through the memory, starting from its first step."""

    def _move(self, noise: float, seed: int | None, bias: float, mode: str) -> None:
        self._noise, self._seed, self._score_bias_init, self._mode = noise, seed, bias, mode

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return ops.one_hot(
            ops.zeros([batch_size], dtypes.int32), self._alignments_size, dtype=dtype
        )

    def _scores(self, query: Tensor) -> Tensor:
        scores = super()._scores(query)
        return scores + _scalar("attention_score_bias", self._score_bias_init, scores.dtype)

    def _weigh(self, scores: Tensor, previous: Tensor) -> Tensor:
        if self._noise > 0:
            noise = ops.random_normal(ops.shape(scores), dtype=scores.dtype, seed=self._seed)
            scores += self._noise * noise
        stops = ops.cast(scores > 0, scores.dtype) if self._mode == "hard" else ops.sigmoid(scores)
        return monotonic_attention(stops, previous, self._mode)


class LuongAttention(_Free, _Multiplying):
    """Multiplicative attention. With `scale`, the scores have a factor that is learned."""

    _SCOPE = "luong_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = "LuongAttention",
    ) -> None:
        self._scale, self._squash = scale, probability_fn
        masking = memory_sequence_length, score_mask_value
        self._remember(num_units, memory, *masking, dtype, name, custom_key_value_fn)


class BahdanauAttention(_Free, _Adding):
    """Additive attention. With `normalize`, its weights' length is learned apart."""

    _SCOPE = "bahdanau_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = "BahdanauAttention",
    ) -> None:
        self._normalize, self._squash = normalize, probability_fn
        masking = memory_sequence_length, score_mask_value
        self._remember(num_units, memory, *masking, dtype, name, custom_key_value_fn)
        self._query_layer = self._layer("query_layer")


class LuongMonotonicAttention(_Monotonic, _Multiplying):
    """LuongAttention that only moves forward. See `monotonic_attention` for the modes."""

    _SCOPE = "luong_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str | None = "LuongMonotonicAttention",
    ) -> None:
        self._scale = scale
        self._move(sigmoid_noise, sigmoid_noise_seed, score_bias_init, mode)
        self._remember(num_units, memory, memory_sequence_length, score_mask_value, dtype, name)


class BahdanauMonotonicAttention(_Monotonic, _Adding):
    """BahdanauAttention that only moves forward. See `monotonic_attention` for the modes."""

    _SCOPE = "bahdanau_monotonic_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str | None = "BahdanauMonotonicAttention",
    ) -> None:
        self._normalize = normalize
        self._move(sigmoid_noise, sigmoid_noise_seed, score_bias_init, mode)
        self._remember(num_units, memory, memory_sequence_length, score_mask_value, dtype, name)
        self._query_layer = self._layer("query_layer")
