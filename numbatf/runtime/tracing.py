"""The times of the steps of one run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from numbatf.graph.context import Context
from numbatf_kernels.player import Program


class Trace:
    """Adds to a DeviceStepStats. A step in a loop appears once, for all its turns."""

    def __init__(self, device: Any) -> None:
        self._device = device

    def play(self, program: Program, arrays: tuple[np.ndarray, ...]) -> int:
        start = time.time_ns()
        outcome, nanos = program.time(arrays)
        for title, own in zip(program.titles, nanos.tolist(), strict=True):
            kind, _, ops = title.partition("  ")
            self._add(ops or kind, kind, start, own)
            start += own
        return outcome

    def compute(self, context: Context, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        start = time.time_ns()
        results = context.compute(arrays)
        self._add(context.op.name, context.op.type, start, time.time_ns() - start)
        return results

    def _add(self, name: str, kind: str, start: int, nanos: int) -> None:
        micros = (start + nanos) // 1000 - start // 1000
        self._device.node_stats.add(
            node_name=name,
            timeline_label=f"{name} = {kind}()",
            all_start_micros=start // 1000,
            op_end_rel_micros=micros,
            all_end_rel_micros=micros,
            all_start_nanos=start,
            all_end_rel_nanos=nanos,
        )


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def traced(trace: Trace | None) -> Iterator[None]:
    token = current.set(trace)
    try:
        yield
    finally:
        current.reset(token)
