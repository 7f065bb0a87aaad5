"""Cells that add something around another cell."""

import hashlib
import math
from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import nest, placing
from numbatf.graph.tensor import Tensor
from numbatf.ops import neural
from numbatf.recurrent import batches, gates
from numbatf.recurrent.base import LSTMStateTuple, Step, Wrapper, linear


def _all_but_memory(part: Any) -> Any:
    if isinstance(part, LSTMStateTuple):
        return LSTMStateTuple(c=False, h=True)
    return not isinstance(part, ops.TensorArray)


def _chosen(visitor: Callable[[Any], Any], part: Any) -> list[bool]:
    """For each leaf, whether the visitor lets it through. It answers for a nest or its children."""
    answer = visitor(part)
    if not isinstance(answer, bool) and not (nest.is_nested(answer) and nest.is_nested(part)):
        raise TypeError(f"dropout_state_filter_visitor must give booleans, not {answer!r}")
    if not nest.is_nested(part):
        return [answer]
    children = [part[key] for key in sorted(part)] if isinstance(part, dict) else part
    answers = [answer] * len(children) if isinstance(answer, bool) else nest.flatten(answer)
    return [
        leaf
        for child, wanted in zip(children, answers, strict=True)
        for leaf in (_chosen(visitor, child) if wanted else [False] * len(nest.flatten(child)))
    ]


def _probability(value: Any, name: str) -> Any:
    """A float if it is known, or else a tensor."""
    tensor = ops.convert_to_tensor(value)
    known = ops.get_static_value(tensor)
    if known is not None and not 0 <= known <= 1:
        raise ValueError(f"{name} must be between 0 and 1, but is {known}")
    return tensor if known is None else float(known)


def drops(keep_prob: Any) -> bool:
    """Whether a probability, a number or a tensor, may be below one."""
    return not isinstance(keep_prob, int | float) or keep_prob < 1


