"""Beam search. Between steps, what each beam holds is [batch, beam, ...]."""

import collections
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, nest, sizes
from numbatf.graph.record import Op
from numbatf.graph.shapes import TensorShape
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.segmenting.ranking import top_k
from numbatf.recurrent import batches
from numbatf.recurrent.decoding.attention import AttentionWrapperState
from numbatf.recurrent.decoding.decoders import CellDecoder
from numbatf.recurrent.decoding.helpers import embedder, of_rank
from numbatf.support import logs

__all__ = [
    "BeamSearchDecoder",
    "BeamSearchDecoderOutput",
    "BeamSearchDecoderState",
    "FinalBeamSearchDecoderOutput",
    "gather_tree",
    "tile_batch",
]


class BeamSearchDecoderState(
    collections.namedtuple(
        "BeamSearchDecoderState",
        "cell_state log_probs finished lengths accumulated_attention_probs",
    )
):
    """All that each beam has so far. The attention is summed only for a coverage penalty."""


class BeamSearchDecoderOutput(
    collections.namedtuple("BeamSearchDecoderOutput", "scores predicted_ids parent_ids")
):
    """For each beam at a step: its score, its last symbol, and the beam that it grew from."""


class FinalBeamSearchDecoderOutput(
    collections.namedtuple(
        "FinalBeamSearchDecoderOutput", "predicted_ids beam_search_decoder_output"
    )
):
    """The whole sequences, best first along the last axis, and the steps' own outputs."""


GATHER_TREE = Op(
    "GatherTree",
    "step_ids: T, parent_ids: T, max_sequence_lengths: int32, end_token: T -> T",
    T={dtypes.int32},
).no_gradient()


@GATHER_TREE.shape
def _(ids: Shape, parents: Shape, lengths: Shape, end_token: Shape) -> Shape:
    sizes.with_rank(end_token, 0, "end_token")
    both = sizes.merge(ids, parents, "The shapes of step_ids and parent_ids,")
    time, batch, beams = sizes.with_rank(both, 3, "step_ids")
    count = sizes.with_rank(lengths, 1, "max_sequence_lengths")[0]
    return time, sizes.merge_size(batch, count, "The batch size and the number of lengths"), beams


@GATHER_TREE.host
def _(ids: np.ndarray, parents: np.ndarray, lengths: np.ndarray, end: np.ndarray) -> np.ndarray:
    steps, batch, width = ids.shape
    time, own = np.arange(steps)[:, None, None], np.arange(width)
    within = time < lengths[:, None]
    links = np.where(within & (time > 0), parents, own)
    broken = (links < 0) | (links >= width)
    links = np.where(broken, 0, links) + np.arange(batch)[:, None] * width
    # route[t] is where each final beam was at step t, as a position among all that step's beams.
    route = np.empty((steps, batch * width), np.intp)
    route[-1:] = np.arange(batch * width)
    for at in range(steps - 1, 0, -1):
        route[at - 1] = links[at].take(route[at])
    places = route.reshape(ids.shape) + time * batch * width
    if broken.take(places).any():
        stray = parents.take(places)[broken.take(places)][-1]
        raise ValueError(f"the parent id {stray} is not in [0, {width})")
    found = ids.take(places)
    return np.where(within & ~np.logical_or.accumulate(found == end), found, end)


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: Any = None
) -> Tensor:
    """The sequences that the last beams stand for, from ids and parents [time, batch, beam].

    After its first `end_token`, or past its length, a sequence is all `end_token`.
    """
    return GATHER_TREE(step_ids, parent_ids, max_sequence_lengths, end_token, name=name)


def _regrouped(x: Tensor, replaced: int, *leading: Any) -> Tensor:
    """x with other sizes in place of its first few."""
    if x.sizes is None:
        raise ValueError(f"A beam search needs to know the rank of {x}")
    rest = [batches.size_along(x, axis) for axis in range(replaced, len(x.sizes))]
    return ops.reshape(x, [*leading, *rest])


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeats each row of a tensor, or of a nest's, in place: a, a, b, b."""

    def repeated(x: Any) -> Tensor:
        x = ops.convert_to_tensor(x, name="t")
        if not x.sizes:
            raise ValueError(f"tile_batch needs a known rank of one or more, but got {x}")
        copies = ops.tile(ops.expand_dims(x, 1), [1, multiplier] + [1] * (len(x.sizes) - 1))
        return _regrouped(copies, 2, batches.size_along(x, 0) * multiplier)

    with ops.name_scope(name, "tile_batch", nest.flatten(t)):
        return nest.map_structure(repeated, t)


