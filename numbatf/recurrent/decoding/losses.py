"""The loss of a batch of sequences."""

from typing import Any

from numbatf import ops
from numbatf.graph import sizes
from numbatf.graph.tensor import Tensor
from numbatf.recurrent import batches
from numbatf.recurrent.legacy_losses import cross_entropy

__all__ = ["sequence_loss"]


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    """The weighted cross-entropy of logits [batch, time, symbols], reduced as asked.

    An average divides by the weights' total, and a sum by the number of them that are not zero.
    """
    averaged = [average_across_batch, average_across_timesteps]
    summed = [sum_over_batch, sum_over_timesteps]
    if any(first and second for first, second in zip(averaged, summed, strict=True)):
        raise ValueError("An axis cannot be both averaged across and summed over")
    with ops.name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits, targets, weights = map(ops.convert_to_tensor, (logits, targets, weights))
        sizes.with_rank(logits.sizes, 3, "logits")
        sizes.with_rank(targets.sizes, 2, "targets")
        sizes.with_rank(weights.sizes, 2, "weights")
        *leading, symbols = (batches.size_along(logits, axis) for axis in range(3))
        rows = ops.reshape(targets, [-1]), ops.reshape(logits, [-1, symbols])
        losses = cross_entropy(softmax_loss_function, *rows) * ops.reshape(weights, [-1])
        losses = ops.reshape(losses, leading)
        if not any(averaged):
            weights = ops.cast(ops.not_equal(weights, 0), losses.dtype)
        axes = [at for at, chosen in enumerate(averaged if any(averaged) else summed) if chosen]
        if not axes:
            return losses
        return ops.div_no_nan(ops.reduce_sum(losses, axes), ops.reduce_sum(weights, axes))
