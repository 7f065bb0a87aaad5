"""The likeliest labels, given logits that were trained with `ctc_loss`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import errors
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Tensor
from numbatf.ops.neural.ctc import SCORES, lengths_fault, logits_shape
from numbatf_kernels.cpu.ctc import beam_search

__all__ = ["ctc_beam_search_decoder", "ctc_beam_search_decoder_v2", "ctc_greedy_decoder"]

Decoded = tuple[list[Any], Tensor]
_INPUTS = "inputs: T, sequence_length: int32"


def _shapes(logits: Shape, lengths: Shape, paths: int) -> list[Shape]:
    batch = logits_shape(logits, lengths)[1]
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


def _check(logits: np.ndarray, lengths: np.ndarray, context: Context) -> None:
    if not logits.shape[0] or not logits.shape[2]:
        raise ValueError(f"the logits must have steps and classes, but have shape {logits.shape}")
    if ((lengths < 0) | (lengths > len(logits))).any():
        raise context.error(lengths_fault(lengths, len(logits)), errors.FailedPreconditionError)


def _sparse(values: Any, counts: Sequence[int] | np.ndarray) -> tuple[Any, ...]:
    """The indices, values and shape of rows that have `counts` values."""
    filled = np.arange(np.max(counts, initial=0)) < np.reshape(counts, (-1, 1))
    return np.argwhere(filled), values, filled.shape


GREEDY = Op(
    "CTCGreedyDecoder",
    f"{_INPUTS} -> int64, int64, int64, T",
    attrs={"merge_repeated": False},
    T=SCORES,
).no_gradient()
GREEDY.shape(lambda logits, lengths: _shapes(logits, lengths, 1))


@GREEDY.host
def _(
    logits: np.ndarray, lengths: np.ndarray, *, merge_repeated: bool, context: Context
) -> list[Any]:
    _check(logits, lengths, context)
    best = logits.argmax(2)
    peaks = np.take_along_axis(logits, best[..., None], 2)[..., 0]
    within = np.arange(len(logits))[:, None] < lengths
    kept = within & (best != logits.shape[2] - 1)
    if merge_repeated:
        kept[1:] &= best[1:] != best[:-1]
    return [*_sparse(best.T[kept.T], kept.sum(0)), -peaks.sum(0, where=within)[:, None]]


def ctc_greedy_decoder(inputs: Any, sequence_length: Any, merge_repeated: bool = True) -> Decoded:
    """The likeliest class at each step, less the blanks; and minus the sum of their logits."""
    *parts, scores = GREEDY(inputs, sequence_length, merge_repeated=merge_repeated)
    return [ops.SparseTensor(*parts)], scores


BEAM = Op(
    "CTCBeamSearchDecoder",
    f"{_INPUTS} -> *int64, T",
    attrs={"beam_width": ..., "top_paths": ..., "merge_repeated": True},
    T=SCORES,
).no_gradient()


@BEAM.shape
def _(logits: Shape, lengths: Shape, *, beam_width: int, top_paths: int) -> list[Shape]:
    if min(beam_width, top_paths) < 1:
        raise ValueError(f"beam_width, {beam_width}, and top_paths, {top_paths}, must be positive")
    return _shapes(logits, lengths, top_paths)


@BEAM.host
def _(
    logits: np.ndarray,
    lengths: np.ndarray,
    *,
    beam_width: int,
    top_paths: int,
    merge_repeated: bool,
    context: Context,
) -> list[Any]:
    _check(logits, lengths, context)
    with np.errstate(all="ignore"):
        scores = logits - logits.max(2, keepdims=True)
        scores -= np.log(np.exp(scores).sum(2, keepdims=True))
    paths: list[list[list[int]]] = [[] for _ in range(top_paths)]
    chances = np.empty((len(lengths), top_paths))
    for item, length in enumerate(lengths):
        found = beam_search(scores[:length, item], beam_width, top_paths)
        if len(found) < top_paths:
            raise ValueError(
                f"top_paths is {top_paths}, but item {item}'s beam has only {len(found)}"
            )
        for rank, (labels, chances[item, rank]) in enumerate(found):
            paths[rank].append(
                [run for run, _ in itertools.groupby(labels)] if merge_repeated else labels
            )
    parts = [_sparse(list(itertools.chain(*rows)), list(map(len, rows))) for rows in paths]
    return [*itertools.chain(*zip(*parts, strict=True)), chances]


def ctc_beam_search_decoder(
    inputs: Any,
    sequence_length: Any,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> Decoded:
    """The `top_paths` likeliest labellings that a beam finds, and their log-likelihoods.

    `merge_repeated` merges equal neighbours in the result, even where a blank parted them.
    """
    options = {"beam_width": beam_width, "top_paths": top_paths, "merge_repeated": merge_repeated}
    *parts, chances = BEAM(inputs, sequence_length, **options)
    return [ops.SparseTensor(*parts[rank::top_paths]) for rank in range(top_paths)], chances


def ctc_beam_search_decoder_v2(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> Decoded:
    """`ctc_beam_search_decoder`, which keeps repeated labels."""
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, False)
