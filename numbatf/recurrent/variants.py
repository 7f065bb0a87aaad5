"""Cells from tf.contrib.rnn with other gates, or with each unit fed only by its own past."""

from typing import Any

from numbatf import ops
from numbatf.graph.tensor import Tensor
from numbatf.recurrent import batches, gates
from numbatf.recurrent.base import OneState, Step, TwoStates, linear
from numbatf.recurrent.cells import MatrixCell


class NASCell(MatrixCell, TwoStates):
    """The cell that Zoph and Le's architecture search found."""

    def __init__(
        self,
        num_units: int,
        num_proj: int | None = None,
        use_bias: bool = False,
        reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, None, reuse, **kwargs)
        self._num_proj, self._use_bias = num_proj, use_bias

    def _add_weights(self, depth: int) -> None:
        size = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, size])
        self.kernel = self.add_weight("kernel", [depth, size])
        self.bias = self._add_bias("bias", size) if self._use_bias else None
        if self._num_proj:
            shape = [self._num_units, self._num_proj]
            self.projection_weights = self.add_weight("projection_weights", shape)

    def _advance(self, inputs: Tensor, state: Any) -> Step:
        memory, output = self._parted(state)
        sigmoid, tanh, relu = ops.sigmoid, ops.tanh, ops.relu
        seen = ops.split(ops.matmul(inputs, self.kernel), 8, 1)
        recalled = ops.split(gates.affine([output], self.recurrent_kernel, self.bias), 8, 1)
        # A binary tree over eight leaves, of which the fourth multiplies and the others add.
        squashes = sigmoid, relu, sigmoid, relu, tanh, sigmoid, tanh, sigmoid
        a, b, c, d, e, f, g, h = (
            squash(seen[at] * recalled[at] if at == 3 else seen[at] + recalled[at])
            for at, squash in enumerate(squashes)
        )
        memory = tanh(tanh(a * b) + memory) * tanh(c + d)
        output = tanh(memory * tanh(tanh(e * f) + sigmoid(g + h)))
        if self._num_proj:
            output = ops.matmul(output, self.projection_weights)
        return self._step(memory, output)


class UGRNNCell(OneState):
    """A plain cell with one gate, which says how much of the state to keep."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Any = ops.tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._initializer = num_units, initializer
        self._forget_bias, self._activation = forget_bias, activation

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        sums = linear([inputs, state], 2 * self._num_units, initializer=self._initializer)
        keep, candidate = ops.split(sums, 2, 1)
        share = ops.sigmoid(keep + self._forget_bias)
        state = gates.blend(share, state, self._activation(candidate))
        return state, state


class IntersectionRNNCell(OneState):
    """A cell with one gate from state to state, and another from input to output."""

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: float = 1.0,
        y_activation: Any = ops.relu,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._projects, self._initializer = num_units, num_in_proj, initializer
        self._forget_bias, self._y_activation = forget_bias, y_activation

    def call(self, inputs: Tensor, state: Tensor) -> Step:
        units = self._num_units
        if batches.width(inputs, "the input of IntersectionRNNCell") != units:
            if not self._projects:
                raise ValueError(f"Inputs of shape {inputs.shape} need num_in_proj={units}")
            with ops.variable_scope("in_projection"):
                inputs = linear([inputs], units, initializer=self._initializer)
        sums = linear([inputs, state], 4 * units, initializer=self._initializer)
        keep, candidate, carry, output = ops.split(sums, 4, 1)
        keep, carry = (ops.sigmoid(gate + self._forget_bias) for gate in (keep, carry))
        output = gates.blend(carry, inputs, self._y_activation(output))
        return output, gates.blend(keep, state, ops.tanh(candidate))


class SRUCell(MatrixCell, OneState):
    """A simple recurrent unit, whose gates see the input alone."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, **kwargs)

    def _add_weights(self, depth: int) -> None:
        self._kernel = self.add_weight("kernel", [depth, 4 * self._num_units])
        self._bias = self._add_bias("bias", 2 * self._num_units)

    def _advance(self, inputs: Tensor, state: Any) -> Step:
        candidate, keep, read, skip = ops.split(ops.matmul(inputs, self._kernel), 4, 1)
        keep_bias, read_bias = ops.split(self._bias, 2)
        state = gates.blend(ops.sigmoid(keep + keep_bias), state, candidate)
        return gates.blend(ops.sigmoid(read + read_bias), self._activation(state), skip), state


class _Independent(MatrixCell):
    """A cell whose recurrent weights are a row, so that each unit sees only its own state."""

    _kernel_initializer: Any = None
    _bias_initializer: Any = None

    def _add_sums(
        self, depth: int, count: int, prefix: str = "", kernel: str = "kernel_w", start: float = 0
    ) -> tuple[Any, Any, Any]:
        size, spread = count * self._num_units, ops.random_uniform_initializer(-1, 1)
        return (
            self.add_weight(prefix + kernel, [depth, size], initializer=self._kernel_initializer),
            self.add_weight(prefix + "kernel_u", [1, size], initializer=spread),
            self._add_bias(prefix + "bias", size, self._bias_initializer, start),
        )

    @staticmethod
    def _sums(inputs: Tensor, state: Tensor, weights: Any, count: int) -> list[Tensor]:
        kernel, row, bias = weights
        parts = ops.split(gates.affine([inputs], kernel, bias), count, 1)
        return [x + own * state for x, own in zip(parts, ops.split(row, count, 1), strict=True)]


class IndRNNCell(_Independent, OneState):
    """BasicRNNCell, with units that are independent over time."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)

    def _add_weights(self, depth: int) -> None:
        self._maps = self._add_sums(depth, 1)

    def _advance(self, inputs: Tensor, state: Any) -> Step:
        output = self._activation(*self._sums(inputs, state, self._maps, 1))
        return output, output


class IndyGRUCell(_Independent, OneState):
    """GRUCell, with units that are independent over time."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_weights(self, depth: int) -> None:
        self._gates = self._add_sums(depth, 2, "gates/", start=1)
        self._candidate = self._add_sums(depth, 1, "candidate/", "kernel")

    def _advance(self, inputs: Tensor, state: Any) -> Step:
        output = gates.gru(
            self._sums(inputs, state, self._gates, 2),
            lambda reset: self._sums(inputs, reset * state, self._candidate, 1)[0],
            state,
            self._activation,
        )
        return output, output


class IndyLSTMCell(_Independent, TwoStates):
    """BasicLSTMCell, with units that are independent over time."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)
        self._forget_bias = forget_bias
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_weights(self, depth: int) -> None:
        self._maps = self._add_sums(depth, 4)

    def _advance(self, inputs: Tensor, state: Any) -> Step:
        memory, output = self._parted(state)
        sums = self._sums(inputs, output, self._maps, 4)
        return self._step(*gates.lstm(sums, memory, self._forget_bias, self._activation))
