"""A run that is fed and fetched in several steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf.compiler.prune import prune
from numbatf.graph import errors
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime.plan import Frontier
from numbatf.runtime.stage import Machine


class PartialRun:
    """Each op runs once: the outputs that later steps need are kept, and fed to those steps."""

    def __init__(self, targets: Sequence[Tensor | Operation], fed: Sequence[Tensor]) -> None:
        self._fed, self._unfed, self._unfetched = set(fed), set(fed), set(targets)
        ops, self._used = prune(targets, self._fed)
        self._waiting = set(ops)
        self._values: dict[Tensor, np.ndarray] = {}

    @property
    def is_done(self) -> bool:
        return not self._unfetched and not self._unfed

    def step(
        self, machine: Machine, targets: Sequence[Any], given: dict[Tensor, np.ndarray]
    ) -> list[Any]:
        """Takes more feeds. Returns each target's value, which for an op is None."""
        for items, left in (given, self._unfed), (targets, self._unfetched):
            for item in items:
                if item not in left:
                    raise _invalid(f"{item.name} was not in partial_run_setup, or is used twice")
        ops, count = prune(targets, self._fed).ops, 0
        while count < len(ops):  # a cond or a loop runs once, for the later steps too
            count, outputs = len(ops), [y for op in ops for y in op.outputs if y in self._used]
            ops = prune([*ops, *outputs], self._fed).ops
        ops = [op for op in ops if op in self._waiting]
        for item in (*targets, *(tensor for op in ops for tensor in op.inputs)):
            if item in self._unfed and item not in given:
                raise _invalid(f"These fetches can't be computed until {item.name} is fed")
        self._unfed -= set(given)
        self._values.update((tensor, array.copy()) for tensor, array in given.items())
        # A variable stays a variable, so each step looks it up anew.
        done = {op for op in ops if op.type != "VariableV2" and "_alias" not in op.attrs}
        self._waiting -= done
        self._unfetched -= set(targets)
        later = {tensor for op in self._waiting for tensor in op.inputs} | self._unfetched
        later = (later & self._used) - self._fed
        kept = [y for op in ops if op in done for y in op.outputs if y in later]
        tensors = list(dict.fromkeys([*kept, *(y for y in targets if isinstance(y, Tensor))]))
        frontier = Frontier(ops, self._used, tensors, list(self._values))
        found = dict(zip(tensors, frontier.run(machine, list(self._values.values())), strict=True))
        self._values.update((tensor, found[tensor].copy()) for tensor in kept)
        return [found[target][()] if target in found else None for target in targets]


def _invalid(message: str) -> Exception:
    return errors.InvalidArgumentError(None, None, message)
