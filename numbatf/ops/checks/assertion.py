"""Assert, the op that all checks of values end in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph.context import Context
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation
from numbatf.ops.checks import display

__all__ = ["Assert"]

# `shape_only` lets the lowering see strings, which would otherwise send the op to the host.
ASSERT = Op(
    "Assert",
    "condition: bool, data: **T ->",
    attrs={"summarize": 3},
    stateful=True,
    shape_only=True,
).no_gradient()


def title(x: Any) -> str:
    """What a message calls a tensor. An eager one has no name."""
    return getattr(x, "name", "the tensor")


def failure_text(arrays: Sequence[np.ndarray], shapes: Sequence[Any], summarize: int) -> str:
    parts = (display.leading(*pair, summarize) for pair in zip(arrays, shapes, strict=True))
    return "assertion failed: " + " ".join(f"[{part}]" for part in parts)


def _check_scalar(shape: tuple[int, ...]) -> None:
    if shape not in ((), (1,)):
        raise ValueError(f"the condition must be a scalar, but has the shape {list(shape)}")


@ASSERT.lowering
def _(condition: ir.Value, data: list[ir.Value], *, summarize: int, context: Context) -> Any:
    _check_scalar(condition.shape)
    if any(value.dtype.hasobject and not value.is_constant for value in data):
        return NotImplemented
    # Only the elements that the message would show are kept, so a pass costs next to nothing.
    shown = slice(summarize if summarize >= 0 else None)
    varying = [ir.index(ir.reshape(x, (x.size,)), shown) for x in data if not x.is_constant]

    def explain(*evidence: np.ndarray) -> str:
        found = iter(evidence)
        arrays = [ir.evaluate(value) if value.is_constant else next(found) for value in data]
        return failure_text(arrays, [value.shape for value in data], summarize)

    context.require(condition, explain, *varying)
    return None


@ASSERT.host
def _(condition: np.ndarray, data: list[np.ndarray], *, summarize: int) -> None:
    _check_scalar(condition.shape)
    if not condition:
        raise ValueError(failure_text(data, [array.shape for array in data], summarize))


def Assert(
    condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None
) -> Operation:
    """An op that fails the run if `condition` is false, showing `summarize` elements of `data`.

    Like any op it runs only when it is fetched or depended on.
    """
    data = list(data)
    with ops.name_scope(name, "Assert", [condition, *data]):
        return ASSERT(condition, data, summarize=summarize)
