"""The stacks by which a loop hands its values to the loop of its gradient.

Nothing is stored: a pop reads the history of what was pushed, which stays on the tape.
"""

from dataclasses import dataclass
from typing import Any

from numbatf import ops
from numbatf.formats.raising.arrays import is_flow
from numbatf.formats.raising.nodes import Node
from numbatf.formats.raising.translators import expect, translates
from numbatf.formats.raising.values import mapped, recall
from numbatf.graph.graph import get_default_graph
from numbatf.graph.tensor import Tensor


@dataclass(eq=False)
class Stack:
    pushed: Any = ...

    def push(self, value: Any) -> None:
        if self.pushed is not ...:
            raise ValueError("numbatf reads only the stacks of gradients, which have one push each")
        self.pushed = value

    def pop(self) -> Any:
        if self.pushed is ... or not get_default_graph().building_function:
            raise ValueError("numbatf reads only the stacks that go from a loop to its gradient's")
        return ops.constant(0.0) if is_flow(self.pushed) else mapped(self.pushed, recall)


@translates("StackV2", "Stack")
def _(node: Node, *most: Tensor) -> Stack:
    return Stack()


@translates("StackPushV2", "StackPush")
def _(node: Node, stack: Any, value: Any) -> Any:
    expect(stack, Stack, "a stack").push(value)
    return value


@translates("StackPopV2", "StackPop")
def _(node: Node, stack: Any) -> Any:
    return expect(stack, Stack, "a stack").pop()
