"""Losses over many classes, estimated from a sample of the wrong ones."""

from typing import Any

import numpy as np

from numbatf import ops
from numbatf.graph import dtypes, sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops.neural.embeddings import embedding_lookup
from numbatf.ops.sampling.candidates import log_uniform_candidate_sampler

__all__ = ["nce_loss", "sampled_softmax_loss"]


def _is_hit(labels: Tensor, sampled: Tensor, may_repeat: bool) -> Tensor:
    """`compute_accidental_hits` as a mask, whose shape does not depend on the data."""
    hits = ops.reduce_any(ops.equal(ops.expand_dims(labels, -1), sampled), 1)
    if not may_repeat:
        return hits
    places = ops.range(ops.size(sampled))
    repeats = ops.equal(sampled[:, None], sampled) & (places[:, None] > places)
    return hits & ~ops.reduce_any(repeats, 0)


def _logits_and_targets(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    remove_accidental_hits: bool,
    partition_strategy: str,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """For each input, its true classes and then the sampled ones."""
    inputs = ops.convert_to_tensor(inputs, name="inputs")
    labels = ops.cast(ops.convert_to_tensor(labels, name="labels"), dtypes.int64)
    batch, _ = sizes.with_rank(inputs.sizes, 2, "The inputs")
    if sampled_values is None:
        what = "The labels must have one row of num_true classes for each input, so the shapes"
        sizes.merge(labels.sizes, (batch, num_true), what)
    sampled, true_counts, sampled_counts = map(
        ops.stop_gradient,
        log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
        if sampled_values is None
        else sampled_values,
    )
    sampled, flat = ops.cast(sampled, dtypes.int64), ops.reshape(labels, [-1])
    ids, lengths = ops.concat([flat, sampled], 0), ops.stack([ops.size(flat), ops.size(sampled)])
    (true_w, sampled_w), (true_b, sampled_b) = (
        ops.split(ops.cast(embedding_lookup(table, ids, partition_strategy), inputs.dtype), lengths)
        for table in (weights, biases)
    )
    true_w = ops.reshape(true_w, [-1, num_true, ops.shape(true_w)[1]])
    right = ops.reduce_sum(ops.expand_dims(inputs, 1) * true_w, 2)
    right += ops.reshape(true_b, [-1, num_true]) - ops.cast(ops.log(true_counts), inputs.dtype)
    wrong = ops.matmul(inputs, sampled_w, transpose_b=True)
    wrong += sampled_b - ops.cast(ops.log(sampled_counts), inputs.dtype)
    if remove_accidental_hits:
        hits = _is_hit(ops.reshape(labels, [-1, num_true]), sampled, sampled_values is not None)
        lowest = max(float(np.finfo(np.float32).min), float(inputs.dtype.min))
        wrong += ops.cast(hits, inputs.dtype) * lowest
    targets = ops.concat([ops.ones_like(right) / num_true, ops.zeros_like(wrong)], 1)
    return ops.concat([right, wrong], 1), ops.stop_gradient(targets)


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """Noise-contrastive estimation: the logistic loss of telling true classes from sampled ones.

    `weights` is [num_classes, width]. Unless `sampled_values` is a sampler's result, the sample
    follows Zipf's law, so the classes should be numbered from the most frequent down.
    """
    sample = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
    with ops.name_scope(name, "nce_loss", [inputs, labels]) as scope:
        logits, targets = _logits_and_targets(
            weights, biases, labels, inputs, *sample, partition_strategy
        )
        losses = ops.sigmoid_cross_entropy_with_logits(
            labels=targets, logits=logits, name="sampled_losses"
        )
        return ops.reduce_sum(losses, 1, name=scope)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """Softmax cross-entropy over the true and the sampled classes. Arguments as in `nce_loss`."""
    sample = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
    with ops.name_scope(name, "sampled_softmax_loss", [inputs, labels]):
        logits, targets = _logits_and_targets(
            weights, biases, labels, inputs, *sample, partition_strategy, seed
        )
    return ops.softmax_cross_entropy_with_logits_v2(targets, logits)
