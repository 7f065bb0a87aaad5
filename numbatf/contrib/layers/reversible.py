"""Reversible residual blocks (Gomez, Ren, Urtasun and Grosse, 2017)."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.layers import Layer

__all__ = ["RevBlock", "rev_block"]


class RevBlock(Layer):
    """Layers of `y1 = x1 + f(x2)` and `y2 = x2 + g(y1)`, which `backward` undoes.

    `f` and `g` are functions, or lists with one for each layer. They also get their side inputs, if
    there are any. `use_efficient_backprop` is only a hint: gradients use the kept activations.
    """

    def __init__(
        self,
        f: Any,
        g: Any,
        num_layers: int = 1,
        f_side_input: Sequence[Any] | None = None,
        g_side_input: Sequence[Any] | None = None,
        use_efficient_backprop: bool = True,
        name: Any = "revblock",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.f, self.g = (fn if isinstance(fn, list) else [fn] * num_layers for fn in (f, g))
        if not len(self.f) == len(self.g) == num_layers:
            raise ValueError(f"A list of functions must have one for each of {num_layers} layers")
        self.num_layers = num_layers
        self.f_side_input, self.g_side_input = f_side_input or [], g_side_input or []

    def forward(self, x1: Any, x2: Any) -> tuple[Any, Any]:
        """The two outputs."""
        return self([x1, x2])

    def backward(self, y1: Any, y2: Any) -> tuple[Any, Any]:
        """The two inputs that give these outputs."""
        return self([y1, y2], forward=False)

    def call(self, inputs: Any, forward: bool = True) -> tuple[Any, Any]:
        first, second = inputs
        scope = ops.get_variable_scope()
        known = len(scope.global_variables())
        for at in range(self.num_layers)[:: 1 if forward else -1]:
            if forward:
                first = first + self._residual("f", at, second)
                second = second + self._residual("g", at, first)
            else:
                second = second - self._residual("g", at, first)
                first = first - self._residual("f", at, second)
        for made in scope.global_variables()[known:]:
            (self._trainable_weights if made.trainable else self._non_trainable_weights).append(
                made
            )
        return first, second

    def _residual(self, which: str, at: int, x: Any) -> Any:
        function, side = getattr(self, which)[at], getattr(self, f"{which}_side_input")
        with ops.variable_scope(f"revlayer_{at}/{which}", use_resource=True):
            return function(x, side) if side else function(x)


def rev_block(
    x1: Any,
    x2: Any,
    f: Any,
    g: Any,
    num_layers: int = 1,
    f_side_input: Sequence[Any] | None = None,
    g_side_input: Sequence[Any] | None = None,
    is_training: bool = True,
) -> tuple[Any, Any]:
    """The outputs of a new `RevBlock`."""
    reuse = ops.get_variable_scope().reuse
    return RevBlock(
        f, g, num_layers, f_side_input, g_side_input, is_training, _reuse=reuse
    ).forward(x1, x2)
