"""Helpers, which tell a decoder what it emitted, what it is fed next, and when it is done.

They choose rows with `where` and never branch, so that a decoder's loop is one straight run.
"""

import abc
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.ops import neural
from numbatf.recurrent import batches

__all__ = [
    "CustomHelper",
    "GreedyEmbeddingHelper",
    "Helper",
    "InferenceHelper",
    "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper",
    "ScheduledOutputTrainingHelper",
    "TrainingHelper",
]

Next = tuple[Any, Any, Any]
"""Which rows have finished, the next inputs, and the next state."""


def embedder(embedding: Any) -> Callable[[Tensor], Tensor]:
    """A function from ids to embeddings, given that or a table."""
    return embedding if callable(embedding) else lambda ids: neural.embedding_lookup(embedding, ids)


def of_rank(value: Any, ranks: tuple[int, ...], name: str, dtype: Any = None) -> Tensor:
    """An argument as a tensor, whose rank must be known and be one of these."""
    tensor = ops.convert_to_tensor(value, dtype, name)
    if sizes.rank(tensor.sizes) not in ranks:
        wanted = " or ".join(("a scalar", "a vector")[rank] for rank in ranks)
        raise ValueError(f"{name} must be {wanted}, but has the shape {tensor.shape}")
    return tensor


def _drawn(logits: Tensor, seed: int | None) -> Tensor:
    return ops.multinomial(logits, 1, seed, output_dtype=dtypes.int32)[:, 0]


def _coins(probability: Tensor, count: Tensor, seed: int | None) -> Tensor:
    return ops.random_uniform([count], dtype=probability.dtype, seed=seed) < probability


class Helper(abc.ABC):
    """What BasicDecoder asks at each step."""

    @property
    @abc.abstractmethod
    def batch_size(self) -> Any:
        """The number of rows, as a scalar tensor."""

    @property
    def sample_ids_shape(self) -> TensorShape:
        """The shape of one row's sample."""
        return TensorShape([])

    @property
    def sample_ids_dtype(self) -> Any:
        return dtypes.int32

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        """Which rows have finished before they start, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """What each row emits."""

    @abc.abstractmethod
    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        """Which rows have finished, the next inputs, and the next state."""


class _OwnSamples(Helper):
    """A helper whose samples have a shape and a dtype of the user's choosing."""

    _sample_shape: TensorShape
    _sample_dtype: Any

    @property
    def sample_ids_shape(self) -> TensorShape:
        return self._sample_shape

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_dtype


