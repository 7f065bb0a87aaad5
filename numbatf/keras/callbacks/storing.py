"""The callbacks that save the model while it trains."""

from __future__ import annotations

import os
import shutil
from typing import Any

from numbatf import ops
from numbatf.keras.callbacks.base import Callback
from numbatf.keras.callbacks.steering import Monitor
from numbatf.keras.engine import state
from numbatf.keras.engine.progress import say

__all__ = ["BackupAndRestore", "ModelCheckpoint"]


def _checked_frequency(save_freq: Any) -> Any:
    if save_freq != "epoch" and not isinstance(save_freq, int):
        raise ValueError(f"save_freq must be 'epoch' or a number of batches, not {save_freq!r}")
    return save_freq


def _is_chief(model: Any) -> bool:
    """A strategy's workers all have the same weights, so only the first writes them."""
    return not getattr(getattr(model, "_distribution_strategy", None), "_rank", 0)


class ModelCheckpoint(Monitor):
    """Saves the model or its weights. `filepath` may name `epoch`, `batch` and the logs."""

    _RISING = "acc|^fmeasure"

    def __init__(
        self,
        filepath: Any,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: Any = "epoch",
        options: Any = None,
        initial_value_threshold: float | None = None,
        *,
        period: int = 1,
    ) -> None:
        super().__init__(monitor, mode)
        self.filepath, self.verbose, self.period = os.fspath(filepath), verbose, period
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self.save_freq, self._options = _checked_frequency(save_freq), options
        if initial_value_threshold is not None:
            self.best = initial_value_threshold
        self.epochs_since_last_save = self._batches = self._current_epoch = 0

    def _hooks_batches(self, kind: str) -> bool:
        own = type(self) is ModelCheckpoint and self.save_freq == "epoch"
        return not own and super()._hooks_batches(kind)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._current_epoch, self._last_batch = epoch, -1

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.save_freq != "epoch":
            self._batches, self._last_batch = self._batches + batch - self._last_batch, batch
            if self._batches >= self.save_freq:
                self._batches = 0
                self._save_model(self._current_epoch, batch, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epochs_since_last_save += 1
        if self.save_freq == "epoch" and self.epochs_since_last_save >= self.period:
            self.epochs_since_last_save = 0
            self._save_model(epoch, None, logs)

    def _path(self, epoch: int, batch: int | None, logs: Any) -> str:
        fields = {**(logs or {}), "epoch": epoch + 1} | (
            {} if batch is None else {"batch": batch + 1}
        )
        try:
            return self.filepath.format(**fields)
        except KeyError as error:
            raise KeyError(
                f"The path {self.filepath} names {error}, but there are {[*fields]}"
            ) from None

    def _save_model(self, epoch: int, batch: int | None, logs: Any) -> None:
        path, news = self._path(epoch, batch, logs), ""
        if self.save_best_only:
            if (value := self.get_monitor_value(logs)) is None:
                return
            if not self._is_improvement(value, self.best):
                self._say(epoch, f"{self.monitor} did not improve from {self.best:.5f}")
                return
            news = f"{self.monitor} improved from {self.best:.5f} to {value:.5f}, "
            self.best = value
        if not _is_chief(self.model):
            return
        self._say(epoch, f"{news}saving model to {path}")
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        save = self.model.save_weights if self.save_weights_only else self.model.save
        save(path, overwrite=True, **{"options": self._options} if self._options else {})

    def _say(self, epoch: int, text: str) -> None:
        if self.verbose:
            say(f"\nEpoch {epoch + 1}: {text}")


class BackupAndRestore(Callback):
    """Lets a `fit` that was interrupted go on from its last backup when it is run again.

    With a backup from the middle of an epoch, that epoch starts over from the saved weights.
    """

    def __init__(
        self, backup_dir: Any, save_freq: Any = "epoch", delete_checkpoint: bool = True
    ) -> None:
        self.backup_dir, self.delete_checkpoint = os.fspath(backup_dir), delete_checkpoint
        self.save_freq = _checked_frequency(save_freq)
        self._folder = os.path.join(self.backup_dir, "chief")

    def _hooks_batches(self, kind: str) -> bool:
        return kind == "train" and self.save_freq != "epoch"

    def on_train_begin(self, logs: Any = None) -> None:
        from numbatf import train

        self._epoch: Any = ops.Variable(0, trainable=False, name="epoch")
        checkpoint = train.Checkpoint(model=self.model, epoch=self._epoch)
        self._manager = train.CheckpointManager(checkpoint, self._folder, max_to_keep=1)
        checkpoint.restore(self._manager.latest_checkpoint).expect_partial()
        self._resumed_epoch, self._batches = int(state.get_value(self._epoch)), 0

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._batches += 1
        if self.save_freq != "epoch" and not self._batches % self.save_freq:
            self._save()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._epoch.assign(epoch + 1)
        self._save()

    def _save(self) -> None:
        if _is_chief(self.model):
            self._manager.save()

    def on_train_end(self, logs: Any = None) -> None:
        if self.delete_checkpoint and _is_chief(self.model):
            shutil.rmtree(self._folder, ignore_errors=True)
