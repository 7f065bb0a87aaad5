"""Encoders and decoders that are unrolled in the graph. Sequences are lists, with a step an item.

A `loop_function(previous output, step number)` gives a step's input in place of the list's. With
`feed_previous`, that is the embedding of the likeliest symbol, scored by `output_projection`
(a kernel and a bias) if there is one. Each function returns the outputs and the last state.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, nest, sizes
from numbatf.graph.tensor import Tensor
from numbatf.ops import neural
from numbatf.recurrent import batches, gates
from numbatf.recurrent.base import Step, check_cell, linear, unbuilt_copy
from numbatf.recurrent.unrolled import static_rnn
from numbatf.recurrent.wrappers import EmbeddingWrapper, OutputProjectionWrapper, keys_for

__all__ = [
    "attention_decoder",
    "basic_rnn_seq2seq",
    "embedding_attention_decoder",
    "embedding_attention_seq2seq",
    "embedding_rnn_decoder",
    "embedding_rnn_seq2seq",
    "embedding_tied_rnn_seq2seq",
    "one2many_rnn_seq2seq",
    "rnn_decoder",
    "tied_rnn_seq2seq",
]

Decoded = tuple[list[Any], Any]


def _unroll(step: Callable[[Any, Any], Step], inputs: Iterable[Any], state: Any, loop: Any) -> Any:
    outputs: list[Any] = []
    for time, x in enumerate(inputs):
        if outputs and loop is not None:
            with ops.variable_scope("loop_function", reuse=True):
                x = loop(outputs[-1], time)
        output, state = step(x, state)
        ops.get_variable_scope().reuse_variables()
        outputs.append(output)
    return outputs, state


def _embedding(symbols: int, size: int, projection: Any) -> Any:
    """The scope's table of embeddings, for symbols that the projection must also score."""
    if projection is not None:
        kernel, bias = map(ops.convert_to_tensor, projection)
        sizes.merge(kernel.sizes, (None, symbols), "output_projection's kernel, and the symbols,")
        sizes.merge(bias.sizes, (symbols,), "output_projection's bias, and the symbols,")
    return ops.get_variable("embedding", [symbols, size])


def _embedded(table: Any, steps: Iterable[Any]) -> list[Tensor]:
    return [neural.embedding_lookup(table, ids) for ids in steps]


def _feedback(table: Any, projection: Any, feed_previous: bool, learns: bool) -> Any:
    """The loop function that `feed_previous` asks for, or None."""

    def likeliest(output: Tensor, time: int) -> Tensor:
        scores = output if projection is None else gates.affine([output], *projection)
        rows = neural.embedding_lookup(table, ops.argmax(scores, 1))
        return rows if learns else ops.stop_gradient(rows)

    return likeliest if feed_previous else None


def _either(feed_previous: Any, decode: Callable[[bool, bool], Decoded]) -> Decoded:
    """Calls `decode(feed_previous, whether what is fed back trains the embedding)`.

    If the choice is a tensor, both decoders are built, on the same variables.
    """
    if isinstance(feed_previous, bool):
        return decode(feed_previous, True)

    def branch(choice: bool) -> Decoded:
        with ops.variable_scope(ops.get_variable_scope(), reuse=not choice):
            return decode(choice, False)

    return ops.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)


def _scoring(cell: Any, projection: Any, symbols: int) -> Any:
    """A cell whose outputs score the symbols, unless the caller will project them."""
    return OutputProjectionWrapper(cell, symbols) if projection is None else cell


@contextmanager
def _encoding(
    scope: Any, dtype: Any, cell: Any, inputs: Sequence[Any], symbols: int, size: int
) -> Iterator[Decoded]:
    """Opens a model's scope, and encodes the symbols in it."""
    with ops.variable_scope(scope, dtype=dtype) as own:
        yield static_rnn(EmbeddingWrapper(cell, symbols, size), inputs, dtype=own.dtype)


def rnn_decoder(
    decoder_inputs: Iterable[Any],
    initial_state: Any,
    cell: Any,
    loop_function: Any = None,
    scope: Any = None,
) -> Decoded:
    """Runs a cell from a given state."""
    with ops.variable_scope(scope or "rnn_decoder"):
        return _unroll(cell, decoder_inputs, initial_state, loop_function)


def basic_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """Encodes with a copy of the cell, and decodes from the state that it ends in."""
    with ops.variable_scope(scope or "basic_rnn_seq2seq"):
        state = static_rnn(unbuilt_copy(cell), encoder_inputs, dtype=dtype)[1]
        return rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    loop_function: Any = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """Encodes and decodes with the same weights."""
    scope = scope or "tied_rnn_seq2seq"
    with ops.variable_scope("combined_tied_rnn_seq2seq") as both:
        state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)[1]
        both.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def embedding_rnn_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """`rnn_decoder` on symbols."""
    with ops.variable_scope(scope or "embedding_rnn_decoder"):
        table = _embedding(num_symbols, embedding_size, output_projection)
        loop = _feedback(table, output_projection, feed_previous, update_embedding_for_previous)
        return rnn_decoder(_embedded(table, decoder_inputs), initial_state, cell, loop)


