"""Stacks of bidirectional layers, where each layer sees both directions of the one below."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.recurrent.looped import bidirectional_dynamic_rnn
from numbatf.recurrent.unrolled import static_bidirectional_rnn

Stacked = tuple[Any, tuple[Any, ...], tuple[Any, ...]]


def _stack(layer: Callable[..., Any], inputs: Any, scope: Any, **lists: Any) -> Stacked:
    """Calls `layer(inputs, its scope, its two cells, its two first states)` for each layer."""
    cells = lists["cells_fw"]
    for name, items in lists.items():
        if items is None and name.startswith("initial"):
            lists[name] = [None] * len(cells)
        elif not isinstance(items, list) or not items or len(items) != len(cells):
            raise ValueError(f"{name} must be a list with an item for each layer, not {items!r}")
    states = []
    with ops.variable_scope(scope or "stack_bidirectional_rnn"):
        for at, items in enumerate(zip(*lists.values(), strict=True)):
            with ops.variable_scope(f"cell_{at}") as own:
                inputs, *pair = layer(inputs, own, items[:2], items[2:])
            states.append(pair)
    forward, backward = zip(*states, strict=True)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: list[Any],
    cells_bw: list[Any],
    inputs: Any,
    initial_states_fw: list[Any] | None = None,
    initial_states_bw: list[Any] | None = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Stacked:
    """The top layer's list of outputs, and the layers' last forward and backward states."""

    def layer(x: Any, own: Any, cells: tuple[Any, Any], states: tuple[Any, Any]) -> Any:
        return static_bidirectional_rnn(*cells, x, *states, dtype, sequence_length, own)

    starts = {"initial_states_fw": initial_states_fw, "initial_states_bw": initial_states_bw}
    return _stack(layer, inputs, scope, cells_fw=cells_fw, cells_bw=cells_bw, **starts)


def stack_bidirectional_dynamic_rnn(
    cells_fw: list[Any],
    cells_bw: list[Any],
    inputs: Any,
    initial_states_fw: list[Any] | None = None,
    initial_states_bw: list[Any] | None = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> Stacked:
    """The top layer's outputs side by side, and the layers' last forward and backward states."""

    def layer(x: Any, own: Any, cells: tuple[Any, Any], states: tuple[Any, Any]) -> Any:
        outputs, last = bidirectional_dynamic_rnn(
            *cells, x, sequence_length, *states, dtype, time_major=time_major
        )
        return ops.concat(outputs, 2), *last

    starts = {"initial_states_fw": initial_states_fw, "initial_states_bw": initial_states_bw}
    return _stack(layer, inputs, scope, cells_fw=cells_fw, cells_bw=cells_bw, **starts)
