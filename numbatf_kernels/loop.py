"""A fused loop, described apart from any device: what it reads, computes and writes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from numbatf_kernels.memory import Span


class Access(NamedTuple):
    """How a loop walks an array: from `start`, by one stride for each of the loop's axes.

    With no span there is no memory, and the position itself is the value.
    """

    span: Span | None
    strides: tuple[int, ...]
    start: int = 0


class Instruction(NamedTuple):
    """One value of the body, from the earlier values `operands`.

    `name` is a scalar primitive, "cast", "bitcast", or one of the two that use `access`:
    "position", and "load", which adds its operand, if it has one, to the position.
    """

    name: str
    dtype: np.dtype
    operands: tuple[int, ...] = ()
    access: int = -1


class Store(NamedTuple):
    """Writes a value of the body, `offset` elements further on if that is given.

    With `reduces`, the value is combined over the loop's reduced axes. Without it, `combine`
    joins the value to what is already there.
    """

    access: int
    value: int
    combine: str | None = None
    reduces: bool = False
    offset: int | None = None


@dataclass
class Loop:
    """No offset can reach outside a span: the loop clamps it."""

    shape: tuple[int, ...]
    reduced: tuple[int, ...] = ()
    accesses: list[Access] = field(default_factory=list)
    body: list[Instruction] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)

    def access(self, access: Access) -> int:
        self.accesses.append(access)
        return len(self.accesses) - 1

    def compute(self, instruction: Instruction) -> int:
        self.body.append(instruction)
        return len(self.body) - 1

    def load(self, access: Access) -> int:
        assert access.span is not None
        return self.compute(Instruction("load", access.span.dtype, (), self.access(access)))

    def varies(self, axis: int) -> list[bool]:
        """Which of the body's values change along `axis`."""
        result: list[bool] = []
        for _, _, operands, access in self.body:
            moves = access >= 0 and self.accesses[access].strides[axis] != 0
            result.append(moves or any(result[operand] for operand in operands))
        return result