class DropoutWrapper(Wrapper):
    """Drops parts of a cell's inputs, outputs and state, though by default no LSTM's memory.

    With `variational_recurrent`, one mask serves every step and example of a run.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: Any = None,
        dropout_state_filter_visitor: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        self._visitor, self._seed = dropout_state_filter_visitor or _all_but_memory, seed
        if not callable(self._visitor):
            raise TypeError(f"dropout_state_filter_visitor must be callable: {self._visitor!r}")
        with ops.name_scope("DropoutWrapperInit"):
            self._input_keep_prob = _probability(input_keep_prob, "input_keep_prob")
            self._state_keep_prob = _probability(state_keep_prob, "state_keep_prob")
            self._output_keep_prob = _probability(output_keep_prob, "output_keep_prob")
        self._noise: dict[str, list[Tensor]] = {}
        if not variational_recurrent:
            return
        if dtype is None:
            raise ValueError("variational_recurrent needs a dtype for its masks")
        wanted = {"state": cell.state_size, "output": cell.output_size}
        if drops(self._input_keep_prob):
            if input_size is None:
                raise ValueError("variational_recurrent needs input_size to drop inputs")
            wanted["input"] = input_size
        for kind, size in wanted.items():
            self._noise[kind] = [
                ops.random_uniform(
                    batches.batch_shape(1, item).as_list(), 0, 1, dtype, self._seed_for(kind, at)
                )
                for at, item in enumerate(nest.flatten(size))
            ]

    @property
    def wrapped_cell(self) -> Any:
        return self._cell

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        inputs = self._dropped("input", inputs, self._input_keep_prob)
        output, state = self._inner(inputs, state, scope)
        state = self._dropped("state", state, self._state_keep_prob)
        return self._dropped("output", output, self._output_keep_prob), state

    def _seed_for(self, kind: str, at: int) -> int | None:
        """Each mask has a seed of its own: the one that TensorFlow derives for it."""
        if self._seed is None:
            return None
        digest = hashlib.md5(f"{self._seed}{kind}_{at}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest[:4], "big") % 2**31

    def _dropped(self, kind: str, values: Any, keep_prob: Any) -> Any:
        if not drops(keep_prob):
            return values
        leaves = nest.flatten(values)
        chosen = _chosen(self._visitor, values) if kind == "state" else [True] * len(leaves)
        for at, x in enumerate(leaves):
            if chosen[at] and self._noise:
                leaves[at] = x / keep_prob * ops.floor(keep_prob + self._noise[kind][at])
                leaves[at].set_shape(x.shape)
            elif chosen[at]:
                leaves[at] = ops.dropout(x, rate=1 - keep_prob, seed=self._seed_for(kind, at))
        return nest.pack_sequence_as(values, leaves)


def _paired(join: Callable[[Tensor, Tensor], Tensor], inputs: Any, outputs: Any) -> Any:
    """Joins each input to the output in its place, which must have its shape."""

    def checked(x: Tensor, y: Tensor) -> Tensor:
        if not x.shape.is_compatible_with(y.shape):
            raise ValueError(
                f"A cell's input of shape {x.shape} cannot be added to its output of {y.shape}"
            )
        return join(x, y)

    return nest.map_structure(checked, inputs, outputs)


class ResidualWrapper(Wrapper):
    """Adds a cell's inputs to its outputs, or joins them by `residual_fn(inputs, outputs)`."""

    def __init__(self, cell: Any, residual_fn: Any = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        outputs, state = self._inner(inputs, state, scope)
        if self._residual_fn is not None:
            return self._residual_fn(inputs, outputs), state
        return _paired(ops.add, inputs, outputs), state


class HighwayWrapper(Wrapper):
    """Mixes a cell's inputs into its outputs, by gates that it learns."""

    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._coupled, self._carry_bias_init = couple_carry_transform_gates, carry_bias_init

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        outputs, state = self._inner(inputs, state, scope)
        return _paired(self._mixed, inputs, outputs), state

    def _mixed(self, x: Tensor, y: Tensor) -> Tensor:
        size = batches.width(x, "the input of HighwayWrapper")

        def gate(name: str, start: float) -> Tensor:
            kernel = ops.get_variable(f"{name}_w", [size, size], x.dtype)
            bias = ops.get_variable(f"{name}_b", [size], x.dtype, ops.constant_initializer(start))
            return ops.sigmoid(gates.affine([x], kernel, bias))

        carry = gate("carry", self._carry_bias_init)
        if self._coupled:
            return gates.blend(carry, x, y)
        return carry * x + gate("transform", -self._carry_bias_init) * y


class DeviceWrapper(Wrapper):
    """Asks for a cell's ops to be on one device."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def _make_zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with placing.device(self._device):
            return super()._make_zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        with placing.device(self._device):
            return self._inner(inputs, state, scope)


class CompiledWrapper(Wrapper):
    """Asks for a cell to be compiled, as every cell here is."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Step:
        return self._inner(inputs, state, scope)


class EmbeddingWrapper(Wrapper):
    """Feeds a cell the embeddings of the ids that it is given."""

    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._shape, self._initializer = [embedding_classes, embedding_size], initializer
        if min(self._shape) <= 0:
            raise ValueError(f"An embedding's classes and size must be positive: {self._shape}")

    def call(self, inputs: Any, state: Any) -> Step:
        unit_variance = ops.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or ops.get_variable_scope().initializer or unit_variance
        dtype = nest.flatten(state)[0].dtype
        embedding = ops.get_variable("embedding", self._shape, dtype, initializer)
        return self._cell(neural.embedding_lookup(embedding, ops.reshape(inputs, [-1])), state)


def _projected(x: Any, size: int, activation: Any) -> Tensor:
    result = linear(nest.flatten(x), size)
    return activation(result) if activation else result


class InputProjectionWrapper(Wrapper):
    """Puts a dense layer before a cell. The inputs' size is read from them."""

    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._num_proj, self._activation = num_proj, activation

    def call(self, inputs: Any, state: Any) -> Step:
        return self._cell(_projected(inputs, self._num_proj, self._activation), state)


class OutputProjectionWrapper(Wrapper):
    """Puts a dense layer after a cell."""

    def __init__(
        self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if output_size < 1:
            raise ValueError(f"output_size must be positive, but is {output_size}")
        self._output_size, self._activation = output_size, activation

    @property
    def output_size(self) -> Any:
        return self._output_size

    def call(self, inputs: Any, state: Any) -> Step:
        output, state = self._cell(inputs, state)
        return _projected(output, self._output_size, self._activation), state


def keys_for(values: Tensor, kernel: Any) -> Tensor:
    """Values [batch, time, depth] times a kernel that is stored as a 1x1 convolution's."""
    depth, size = kernel.shape.as_list()[2:]
    rows = ops.matmul(ops.reshape(values, [-1, depth]), ops.reshape(kernel, [depth, size]))
    return ops.reshape(rows, [batches.size_along(values, 0), batches.size_along(values, 1), size])


class AttentionCellWrapper(Wrapper):
    """Lets a cell attend to its own last `attn_length` outputs.

    The state is the cell's, the last context, and those outputs side by side.
    """

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if not state_is_tuple and nest.is_nested(cell.state_size):
            raise ValueError(f"A state of the size {cell.state_size} needs state_is_tuple=True")
        if attn_length <= 0:
            raise ValueError(f"attn_length must be positive, but is {attn_length}")
        self._length, self._size = attn_length, attn_size or cell.output_size
        self._key_size, self._input_size = attn_vec_size or self._size, input_size
        self._sizes = cell.state_size, self._size, self._size * attn_length
        self._state_is_tuple = state_is_tuple

    @property
    def state_size(self) -> Any:
        return self._sizes if self._state_is_tuple else sum(self._sizes)

    @property
    def output_size(self) -> Any:
        return self._size

    def _make_zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return batches.zeros(self.state_size, batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> Step:
        if not self._state_is_tuple:
            state = ops.split(state, list(self._sizes), 1)
        inner, context, window = state
        size = self._input_size or batches.width(inputs, "the input of AttentionCellWrapper")
        output, inner = self._cell(linear([inputs, context], size), inner)
        with ops.variable_scope("attention"):
            kernel = ops.get_variable("attn_w", [1, 1, self._size, self._key_size], output.dtype)
            weights = ops.get_variable("attn_v", [self._key_size], output.dtype)
            values = ops.reshape(window, [-1, self._length, self._size])
            query = linear(nest.flatten(inner), self._key_size)
            scores = gates.additive_scores(keys_for(values, kernel), query, weights)
            context = gates.attended(ops.softmax(scores), values)
        with ops.variable_scope("attn_output_projection"):
            output = linear([output, context], self._size)
        state = inner, context, gates.joined([window[:, self._size :], output])
        return output, state if self._state_is_tuple else gates.joined(state)