def _mean(items: list[Tensor]) -> Tensor:
    return ops.add_n(items) / len(items)


def _alignments(state: Any) -> Tensor:
    """The last alignments of a cell, averaged over its layers and their mechanisms."""
    layers = (
        state
        if isinstance(state, tuple) and not isinstance(state, AttentionWrapperState)
        else [state]
    )
    found = [part.alignments for part in layers if isinstance(part, AttentionWrapperState)]
    if not found:
        raise ValueError("A coverage penalty needs a cell with attention")
    return _mean([_mean(nest.flatten(each)) for each in found])


def _is_zero(weight: Any) -> bool:
    return bool(ops.get_static_value(weight) == 0)


class BeamSearchDecoder(CellDecoder):
    """Keeps the `beam_width` best sequences for each row, with the penalties of Wu et al. (2016).

    The cell sees batch * beam rows, so its first state and any memory need `tile_batch`. With
    `reorder_tensor_arrays`, the last state's TensorArrays become tensors in the final beams' order.
    """

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        super().__init__(cell, output_layer)
        self._embedding_fn, self._beam_width = embedder(embedding), beam_width
        self._length_penalty_weight, self._reorders = length_penalty_weight, reorder_tensor_arrays
        self._coverage_penalty_weight = coverage_penalty_weight
        first = of_rank(start_tokens, (1,), "start_tokens", dtypes.int32)
        self._end_token = of_rank(end_token, (0,), "end_token", dtypes.int32)
        self._batch_size, self._rows = ops.size(first), batches.size_along(first, 0)
        nest.assert_same_structure(initial_state, cell.state_size)
        self._initial_cell_state = self._split(initial_state)
        self._start_tokens = ops.tile(ops.expand_dims(first, 1), [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def tracks_own_finished(self) -> bool:
        return True

    @property
    def output_size(self) -> Any:
        return BeamSearchDecoderOutput(*[TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_cell_state)[0].dtype
        return BeamSearchDecoderOutput(dtype, dtypes.int32, dtypes.int32)

    def _split(self, values: Any) -> Any:
        def split(x: Any) -> Any:
            if not batches.has_rows(x):
                return x
            x, beams = ops.convert_to_tensor(x), self._beam_width
            if isinstance(self._rows, int) and not x.shape[0].is_compatible_with(
                self._rows * beams
            ):
                raise ValueError(
                    f"{x} must have a row for each of {self._rows} x {beams} beams. "
                    "Use tf.contrib.seq2seq.tile_batch(..., multiplier=beam_width)."
                )
            return _regrouped(x, 1, self._rows, beams)

        return nest.map_structure(split, values)

    def _merged(self, values: Any) -> Any:
        rows = self._rows * self._beam_width
        return nest.map_structure(
            lambda x: _regrouped(x, 2, rows) if batches.has_rows(x) else x, values
        )

    def initialize(self, name: str | None = None) -> tuple[Any, ...]:
        # All beams start alike, so only the first is alive, or the search would find it many times.
        shape, dtype = [self._rows, self._beam_width], self.output_dtype.scores
        finished = ops.broadcast_to(ops.range(self._beam_width) > 0, shape)
        log_probs = ops.where_v2(finished, ops.constant(-np.inf, dtype), ops.constant(0, dtype))
        inner = self._initial_cell_state
        covered = () if _is_zero(self._coverage_penalty_weight) else _alignments(inner)
        lengths = ops.zeros(shape, dtypes.int64)
        state = BeamSearchDecoderState(inner, log_probs, finished, lengths, covered)
        return finished, self._start_inputs, state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        with ops.name_scope(name, "BeamSearchDecoderStep"):
            outputs, inner = self._split(self._cell(*self._merged((inputs, state.cell_state))))
            logits = self._projected(outputs)
            symbols = batches.size_along(logits, 2)
            is_end = ops.equal(ops.range(symbols), self._end_token)
            state = state._replace(cell_state=inner)
            if not _is_zero(self._coverage_penalty_weight):
                alive = ops.cast(~state.finished, logits.dtype)[..., None]
                covered = state.accumulated_attention_probs + _alignments(inner) * alive
                state = state._replace(accumulated_attention_probs=covered)

            # A finished beam can only repeat the end token, which costs it nothing.
            free, barred = (ops.constant(x, logits.dtype) for x in (0, logits.dtype.min))
            padding = ops.where_v2(is_end, free, barred)
            gains = ops.where_v2(state.finished[..., None], padding, ops.log_softmax(logits))
            totals = state.log_probs[..., None] + gains
            candidates = [self._rows, self._beam_width * symbols]
            scores = ops.reshape(self._scores(totals, state, is_end), candidates)
            scores, best = top_k(scores, self._beam_width)
            ids, parents = best % symbols, best // symbols

            state = nest.map_structure(
                lambda x: ops.gather(x, parents, batch_dims=1) if batches.has_rows(x) else x, state
            )
            finished = state.finished | ops.equal(ids, self._end_token)
            state = state._replace(
                log_probs=ops.gather(ops.reshape(totals, candidates), best, batch_dims=1),
                finished=finished,
                lengths=state.lengths + ops.cast(~state.finished, dtypes.int64),
            )
            fed = ops.where(ops.reduce_all(finished), self._start_tokens, ids)
            inputs = self._embedding_fn(fed)
        return BeamSearchDecoderOutput(scores, ids, parents), state, inputs, finished

    def _scores(self, totals: Tensor, state: Any, is_end: Tensor) -> Tensor:
        """The candidates' log probabilities [batch, beam, symbol], with the penalties."""
        scores, dtype, finished = totals, totals.dtype, state.finished[..., None]
        if not _is_zero(self._length_penalty_weight):
            length = ops.cast(state.lengths, dtype)[..., None]
            weight = ops.cast(self._length_penalty_weight, dtype)
            same, longer = (((5 + length + more) / 6) ** weight for more in (0, 1))
            scores /= ops.where_v2(finished | is_end, same, longer)
        if not _is_zero(self._coverage_penalty_weight):
            covered = state.accumulated_attention_probs
            # A step that has had no attention at all is padding.
            logs = ops.log(ops.minimum(covered + ops.cast(ops.equal(covered, 0), dtype), 1))
            weight = ops.cast(self._coverage_penalty_weight, dtype) * ops.cast(finished, dtype)
            scores += weight * ops.reduce_sum(logs, 2, keepdims=True)
        return scores

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        longest = ops.cast(ops.reduce_max(final_state.lengths, 1), dtypes.int32)
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        if self._reorders:
            inner = nest.map_structure(
                lambda x: self._reordered(x, outputs.parent_ids, final_state.lengths, longest),
                final_state.cell_state,
            )
            final_state = final_state._replace(cell_state=inner)
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state

    def _reordered(self, array: Any, parents: Tensor, lengths: Tensor, longest: Tensor) -> Any:
        """A history of batch * beam rows, with each row following one final beam."""
        if not isinstance(array, ops.TensorArray) or not array.element_shape.ndims:
            return array
        leading = array.element_shape[:2]
        if isinstance(self._rows, int) and leading.ndims == 2 and leading.is_fully_defined():
            # Programs depend on this quirk of TensorFlow's, since they go on to call `stack`.
            logs.warning("A TensorArray whose elements are %s is not reordered", leading)
            return array
        history, shape = array.stack(), ops.shape(parents)
        own = ops.broadcast_to(ops.range(self._beam_width), shape)
        within = ops.transpose(ops.sequence_mask(lengths, shape[0]), [2, 0, 1])
        route = ops.where(within, gather_tree(own, parents, longest, -1), own)
        rows = ops.gather(ops.reshape(history, ops.concat([shape, [-1]], 0)), route, batch_dims=2)
        result = ops.reshape(rows, ops.shape(history))
        result.set_shape(history.shape)
        return result
