"""One library's side of a comparison: `python -m benchmarks.worker LIBRARY`.

It reads a request a line, `[method, *arguments]` in JSON, and writes a reply a line. It runs under
each peer's own Python, the oldest of which is 3.7.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import resource
import sys
import time
from typing import Any, Callable

import numpy as np

from benchmarks import workloads


class Bench:
    """A library, and the workload that it has ready to run."""

    step: Callable[[], Any]

    def __init__(self, library: str) -> None:
        self.library, self.session = library, None
        name = library if library in ("numbatf", "torch") else "tensorflow"
        self.module: Any = importlib.import_module(name)
        self.release = self.module.__version__

    def version(self) -> str:
        """The library's version."""
        return str(self.release)

    def build(self, suite: str, name: str) -> None:
        """Makes a workload ready to run, in place of the last one."""
        self.workload = workloads.of_suite(suite)[name]
        if self.library == "torch":
            self.step = self.workload.twin(self.module)
            return
        if self.session is not None:
            self.session.close()
        tf = self.module if self.library in ("numbatf", "tf1") else self.module.compat.v1
        tf.reset_default_graph()
        if self.workload.api == 2:
            tf.enable_v2_behavior()
            self.step = self.workload.build(self.module.compat.v2, None)
            return
        tf.disable_v2_behavior()
        if self.library == "xla":
            tf.enable_resource_variables()  # XLA cannot compile the other kind
        self.session = tf.Session()
        self.step = self.workload.build(tf, self.session)

    def answer(self, path: str) -> None:
        """Saves the numbers on which the libraries must agree. This also warms the workload up."""
        np.savez(path, *_arrays(self.workload.answer(self.step)))

    def time(self, seconds: float) -> float:
        """The median time of the calls that fit in `seconds`, of which there is at least one."""
        step, clock = self.step, time.perf_counter
        gc.disable()
        try:
            ticks = [clock()]
            end = ticks[0] + seconds
            while ticks[-1] <= end:
                step()
                ticks.append(clock())
        finally:
            gc.enable()
        # The first call meets cold caches and sleeping threads.
        times = np.diff(ticks)
        return float(np.median(times[1:] if len(times) > 1 else times))

    def peak_memory(self) -> int:
        """The most bytes that this process has had in memory."""
        if sys.platform != "linux":
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        # On Linux ru_maxrss starts from the parent's.
        with open("/proc/self/status") as status:
            return next(int(row.split()[1]) * 1024 for row in status if row.startswith("VmHWM"))


def _arrays(result: Any) -> list[np.ndarray]:
    if isinstance(result, dict):
        result = [result[key] for key in sorted(result)]
    if isinstance(result, (list, tuple)):
        return [array for item in result for array in _arrays(item)]
    if result is None:
        return []
    array = np.asarray(result.detach() if hasattr(result, "detach") else result)
    return [array.astype(bytes) if array.dtype.hasobject else array]


def serve(library: str) -> None:
    """Answers requests until they end."""
    # What the library prints must not mix with the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    bench = Bench(library)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"value": getattr(bench, method)(*arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
