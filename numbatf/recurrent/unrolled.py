"""Nets that are unrolled in the graph: their inputs and outputs are lists, with a step an item."""

from collections.abc import Sequence
from typing import Any

from numbatf import ops
from numbatf.graph import nest, sizes
from numbatf.graph.tensor import Tensor
from numbatf.recurrent import batches
from numbatf.recurrent.base import check_cell, first_state


def _check_steps(inputs: Any) -> None:
    if not nest.is_nested(inputs):
        raise TypeError(
            f"inputs must be a list with one item for each step, not {inputs!r}. "
            "Use tf.unstack, or tf.nn.dynamic_rnn."
        )
    if not inputs:
        raise ValueError("inputs must not be empty")


def _batch_size(inputs: Sequence[Any]) -> Any:
    leaves, known = [ops.convert_to_tensor(x) for x in nest.flatten(inputs)], None
    for x in leaves:
        shape = sizes.with_rank_at_least(x.sizes, 1, "a step's input")
        if shape is None or None in shape[1:]:
            raise ValueError(f"All sizes of a step's input but the batch's must be known: {x}")
        known = sizes.merge_size(known, shape[0], "The steps' batch sizes")
    return batches.size_along(leaves[0], 0) if known is None else known


def lengths_tensor(sequence_length: Any) -> Tensor:
    """One int32 length for each sequence of a batch."""
    lengths = ops.cast(sequence_length, "int32")
    sizes.with_rank(lengths.sizes, 1, "sequence_length")
    return lengths


def _held(finished: Tensor, old: Any, new: Any) -> Any:
    """What has no rows stops once they have all finished, as it does when a loop ends."""

    def stopped(before: Any, after: Any) -> Any:
        if batches.has_rows(after):
            return after
        return ops.cond(ops.reduce_all(finished), lambda: before, lambda: after)

    return nest.map_structure(stopped, old, batches.held(finished, old, new))


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The cell's output for each step's input, and its last state.

    Past its length, a sequence's outputs are zero and its state stays as it was.
    """
    check_cell(cell)
    _check_steps(inputs)
    with ops.variable_scope(scope or "rnn") as own:
        state, outputs = first_state(cell, initial_state, _batch_size(inputs), dtype), []
        lengths = None if sequence_length is None else lengths_tensor(sequence_length)
        for time, x in enumerate(inputs):
            output, following = cell(x, state)
            own.reuse_variables()
            if lengths is not None:
                finished = lengths <= time
                output = batches.blanked(finished, output)
                following = _held(finished, state, following)
            outputs.append(output)
            state = following
    return outputs, state


def static_state_saving_rnn(
    cell: Any,
    inputs: Sequence[Any],
    state_saver: Any,
    state_name: Any,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """`static_rnn` from `state_saver.state(name)`, with a name for each part of the state.

    Running the last output or the state also runs `state_saver.save_state(name, part)`.
    """
    names, size = nest.flatten(state_name), cell.state_size
    if nest.is_nested(state_name) != nest.is_nested(size) or len(names) != len(nest.flatten(size)):
        raise ValueError(f"state_name, {state_name}, must name each part of the state, {size}")
    state = nest.pack_sequence_as(size, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, state, None, sequence_length, scope)
    saves = list(map(state_saver.save_state, names, nest.flatten(state)))
    with ops.control_dependencies(saves):
        outputs[-1], state = nest.map_structure(ops.identity, (outputs[-1], state))
    return outputs, state


def reverse_steps(steps: Sequence[Any], lengths: Any) -> list[Any]:
    """A list of steps, with each sequence reversed within its length."""
    if lengths is None:
        return list(reversed(steps))
    whole = nest.map_structure(lambda *parts: ops.stack(parts), *steps)
    leaves = map(ops.unstack, nest.flatten(batches.reverse_time(whole, lengths, 0)))
    return [nest.pack_sequence_as(whole, parts) for parts in zip(*leaves, strict=True)]


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """Each step's forward and backward outputs side by side, and the two last states."""
    check_cell(cell_fw, "cell_fw")
    check_cell(cell_bw, "cell_bw")
    _check_steps(inputs)
    lengths = sequence_length
    with ops.variable_scope(scope or "bidirectional_rnn"):
        with ops.variable_scope("fw") as own:
            forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, lengths, own)
        with ops.variable_scope("bw") as own:
            inputs = reverse_steps(inputs, lengths)
            backward, state_bw = static_rnn(cell_bw, inputs, initial_state_bw, dtype, lengths, own)
    backward = reverse_steps(backward, lengths)
    outputs = nest.map_structure(lambda *pair: ops.concat(pair, 1), forward, backward)
    return outputs, state_fw, state_bw
