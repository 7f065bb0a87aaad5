"""The callbacks that write down the metrics."""

from __future__ import annotations

import csv
import os
import time
from typing import Any

import numpy as np

from numbatf.graph.graph import get_default_graph
from numbatf.keras.callbacks.base import Callback
from numbatf.keras.engine import state

__all__ = ["CSVLogger", "TensorBoard"]


class CSVLogger(Callback):
    """Writes each epoch's metrics as a row of a file. One that is missing is "NA"."""

    def __init__(self, filename: Any, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = os.fspath(filename), separator, append

    def on_train_begin(self, logs: Any = None) -> None:
        self.keys: list[str] | None = None
        with open(self.filename, "a" if self.append else "w", encoding="utf-8") as file:
            self.append_header = not file.tell()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs, rows = logs or {}, []
        if self.keys is None:
            # Validation may only come in a later epoch.
            later = not any(key.startswith("val_") for key in logs)
            self.keys = sorted(logs) + [f"val_{key}" for key in sorted(logs) if later]
            rows += [["epoch", *self.keys]] * self.append_header
        values = [logs.get(key, "NA") for key in self.keys]
        rows.append([epoch, *(np.asarray(x).tolist() if np.ndim(x) else x for x in values)])
        with open(self.filename, "a", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=self.sep).writerows(rows)


class TensorBoard(Callback):
    """Writes the metrics, and every `histogram_freq` epochs the weights, as TensorBoard's events.

    They go into the folders "train" and "validation", or in graph mode into `log_dir` itself. The
    arguments for profiling and the projector are hints, and nothing is written for them.
    """

    def __init__(
        self,
        log_dir: Any = "logs",
        histogram_freq: int = 0,
        write_graph: bool = True,
        write_images: bool = False,
        write_steps_per_second: bool = False,
        update_freq: Any = "epoch",
        profile_batch: Any = 0,
        embeddings_freq: int = 0,
        embeddings_metadata: Any = None,
        *,
        batch_size: int | None = None,
        write_grads: bool = False,
        embeddings_layer_names: Any = None,
        embeddings_data: Any = None,
    ) -> None:
        self.log_dir, self.histogram_freq = os.fspath(log_dir), histogram_freq
        self.write_graph, self.write_images = write_graph, write_images
        self.write_steps_per_second = write_steps_per_second
        self.update_freq = 1 if update_freq == "batch" else update_freq
        self._writers: dict[str, Any] = {}
        self._train_step, self._is_training = 0, False

    def _hooks_batches(self, kind: str) -> bool:
        own = type(self) is TensorBoard and self.update_freq == "epoch"
        return not own and super()._hooks_batches(kind)

    def _writer(self, folder: str) -> Any:
        from numbatf.summary.writers import FileWriter

        path = self.log_dir if state.in_graph_mode() else os.path.join(self.log_dir, folder)
        if path not in self._writers:
            self._writers[path] = FileWriter(path)
        return self._writers[path]

    def _write(self, folder: str, summary: np.ndarray, step: int) -> None:
        self._writer(folder).add_summary(summary.item(), step)

    def _scalars(self, folder: str, pattern: str, logs: Any, step: int) -> None:
        from numbatf.summary.encoding import SCALAR

        if found := {pattern.format(k): x for k, x in (logs or {}).items() if not np.ndim(x)}:
            tags, values = np.array(list(found)), np.array(list(found.values()), np.float32)
            self._write(folder, SCALAR.host_rule([tags, values], {}), step)  # type: ignore[misc]

    def on_train_begin(self, logs: Any = None) -> None:
        self._is_training = True
        if self.write_graph and state.in_graph_mode():
            self._writer("train").add_graph(get_default_graph())

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._started = time.time(), self._iterations()

    def _iterations(self) -> int:
        return int(state.get_value(getattr(self.model.optimizer, "iterations", 0)))

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.update_freq != "epoch" and not self._train_step % self.update_freq:
            self._scalars("train", "batch_{}", logs, self._train_step)
        self._train_step += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs = dict(logs or {})
        held = [] if state.in_graph_mode() else [key for key in logs if key.startswith("val_")]
        self._scalars("validation", "epoch_{}", {key[4:]: logs.pop(key) for key in held}, epoch)
        if self.write_steps_per_second:
            start, done = self._started
            logs["steps_per_second"] = (self._iterations() - done) / (time.time() - start)
        self._scalars("train", "epoch_{}", logs, epoch)
        if self.histogram_freq and not epoch % self.histogram_freq:
            self._write_weights(epoch)

    def _write_weights(self, epoch: int) -> None:
        from numbatf.summary.encoding import HISTOGRAM, IMAGE

        for weight, value in zip(self.model.weights, self.model.get_weights(), strict=True):
            name, value = weight.name.replace(":", "_"), np.asarray(value, np.float32)
            tag = np.array(f"{name}/histogram".encode())
            self._write("train", HISTOGRAM.host_rule([tag, value], {}), epoch)  # type: ignore[misc]
            if self.write_images and value.ndim:
                picture = [np.array(name.encode()), value.reshape(1, -1, value.shape[-1], 1)]
                self._write("train", IMAGE.host_rule(picture, IMAGE.attrs), epoch)  # type: ignore[misc]

    def on_test_end(self, logs: Any = None) -> None:
        if not state.in_graph_mode():
            self._scalars("validation", "evaluation_{}_vs_iterations", logs, self._iterations())
        if not self._is_training:
            self.on_train_end()

    def on_train_end(self, logs: Any = None) -> None:
        self._is_training = False
        while self._writers:
            self._writers.popitem()[1].close()
