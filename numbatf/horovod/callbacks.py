"""Horovod's callbacks for Keras."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numbatf.collectives import job
from numbatf.horovod import basics
from numbatf.keras.callbacks import Callback
from numbatf.keras.engine.state import batch_get_value, batch_set_value, get_value


def broadcast_now(variables: list[Any], root_rank: int) -> None:
    """Gives Keras's variables the values of one rank, in either mode."""
    if basics.size() > 1:
        values = [np.asarray(value, order="C") for value in batch_get_value(variables)]
        shared = [job.current().broadcast(value, root_rank) for value in values]
        batch_set_value(zip(variables, shared, strict=True))


class BroadcastGlobalVariablesCallback(Callback):
    """Starts every rank from the weights, and the optimizer's state, of one."""

    def __init__(self, root_rank: int, device: str = "") -> None:
        super().__init__()
        self.root_rank = root_rank

    def on_train_begin(self, logs: Any = None) -> None:
        model, optimizer = self.model, self.model.optimizer
        # The root may have been restored, with state that the others have yet to make.
        if hasattr(optimizer, "_include"):
            optimizer._include(model.trainable_variables)
        state = optimizer.variables() if callable(optimizer.variables) else optimizer.variables
        broadcast_now([*model.weights, *state], self.root_rank)


class MetricAverageCallback(Callback):
    """Averages each epoch's logs over the ranks. Put it before the callbacks that read them."""

    def __init__(self, device: str = "") -> None:
        super().__init__()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        for name in sorted(logs or ()) if basics.size() > 1 else ():
            logs[name] = job.current().gather(np.array([logs[name]], np.float64)).mean(0).tolist()


class LearningRateScheduleCallback(Callback):
    """From `start_epoch` until `end_epoch`, the rate is `initial_lr * multiplier(epoch)`.

    Unless `staircase`, it changes at each batch, and the epoch is a fraction.
    """

    def __init__(
        self,
        initial_lr: float,
        multiplier: float | Callable[[float], float],
        start_epoch: int = 0,
        end_epoch: int | None = None,
        staircase: bool = True,
        momentum_correction: bool = True,
        steps_per_epoch: int | None = None,
    ) -> None:
        super().__init__()
        self.initial_lr, self.start_epoch, self.end_epoch = initial_lr, start_epoch, end_epoch
        self.multiplier = multiplier if callable(multiplier) else lambda epoch: multiplier
        self.staircase = staircase or not callable(multiplier)
        self.momentum_correction, self.steps_per_epoch = momentum_correction, steps_per_epoch
        self._epoch, self._momentum = 0, None

    def on_train_begin(self, logs: Any = None) -> None:
        self.steps_per_epoch = self.steps_per_epoch or self.params.get("steps")
        if not self.staircase and not self.steps_per_epoch:
            raise ValueError(f"Pass steps_per_epoch to {type(self).__name__}: it is not known")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        is_over = self.end_epoch is not None and self._epoch >= self.end_epoch
        if self._epoch < self.start_epoch or is_over or (self.staircase and batch):
            return
        optimizer = self.model.optimizer
        old = float(get_value(optimizer.learning_rate))
        new = self.initial_lr * self.multiplier(self._epoch + batch / (self.steps_per_epoch or 1))
        batch_set_value([(optimizer.learning_rate, new)])
        # The velocity holds the old rate, so for one step it is scaled to suit the new.
        momentum = getattr(optimizer, "momentum", None)
        if self.momentum_correction and old and hasattr(momentum, "assign"):
            self._momentum = get_value(momentum)
            batch_set_value([(momentum, self._momentum * new / old)])

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._momentum is not None:
            batch_set_value([(self.model.optimizer.momentum, self._momentum)])
            self._momentum = None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs is not None:
            logs["lr"] = get_value(self.model.optimizer.learning_rate)


class LearningRateWarmupCallback(LearningRateScheduleCallback):
    """Raises the rate evenly from `initial_lr / size()` to `initial_lr` over the first epochs."""

    def __init__(
        self,
        initial_lr: float,
        warmup_epochs: int = 5,
        momentum_correction: bool = True,
        steps_per_epoch: int | None = None,
        verbose: int = 0,
    ) -> None:
        def multiplier(epoch: float) -> float:
            done = (epoch + 1 / (self.steps_per_epoch or 1)) / warmup_epochs
            return (1 + done * (basics.size() - 1)) / basics.size()

        options = momentum_correction, steps_per_epoch
        super().__init__(initial_lr, multiplier, 0, warmup_epochs, False, *options)
        self.verbose = verbose

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        super().on_epoch_end(epoch, logs)
        if epoch + 1 == self.end_epoch and self.verbose and not basics.rank():
            print(f"\nEpoch {epoch + 1}: the learning rate has warmed up to {self.initial_lr:g}.")