class CustomHelper(_OwnSamples):
    """A helper made of three functions, which get the methods' arguments by keyword."""

    def __init__(
        self,
        initialize_fn: Callable[[], Any],
        sample_fn: Callable[..., Any],
        next_inputs_fn: Callable[..., Next],
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn = initialize_fn, sample_fn
        self._next_inputs_fn = next_inputs_fn
        self._sample_shape = TensorShape(sample_ids_shape or [])
        self._sample_dtype = sample_ids_dtype or dtypes.int32
        self._batch_size: Tensor | None = None

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("A CustomHelper knows its batch size only after initialize()")
        return self._batch_size

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with ops.name_scope(name, "CustomHelperInitialize"):
            finished, inputs = self._initialize_fn()
            self._batch_size = ops.size(finished)
        return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        with ops.name_scope(name, "CustomHelperSample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        with ops.name_scope(name, "CustomHelperNextInputs"):
            return self._next_inputs_fn(
                time=time, outputs=outputs, state=state, sample_ids=sample_ids
            )


class TrainingHelper(Helper):
    """Feeds the true sequence, whatever the decoder emits. A sample is the likeliest symbol."""

    def __init__(
        self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None
    ) -> None:
        with ops.name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = ops.convert_to_tensor(inputs, name="inputs")
            self._sequence_length = of_rank(sequence_length, (1,), "sequence_length")
            steps = self._inputs if time_major else batches.transpose_batch_time(self._inputs)
            self._steps, self._batch_size = batches.steps_of(steps), ops.size(sequence_length)

    @property
    def inputs(self) -> Tensor:
        return self._inputs

    @property
    def sequence_length(self) -> Tensor:
        return self._sequence_length

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    def _at(self, time: Any) -> tuple[Tensor, Tensor]:
        """Which rows have ended by that step, and its inputs, which are zero once all have."""
        time = ops.convert_to_tensor(time, dtypes.int32)
        finished = time >= self._sequence_length
        over = ops.reduce_all(finished)
        inputs = self._steps.read(ops.where(over, 0, time))
        return finished, ops.where(over, ops.zeros_like(inputs), inputs)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        with ops.name_scope(name, "TrainingHelperInitialize"):
            return self._at(0)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with ops.name_scope(name, "TrainingHelperSample"):
            return ops.argmax(outputs, -1, output_type=dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with ops.name_scope(name, "TrainingHelperNextInputs"):
            return *self._at(time + 1), state


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Sometimes feeds a symbol drawn from the outputs. Where it does not, the sample is -1."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._seed = embedder(embedding), seed
        self._probability = of_rank(sampling_probability, (0, 1), "sampling_probability")
        self._scheduling_seed = scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with ops.name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            chosen = _coins(self._probability, self.batch_size, self._scheduling_seed)
            return ops.where_v2(chosen, _drawn(outputs, self._seed), -1)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with ops.name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            finished, truth = self._at(time + 1)
            chosen = (sample_ids >= 0) & ~ops.reduce_all(finished)
            own = self._embedding_fn(ops.where_v2(chosen, sample_ids, 0))
            return finished, ops.where(chosen, own, truth), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """Sometimes feeds the outputs, or `next_inputs_fn` of them. The sample says where it does.

    `auxiliary_inputs` go beside the inputs at every step.
    """

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Any = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._has_auxiliary = auxiliary_inputs is not None
        if self._has_auxiliary:
            inputs = ops.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._probability = of_rank(sampling_probability, (0, 1), "sampling_probability")
        self._seed, self._next_inputs_fn = seed, next_inputs_fn

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with ops.name_scope(name, "ScheduledOutputTrainingHelperSample"):
            return ops.cast(_coins(self._probability, self.batch_size, self._seed), dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None
    ) -> Next:
        with ops.name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            finished, truth = self._at(time + 1)
            own = outputs if self._next_inputs_fn is None else self._next_inputs_fn(outputs)
            if self._has_auxiliary:
                own = ops.concat([own, truth[..., batches.size_along(own, -1) :]], -1)
            chosen = ops.cast(sample_ids, dtypes.bool) & ~ops.reduce_all(finished)
            return finished, ops.where(chosen, own, truth), state


class GreedyEmbeddingHelper(Helper):
    """Emits the likeliest symbol and feeds its embedding, until `end_token`."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens = of_rank(start_tokens, (1,), "start_tokens", dtypes.int32)
        self._end_token = of_rank(end_token, (0,), "end_token", dtypes.int32)
        self._batch_size = ops.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return ops.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        if not isinstance(outputs, Tensor):
            raise TypeError(f"The outputs must be one tensor of logits, not {outputs!r}")
        return self._choose(outputs)

    def _choose(self, logits: Tensor) -> Tensor:
        return ops.argmax(logits, -1, output_type=dtypes.int32)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        finished = ops.equal(sample_ids, self._end_token)
        # Nothing reads the inputs after the last step, and the end token need have no embedding.
        ids = ops.where(ops.reduce_all(finished), self._start_tokens, sample_ids)
        return finished, self._embedding_fn(ids), state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Draws each symbol from the softmax of the outputs, divided by the temperature."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def _choose(self, logits: Tensor) -> Tensor:
        temperature = self._softmax_temperature
        return _drawn(logits if temperature is None else logits / temperature, self._seed)


class InferenceHelper(_OwnSamples):
    """Emits `sample_fn(outputs)`, and feeds it or `next_inputs_fn` of it, until `end_fn` of it."""

    def __init__(
        self,
        sample_fn: Callable[[Any], Any],
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Callable[[Any], Any],
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = TensorShape(sample_shape), sample_dtype
        self._start_inputs = ops.convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = ops.shape(self._start_inputs)[0]

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return ops.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(
        self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None
    ) -> Next:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state
