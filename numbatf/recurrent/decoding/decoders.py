"""Decoders, and the loop that runs one."""

import abc
import collections
import contextlib
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes, nest
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import Tensor
from numbatf.layers.component import Component
from numbatf.recurrent import batches
from numbatf.recurrent.base import check_cell
from numbatf.recurrent.decoding.helpers import Helper, of_rank

__all__ = ["BasicDecoder", "BasicDecoderOutput", "Decoder", "dynamic_decode"]


class Decoder(abc.ABC):
    """What `dynamic_decode` runs."""

    @property
    def batch_size(self) -> Any:
        """The number of rows."""
        raise NotImplementedError(f"{type(self).__name__} must define batch_size")

    @property
    def output_size(self) -> Any:
        """The sizes of one row's outputs at a step, as a nest."""
        raise NotImplementedError(f"{type(self).__name__} must define output_size")

    @property
    def output_dtype(self) -> Any:
        """The outputs' dtypes, as a nest."""
        raise NotImplementedError(f"{type(self).__name__} must define output_dtype")

    @property
    def tracks_own_finished(self) -> bool:
        """Whether a row that has finished can go on again, as when rows change places."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> tuple[Any, ...]:
        """(finished, the first inputs, the first state)."""

    @abc.abstractmethod
    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        """(outputs, the next state, the next inputs, finished)."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """What becomes of the time-major outputs and the last state."""
        return outputs, final_state


class CellDecoder(Decoder):
    """A decoder that runs a cell, and perhaps a layer on its outputs."""

    def __init__(self, cell: Any, output_layer: Any) -> None:
        check_cell(cell)
        if output_layer is not None and not isinstance(output_layer, Component):
            raise TypeError(f"output_layer must be a layer, such as Dense, not {output_layer!r}")
        self._cell, self._output_layer = cell, output_layer

    def _projected(self, outputs: Any) -> Any:
        return outputs if self._output_layer is None else self._output_layer(outputs)


class BasicDecoderOutput(collections.namedtuple("BasicDecoderOutput", "rnn_output sample_id")):
    """The outputs of the cell or of its layer, and the helper's samples."""


class BasicDecoder(CellDecoder):
    """Runs a cell on what a helper feeds it."""

    def __init__(
        self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None
    ) -> None:
        super().__init__(cell, output_layer)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, not {helper!r}")
        self._helper, self._initial_state = helper, initial_state

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        size = self._cell.output_size
        if self._output_layer is None:
            return size
        shapes = nest.map_structure(lambda item: batches.batch_shape(None, item), size)
        shapes = self._output_layer.compute_output_shape(shapes)
        return nest.map_structure(lambda shape: TensorShape(shape)[1:], shapes)

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_state)[0].dtype
        each = nest.map_structure(lambda _: dtype, self._rnn_output_size())
        return BasicDecoderOutput(each, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, ...]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        with ops.name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            seen = {"time": time, "outputs": self._projected(outputs), "state": state}
            samples = self._helper.sample(**seen)
            finished, inputs, state = self._helper.next_inputs(**seen, sample_ids=samples)
        return BasicDecoderOutput(seen["outputs"], samples), state, inputs, finished


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
    **kwargs: Any,
) -> tuple[Any, Any, Tensor]:
    """Steps until all rows have finished. It gives the outputs, the last state, and the lengths.

    With `impute_finished`, a finished row's outputs are zero and its state stays as it was.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be a Decoder, not {decoder!r}")
    if kwargs:
        raise TypeError(f"dynamic_decode got unknown arguments: {', '.join(kwargs)}")

    def body(
        time: Tensor, finished: Tensor, inputs: Any, state: Any, arrays: Any, lengths: Tensor
    ) -> tuple[Any, ...]:
        outputs, following, inputs, ended = decoder.step(time, inputs, state)
        if impute_finished:
            outputs = batches.blanked(finished, outputs)
            following = batches.held(finished, state, following)
        later = time + 1
        lengths = ops.where_v2(finished, lengths, later)
        finished = ended if decoder.tracks_own_finished else finished | ended
        return later, finished, inputs, following, batches.written(arrays, time, outputs), lengths

    with ops.variable_scope(scope, "decoder"):
        limit = maximum_iterations
        if limit is not None:
            limit = of_rank(limit, (0,), "maximum_iterations", dtypes.int32)
        finished, inputs, state = decoder.initialize()
        arrays = nest.map_structure(
            lambda dtype, size: batches.growing(
                dtype, batches.batch_shape(decoder.batch_size, size)
            ),
            decoder.output_dtype,
            decoder.output_size,
        )
        start = ops.constant(0), finished, inputs, state, arrays, ops.zeros_like(finished, "int32")
        *_, state, arrays, lengths = ops.while_loop(
            batches.unfinished, body, start, maximum_iterations=limit
        )
        outputs = batches.stacked(arrays)
        # A user's decoder may say in this way that it has nothing to add.
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        if not output_time_major:
            outputs = nest.map_structure(batches.transpose_batch_time, outputs)
    return outputs, state, lengths