def embedding_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """`basic_rnn_seq2seq` on symbols, with an embedding for each side."""
    encoder = unbuilt_copy(cell), encoder_inputs, num_encoder_symbols, embedding_size
    with _encoding(scope or "embedding_rnn_seq2seq", dtype, *encoder) as (_, state):
        cell = _scoring(cell, output_projection, num_decoder_symbols)
        symbols = num_decoder_symbols, embedding_size, output_projection
        return _either(
            feed_previous,
            lambda *feeding: embedding_rnn_decoder(decoder_inputs, state, cell, *symbols, *feeding),
        )


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """`tied_rnn_seq2seq` on symbols, with one embedding. The decoder may score only the first."""
    with ops.variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as own:
        table = _embedding(num_symbols, embedding_size, output_projection)
        inputs = _embedded(table, encoder_inputs), _embedded(table, decoder_inputs)
        cell = _scoring(cell, output_projection, num_decoder_symbols or num_symbols)

        def decode(feeds: bool, learns: bool) -> Decoded:
            loop = _feedback(table, output_projection, feeds, learns)
            return tied_rnn_seq2seq(*inputs, cell, loop, own.dtype)

        return _either(feed_previous, decode)


def attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Tensor,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """Runs a cell whose state looks up `attention_states` [batch, time, depth] at each step.

    What each head finds joins that step's output and the next one's input. The first step gets
    zeros, or with `initial_state_attention` what the initial state finds.
    """
    if not decoder_inputs:
        raise ValueError("attention_decoder needs at least one input")
    if num_heads < 1:
        raise ValueError(f"num_heads must be at least 1, but is {num_heads}")
    values = ops.convert_to_tensor(attention_states)
    depth = sizes.with_rank(values.sizes, 3, "attention_states")[2]
    if depth is None:
        raise ValueError(f"The last size of attention_states must be known: {values}")

    def look_up(state: Any) -> list[Tensor]:
        found, parts = [], [gates.joined(nest.flatten(state))]
        for at, (keys, weights) in enumerate(heads):
            with ops.variable_scope(f"Attention_{at}"):
                scores = gates.additive_scores(keys, linear(parts, depth), weights)
                found.append(gates.attended(ops.softmax(scores), values))
        return found

    def step(x: Tensor, both: tuple[Any, list[Tensor]]) -> Step:
        state, contexts = both
        size = batches.width(x, "a decoder's input")
        output, state = cell(linear([ops.cast(x, own.dtype), *contexts], size), state)
        with ops.variable_scope(own, reuse=initial_state_attention, auxiliary_name_scope=False):
            contexts = look_up(state)
        with ops.variable_scope("AttnOutputProjection"):
            output = linear([output, *contexts], output_size or cell.output_size)
        return output, (state, contexts)

    with ops.variable_scope(scope or "attention_decoder", dtype=dtype) as own:
        heads = [
            (
                keys_for(values, ops.get_variable(f"AttnW_{at}", [1, 1, depth, depth])),
                ops.get_variable(f"AttnV_{at}", [depth]),
            )
            for at in range(num_heads)
        ]
        if initial_state_attention:
            first = look_up(initial_state)
        else:
            batch_size = batches.size_along(decoder_inputs[0], 0)
            first = batches.zeros([depth] * num_heads, batch_size, own.dtype)
        outputs, (last, _) = _unroll(step, decoder_inputs, (initial_state, first), loop_function)
        return outputs, last


def embedding_attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Tensor,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`attention_decoder` on symbols."""
    with ops.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        table = _embedding(num_symbols, embedding_size, output_projection)
        return attention_decoder(
            _embedded(table, decoder_inputs),
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            _feedback(table, output_projection, feed_previous, update_embedding_for_previous),
            initial_state_attention=initial_state_attention,
        )


def embedding_attention_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_seq2seq`, with a decoder that attends to the encoder's outputs."""
    encoder = unbuilt_copy(cell), encoder_inputs, num_encoder_symbols, embedding_size
    with _encoding(scope or "embedding_attention_seq2seq", dtype, *encoder) as (outputs, state):
        memory, cell = ops.stack(outputs, 1), _scoring(cell, output_projection, num_decoder_symbols)

        def decode(feeds: bool, learns: bool) -> Decoded:
            return embedding_attention_decoder(
                decoder_inputs,
                state,
                memory,
                cell,
                num_decoder_symbols,
                embedding_size,
                num_heads,
                output_projection=output_projection,
                feed_previous=feeds,
                update_embedding_for_previous=learns,
                initial_state_attention=initial_state_attention,
            )

        return _either(feed_previous, decode)


def one2many_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs_dict: Mapping[Any, Sequence[Any]],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """One encoder for several decoders. It gives their outputs and their states, by name."""
    check_cell(enc_cell, "enc_cell")
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("dec_cells_dict and decoder_inputs_dict must have the same keys")

    def decode(name: Any, state: Any) -> Decoded:
        inputs, symbols = decoder_inputs_dict[name], num_decoder_symbols_dict[name]
        arguments = OutputProjectionWrapper(dec_cells_dict[name], symbols), symbols, embedding_size
        with ops.variable_scope(f"one2many_decoder_{name}"):
            return _either(
                feed_previous,
                lambda feeds, _: embedding_rnn_decoder(inputs, state, *arguments, None, feeds),
            )

    encoder = enc_cell, encoder_inputs, num_encoder_symbols, embedding_size
    outputs, states = {}, {}
    with _encoding(scope or "one2many_rnn_seq2seq", dtype, *encoder) as (_, state):
        for name in decoder_inputs_dict:
            outputs[name], states[name] = decode(name, state)
    return outputs, states
