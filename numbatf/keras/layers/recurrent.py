"""The recurrent layers that make their own cell, and take its arguments."""

from typing import Any, ClassVar

from numbatf.keras import activations
from numbatf.keras.engine.layer import keras_arguments
from numbatf.keras.layers.cells import GRUCell, LSTMCell, SimpleRNNCell
from numbatf.keras.layers.rnn import RNN

__all__ = ["SimpleRNN"]

_FLAGS = ("return_sequences", "return_state", "go_backwards", "stateful", "unroll", "time_major")


class Celled(RNN):
    """A layer that shows its cell's settings as its own."""

    _rank = 3
    _config_adds: ClassVar[tuple[str, ...]] = ("time_major", "implementation")

    def __init__(self, kind: Any, name: str, scope: dict[str, Any], **more: Any) -> None:
        """Takes the cell's class and name, and the `locals()` of a subclass's constructor."""
        given = keras_arguments(scope)
        given.pop("use_cudnn", None)  # a hint
        keys = {*scope, "implementation", "seed", "enable_caching_device"} & set(given)
        own = {key: given.pop(key) for key in keys - {*_FLAGS, "activity_regularizer"}}
        shared = {key: given[key] for key in given.keys() & {"dtype", "trainable"}}
        super().__init__(kind(**own, **shared, **more, name=name), **given)
        vars(self)["_cell_settings"] = {*own, "implementation"}

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_cell_settings", ()):
            return getattr(self.cell, name)
        return object.__getattribute__(self, name)

    def _mask_sample(self, sequences: Any) -> Any:
        """Where TensorFlow could use cuDNN, it draws the inputs' dropout anew for each step."""
        cell = self.cell
        usual = isinstance(self, GRU | LSTM) and cell.use_bias and not cell.recurrent_dropout
        usual = usual and getattr(cell, "reset_after", True) and not self.unroll
        wanted = activations.tanh, activations.sigmoid
        if usual and (cell.activation, cell.recurrent_activation) == wanted:
            return sequences
        return super()._mask_sample(sequences)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        return cls(**config)


class SimpleRNN(Celled):
    """A fully connected recurrent layer."""

    _config_adds = ("time_major",)

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(SimpleRNNCell, "simple_rnn_cell", locals())


class GRU(Celled):
    """A layer of gated recurrent units."""

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        time_major: bool = False,
        reset_after: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(GRUCell, "gru_cell", locals())


class LSTM(Celled):
    """A layer of long short-term memory. Its states are the output and the memory."""

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        implementation: int = 2,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        time_major: bool = False,
        unroll: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(LSTMCell, "lstm_cell", locals())
