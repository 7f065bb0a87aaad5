"""LSTMs for spectra, which within each step also run along windows of the frequencies."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.recurrent import batches, gates
from numbatf.recurrent.base import OneState, RNNCell, Step, sharded_kernel, zero_variable


def _windows(x: Tensor, start: int, end: int, size: int, skip: int) -> list[Tensor]:
    return [x[:, at : at + size] for at in range(start, end - size + 1, skip)]


def _blank(x: Tensor, units: int) -> Tensor:
    return batches.zeros(units, batches.size_along(x, 0), x.dtype)


class TimeFreqLSTMCell(OneState):
    """One LSTM for all the windows, each of which also sees the output of the window before.

    The state holds a memory and an output for each window, while `state_size` counts one window.
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: int = 1,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._initializer, self._shards = initializer, num_unit_shards
        self._forget_bias, self._size, self._skip = forget_bias, feature_size, frequency_skip

    @property
    def state_size(self) -> Any:
        return 2 * self._num_units

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        units, dtype, initializer = self._num_units, inputs.dtype, self._initializer
        shape = [self._size + 2 * units, 4 * units]
        kernel = sharded_kernel("W", shape, dtype, self._shards, initializer)
        bias, peepholes = zero_variable("B", 4 * units, dtype), []
        if self._use_peepholes:
            found = {k: ops.get_variable(f"W_{k}_diag", [units], dtype, initializer) for k in "FIO"}
            peepholes = [found[gate] for gate in "IFO"]
        windows = _windows(inputs, 0, batches.width(inputs, "a spectrum"), self._size, self._skip)
        below, states = _blank(inputs, units), []
        for at, window in enumerate(windows):
            memory, output = ops.split(state[:, 2 * at * units : 2 * (at + 1) * units], 2, 1)
            memory, below = gates.lstm(
                ops.split(gates.affine([window, output, below], kernel, bias), 4, 1),
                memory,
                self._forget_bias,
                peepholes=peepholes,
                settle=lambda x: gates.clipped(x, self._cell_clip),
            )
            states += [memory, below]
        return gates.joined(states[1::2]), gates.joined(states)


