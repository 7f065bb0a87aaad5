"""Losses of sequences that are lists of steps, and models for several lengths."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor

__all__ = ["model_with_buckets", "sequence_loss", "sequence_loss_by_example"]


def cross_entropy(function: Any, labels: Any, logits: Any) -> Tensor:
    """A loss for each row: the softmax's, or that of `function(labels=..., logits=...)`."""
    if function is None:
        labels = ops.reshape(labels, [-1])
        return ops.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    # Older programs call the logits `inputs`.
    names = inspect.signature(function).parameters
    key = "inputs" if "inputs" in names and "logits" not in names else "logits"
    return function(labels=labels, **{key: logits})


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence's weighted cross-entropy, summed over its steps or averaged by weight."""
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            "logits, targets and weights must have the same number of steps, but have "
            f"{len(logits)}, {len(targets)} and {len(weights)}"
        )
    with ops.name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        steps = zip(logits, targets, weights, strict=True)
        total = ops.add_n([cross_entropy(softmax_loss_function, y, x) * w for x, y, w in steps])
        # The small term spares a sequence of no weight from 0 / 0.
        return total / (ops.add_n(list(weights)) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The sum or the mean of `sequence_loss_by_example` over the batch."""
    with ops.name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = ops.reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        if not average_across_batch:
            return total
        return total / ops.cast(ops.shape(targets[0])[0], total.dtype)


def model_with_buckets(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Any, Any], Any],
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Tensor]]:
    """The outputs and the loss of `seq2seq` for each bucket, all on the same variables.

    A bucket is (the encoder's length, the decoder's), and the last is the largest.
    """
    longest = {"encoder_inputs": buckets[-1][0], "targets": buckets[-1][1]}
    longest["weights"] = longest["targets"]
    for (what, least), steps in zip(
        longest.items(), (encoder_inputs, targets, weights), strict=True
    ):
        if len(steps) < least:
            raise ValueError(f"{what} has {len(steps)} steps, but the last bucket needs {least}")
    loss_of = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with ops.name_scope(name, "model_with_buckets", [*encoder_inputs, *decoder_inputs]):
        for encoded, decoded in buckets:
            with ops.variable_scope(ops.get_variable_scope(), reuse=bool(outputs)):
                outputs.append(seq2seq(encoder_inputs[:encoded], decoder_inputs[:decoded])[0])
                steps = outputs[-1], targets[:decoded], weights[:decoded]
                losses.append(loss_of(*steps, softmax_loss_function=softmax_loss_function))
    return outputs, losses
