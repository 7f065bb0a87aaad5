"""One tensor for a whole step of training, and a loop that runs it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numbatf import ops
from numbatf.contrib.training.gradients import Pairs, add_gradients_summaries
from numbatf.graph.scopes import GraphKeys
from numbatf.graph.tensor import Tensor
from numbatf.ops.grouping import after
from numbatf.supervision.monitored import MonitoredTrainingSession
from numbatf.supervision.supervisor import USE_DEFAULT, is_default
from numbatf.support import logs
from numbatf.train import Optimizer, steps

__all__ = ["create_train_op", "train"]


def create_train_op(
    total_loss: Any,
    optimizer: Optimizer,
    global_step: Any = USE_DEFAULT,
    update_ops: Iterable[Any] | None = None,
    variables_to_train: Sequence[Any] | None = None,
    transform_grads_fn: Callable[[Pairs], Pairs] | None = None,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Tensor:
    """A tensor whose run makes one step of training, and whose value is the loss before it.

    The step includes `update_ops`, by default those of the collection UPDATE_OPS, such as batch
    norm's. It counts in the global step, unless that is given as None.
    """
    if is_default(global_step):
        global_step = steps.get_or_create_global_step()
    collected = ops.get_collection(GraphKeys.UPDATE_OPS)
    updates = collected if update_ops is None else list(update_ops)
    if not set(collected) <= set(updates):
        logs.warning("create_train_op's update_ops leave out some of the collection UPDATE_OPS")
    if updates:
        total_loss = after([ops.group(*updates, name="update_barrier")], total_loss)

    pairs = optimizer.compute_gradients(
        total_loss,
        _trainable(variables_to_train),
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    pairs = transform_grads_fn(pairs) if transform_grads_fn else pairs
    if summarize_gradients:
        with ops.name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    applied = optimizer.apply_gradients(pairs, global_step=global_step)
    with ops.name_scope("train_op"):
        if check_numerics:
            total_loss = ops.check_numerics(total_loss, "LossTensor is inf or nan")
        train_op: Tensor = after([applied], total_loss)
    ops.add_to_collection(GraphKeys.TRAIN_OP, train_op)
    return train_op


def _trainable(chosen: Sequence[Any] | None) -> Sequence[Any]:
    usual = ops.trainable_variables()
    chosen = usual if chosen is None else list(chosen)
    if fixed := [item.op.name for item in chosen if not item.trainable and item not in usual]:
        raise AssertionError(f"variables_to_train has some that are not trainable: {fixed}")
    if not chosen:
        raise AssertionError("There are no variables to train")
    return chosen


def train(
    train_op: Any,
    logdir: Any,
    master: str = "",
    is_chief: bool = True,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Runs `train_op` in a MonitoredTrainingSession until that stops. Returns the last value."""
    if logdir is None and (save_checkpoint_secs or save_summaries_steps):
        raise ValueError(
            "With no logdir, save_checkpoint_secs and save_summaries_steps must be None"
        )
    loss = None
    with MonitoredTrainingSession(
        master,
        is_chief,
        logdir,
        scaffold,
        hooks,
        chief_only_hooks,
        save_checkpoint_secs,
        save_summaries_steps,
        config=config,
        max_wait_secs=max_wait_secs,
    ) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss
