"""tf.contrib.crf: a linear-chain conditional random field, which tags sequences.

Inputs are scores of shape [batch, steps, tags]. `transition_params[i, j]` is the score of going
from tag i to tag j. Steps past an item's length do not count.
"""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.flow.functional import foldl, scan
from numbatf.ops.scoping.scopes import get_variable

__all__ = [
    "crf_binary_score",
    "crf_decode",
    "crf_log_likelihood",
    "crf_log_norm",
    "crf_sequence_score",
    "crf_unary_score",
    "viterbi_decode",
]


def _scores(inputs: Any) -> Tensor:
    inputs = ops.convert_to_tensor(inputs, name="inputs")
    inputs.set_shape(sizes.with_rank(inputs.sizes, 3, "a CRF's scores, [batch, steps, tags],"))
    return inputs


def _within(lengths: Any, like: Any) -> Tensor:
    """[batch, steps]: whether a step of `like` is within its item's length."""
    return ops.range(ops.shape(like)[1]) < ops.cast(lengths, dtypes.int32)[:, None]


def _total(scores: Tensor, counted: Tensor) -> Tensor:
    return ops.reduce_sum(scores * ops.cast(counted, scores.dtype.base_dtype), 1)


def _steps(inputs: Tensor, lengths: Any) -> tuple[Tensor, Tensor]:
    """For each step: its scores, and which items make a transition into it."""
    moves = _within(lengths, inputs) & (ops.range(ops.shape(inputs)[1]) > 0)
    return ops.transpose(inputs, [1, 0, 2]), ops.transpose(moves)[:, :, None]


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Tensor:
    """The sum of the scores of each item's tags."""
    inputs = _scores(inputs)
    tags = ops.cast(tag_indices, dtypes.int32)
    batch, steps, count = ops.unstack(ops.shape(inputs))
    starts = ops.reshape(ops.range(batch * steps), [batch, steps]) * count
    chosen = ops.gather(ops.reshape(inputs, [-1]), starts + tags)
    return _total(chosen, _within(sequence_lengths, inputs))


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The sum of the scores of each item's transitions."""
    tags = ops.cast(tag_indices, dtypes.int32)
    pairs = tags[:, :-1] * ops.shape(transition_params)[0] + tags[:, 1:]
    chosen = ops.gather(ops.reshape(transition_params, [-1]), pairs)
    return _total(chosen, _within(sequence_lengths, tags)[:, 1:])


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> Tensor:
    """The score of each item's sequence of tags, not normalized."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The logarithm of the sum of exp(score) over all of an item's possible sequences."""
    inputs = _scores(inputs)

    def forward(totals: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        scores, moves = step
        moved = scores + ops.reduce_logsumexp(totals[:, :, None] + transition_params, 1)
        return ops.where_v2(moves, moved, totals)

    norm = ops.reduce_logsumexp(foldl(forward, _steps(inputs, sequence_lengths), inputs[:, 0]), 1)
    return ops.where(ops.greater(sequence_lengths, 0), norm, ops.zeros_like(norm))


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Tensor, Any]:
    """Each item's log-likelihood, and the transitions: by default a new variable, "transitions"."""
    inputs = _scores(inputs)
    if transition_params is None:
        transition_params = get_variable("transitions", [inputs.shape[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(
    potentials: Any, transition_params: Any, sequence_length: Any
) -> tuple[Tensor, Tensor]:
    """Each item's best tags, with zeros past its length, and their score."""
    potentials = _scores(potentials)
    steps, first = _steps(potentials, sequence_length), potentials[:, 0]
    stay = ops.zeros_like(first, dtypes.int32) + ops.range(ops.shape(first)[1])

    def forward(state: tuple[Tensor, Tensor], step: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (best, _), (scores, moves) = state, step
        paths = best[:, :, None] + transition_params
        return (
            ops.where_v2(moves, scores + ops.reduce_max(paths, 1), best),
            ops.where_v2(moves, ops.argmax(paths, 1, output_type=dtypes.int32), stay),
        )

    def backward(tags: Tensor, came_from: Tensor) -> Tensor:
        return ops.gather_nd(came_from, ops.stack([ops.range(ops.size(tags)), tags], 1))

    bests, sources = scan(forward, steps, (first, stay))
    last = ops.argmax(bests[-1], 1, output_type=dtypes.int32)
    earlier = scan(backward, sources, last, reverse=True)
    tags = ops.transpose(ops.concat([earlier[1:], last[None]], 0))
    tags *= ops.cast(_within(ops.maximum(sequence_length, 1), potentials), dtypes.int32)
    tags.set_shape(potentials.shape[:2])
    return tags, ops.reduce_max(bests[-1], 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """The best tags for one NumPy array of shape [steps, tags], and their score."""
    score = np.asarray(score)
    best, sources = score[0], []
    for row in score[1:]:
        paths = best[:, None] + transition_params
        best = (row + paths.max(0)).astype(score.dtype)
        sources.append(paths.argmax(0))
    tags = [best.argmax()]
    for came_from in reversed(sources):
        tags.append(came_from[tags[-1]])
    return tags[::-1], best.max()
