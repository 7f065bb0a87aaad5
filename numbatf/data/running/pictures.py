"""Decodes and resizes many pictures in one op, so that a map of photos can run on blocks.

Photos come in all sizes, so the ops from a file to its resize cannot take many at once. They are
run for one row after another, with no plan, and hold the GIL for little of their time.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from numbatf.graph import dtypes
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.runtime import shortcuts

DECODERS = frozenset(("DecodeBmp", "DecodeImage", "DecodeJpeg", "DecodePng"))
SOURCES = DECODERS | {"ReadFile"}


def rule_of(op: Operation) -> Callable[..., Any] | None:
    """What computes the op for one row, if anything does."""
    host = op.definition.host_rule
    if op.type not in SOURCES or host is None:
        return shortcuts.rule_of(op)

    def decode(op: Operation, contents: np.ndarray) -> np.ndarray:
        if contents.ndim:
            raise ValueError("a file must be a scalar")
        return host([contents], op.attrs)

    return decode


class Way:
    """Ops that end with a resize. `inputs` says of each tensor they take whether it has rows."""

    def __init__(self, steps: Sequence[Operation], inputs: Mapping[Tensor, bool]) -> None:
        self._steps: dict[Operation, Any] = {op: rule_of(op) for op in steps[:-1]}
        self._resize, self._inputs = steps[-1], inputs

    def run(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """The resized pictures of all the rows. Raises ValueError if they need a plan."""
        shared = dict(zip(self._inputs, arrays, strict=True))
        columns = {x: shared[x] for x, has_rows in self._inputs.items() if has_rows}
        count, resize, out = len(next(iter(columns.values()))), self._resize, None
        for at in range(count):
            values = shared | {x: column[at, ...] for x, column in columns.items()}
            if not shortcuts.follow(self._steps, values):
                raise ValueError("this is left to a plan")
            images, size = (values[x] for x in resize.inputs)
            if images.ndim != 4 or size.shape != (2,):
                raise ValueError("this is left to a plan")
            if out is None:
                out = np.empty(
                    (count, images.shape[0], *size.tolist(), images.shape[3]), np.float32
                )
            shortcuts.RESIZES[resize.type](resize, images, size, out[at])
        return np.asarray(out)


RESIZE_EACH = Op(
    "_ResizeEach", "inputs: **T -> dtype", attrs={"way": ..., "dtype": dtypes.float32}
).no_gradient()
RESIZE_EACH.host(lambda inputs, *, way: way.run(inputs))
RESIZE_EACH.gives_away = True