class GridLSTMCell(RNNCell):
    """Two LSTMs at each window, one along time and one along frequency, that see each other.

    The index lists cut the spectrum into blocks, each with weights of its own.
    `num_frequency_blocks` has the number of windows in each.
    """

    _DIRECTIONS: Sequence[str] = ("",)
    _STATE_NAME = "GridLSTMStateTuple"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        if num_frequency_blocks is None:
            raise ValueError("A grid LSTM needs num_frequency_blocks")
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._initializer, self._shards = initializer, num_unit_shards
        self._forget_bias, self._size, self._skip = forget_bias, feature_size, frequency_skip
        self._shared, self._coupled = share_time_frequency_weights, couple_input_forget_gates
        self._counts = [int(count) for count in num_frequency_blocks]
        self._starts, self._ends = start_freqindex_list, end_freqindex_list
        self._fields = [
            f"{direction}state_f{window:02}_b{block:02}_{part}"
            for direction in self._DIRECTIONS
            for block, count in enumerate(self._counts)
            for window in range(count)
            for part in "cm"
        ]
        kind = collections.namedtuple(self._STATE_NAME, self._fields)  # type: ignore[misc]
        self.state_tuple_type: Any = kind if state_is_tuple else None

    @property
    def state_size(self) -> Any:
        kind = self.state_tuple_type
        return kind(*[self._num_units] * len(self._fields)) if kind else self.output_size

    @property
    def output_size(self) -> Any:
        return self._num_units * len(self._fields)

    def call(self, inputs: Tensor, state: Any) -> Step:
        kind = self.state_tuple_type
        past = iter(state if kind else ops.split(state, len(self._fields), 1))
        steps = self._sweeps(inputs, past)
        outputs, states = ([x for step in steps for x in step[at]] for at in (0, 1))
        return gates.joined(outputs), kind(*states) if kind else gates.joined(states)

    def _sweeps(self, inputs: Tensor, past: Iterator[Tensor]) -> list[Step]:
        return self._sweep(self._blocks(inputs), past)

    def _blocks(self, x: Tensor) -> list[list[Tensor]]:
        depth = batches.width(x, "a spectrum")
        ranges = zip(self._starts, self._ends, strict=True) if self._starts else [(0, depth)]
        blocks = [_windows(x, start, end, self._size, self._skip) for start, end in ranges]
        counts = [len(block) for block in blocks]
        if counts != self._counts:
            raise ValueError(f"num_frequency_blocks is {self._counts}, but the input has {counts}")
        return blocks

    def _sweep(self, blocks: list[list[Tensor]], past: Iterator[Tensor]) -> list[Step]:
        """For each window, its two outputs and the two parts of its state along time."""
        steps = []
        for block, windows in enumerate(blocks):
            weights = self._weights_of(block, windows[0].dtype)
            memory = output = _blank(windows[0], self._num_units)
            for window in windows:
                memories, parts = (memory, next(past)), [window, next(past), output]
                (memory, output), timed = self._node(parts, memories, weights)
                steps.append(((timed[1], output), timed))
        return steps

    def _weights_of(self, block: int, dtype: Any) -> list[tuple[Any, Any, dict[str, Any]]]:
        """A kernel, a bias and peepholes for frequency, and for time unless it shares them."""
        units, axes = self._num_units, ["freq"] if self._shared else ["freq", "time"]
        shape = [self._size + 2 * units, (3 if self._coupled else 4) * units]
        maps = [
            (
                sharded_kernel(
                    f"W_{axis[0]}_{block}", shape, dtype, self._shards, self._initializer
                ),
                zero_variable(f"B_{axis[0]}_{block}", shape[1], dtype),
            )
            for axis in axes
        ]
        peeking = "" if not self._use_peepholes else "IO" if self._coupled else "FIO"

        def pair(gate: str, axis: str) -> list[Any]:
            names = (f"W_{gate}_diag_{axis}{source}_{block}" for source in "ft")
            return [ops.get_variable(name, [units], dtype, self._initializer) for name in names]

        return [
            (*own, {gate: pair(gate, axis) for gate in peeking})
            for own, axis in zip(maps, axes, strict=True)
        ]

    def _node(
        self, parts: list[Tensor], memories: Sequence[Tensor], weights: list[Any]
    ) -> list[tuple[Tensor, Tensor]]:
        """The next memory and output along frequency, and along time."""

        def peeked(total: Tensor, pair: Any, seen: Sequence[Tensor]) -> Tensor:
            return total if pair is None else total + pair[0] * seen[0] + pair[1] * seen[1]

        following, reads = [], []
        both = weights[0], weights[-1]
        for memory, (kernel, bias, peepholes) in zip(memories, both, strict=True):
            sums = ops.split(gates.affine(parts, kernel, bias), 3 if self._coupled else 4, 1)
            write = peeked(sums[0], peepholes.get("I"), memories)
            if self._coupled:
                keep = -write
            else:
                keep = peeked(sums[2] + self._forget_bias, peepholes.get("F"), memories)
            fresh = gates.lstm_memory(write, ops.tanh(sums[1]), keep, memory)
            following.append(gates.clipped(fresh, self._cell_clip))
            reads.append((sums[-1], peepholes.get("O")))
        return [
            (memory, gates.lstm_output(peeked(*read, following), memory))
            for memory, read in zip(following, reads, strict=True)
        ]


class BidirectionalGridLSTMCell(GridLSTMCell):
    """A grid LSTM that runs both up and down the frequencies, the latter on shifted windows."""

    _DIRECTIONS = "fwd_", "bwd_"
    _STATE_NAME = "BidirectionalGridLSTMStateTuple"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = None,
        num_frequency_blocks: Any = None,
        start_freqindex_list: Any = None,
        end_freqindex_list: Any = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: Any = None,
    ) -> None:
        super().__init__(
            num_units,
            use_peepholes,
            share_time_frequency_weights,
            cell_clip,
            initializer,
            num_unit_shards,
            forget_bias,
            feature_size,
            frequency_skip,
            num_frequency_blocks,
            start_freqindex_list,
            end_freqindex_list,
            couple_input_forget_gates,
            reuse=reuse,
        )
        self._offset = int(backward_slice_offset)

    def _sweeps(self, inputs: Tensor, past: Iterator[Tensor]) -> list[Step]:
        before, after = max(-self._offset, 0), max(self._offset, 0)
        padded = ops.pad(inputs, [[0, 0], [before, after]])
        shifted = padded[:, after : after + batches.width(inputs, "a spectrum")]
        with ops.variable_scope("fwd"):
            steps = self._sweep(self._blocks(inputs), past)
        with ops.variable_scope("bwd"):
            return steps + self._sweep([block[::-1] for block in self._blocks(shifted)], past)
