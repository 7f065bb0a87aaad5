"""CuDNNLSTM and CuDNNGRU: the usual gated cells, over weights that are laid out for cuDNN."""

from typing import Any

from numbatf import ops
from numbatf.keras.layers.cells import Function, Gated, GRUCell, LSTMCell
from numbatf.keras.layers.recurrent import Celled

__all__ = ["CuDNNGRU", "CuDNNLSTM"]


class _Cell(Gated):
    def _product(self, kernel: Any, masks: Any, is_recurrent: bool = True) -> Function:
        """cuDNN reads the elements of each gate's [depth, units] block as [units, depth]."""
        depth = kernel.shape.as_list()[0]
        blocks = ops.transpose(ops.reshape(kernel, [depth, self._gates, self.units]), [1, 0, 2])
        usual = ops.transpose(ops.reshape(blocks, [-1, depth]))
        return super()._product(usual, masks, is_recurrent)


class _GRUCell(_Cell, GRUCell):
    def _build_bias(self, width: int) -> Any:
        return self._weight("bias", [2 * width])

    def _input_bias(self, bias: Any) -> Any:
        return bias[: 3 * self.units]

    def _recurrent_bias(self, bias: Any) -> Any:
        return bias[3 * self.units :]


class _LSTMCell(_Cell, LSTMCell):
    def _build_bias(self, width: int) -> Any:
        return super()._build_bias(2 * width)

    def _input_bias(self, bias: Any) -> Any:
        return bias[: 4 * self.units] + bias[4 * self.units :]


class _CuDNN(Celled):
    """A layer whose cell has no name or place of its own in files."""

    _config_adds = ("time_major",)
    _names_cell = False

    def _build_cell(self, shape: Any) -> None:
        super()._build_cell(shape)
        for name in ("kernel", "recurrent_kernel", "bias"):
            setattr(self, name, getattr(self.cell, name))

    def _trackable_children(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        children = super()._trackable_children(*args, **kwargs)
        return {name: child for name, child in children.items() if name != "cell"}


class CuDNNGRU(_CuDNN):
    """A GRU with cuDNN's activations and layout of weights. It runs on any device."""

    def __init__(
        self,
        units: int,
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
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(_GRUCell, "cell", locals())


class CuDNNLSTM(_CuDNN):
    """An LSTM with cuDNN's activations and layout of weights. It runs on any device."""

    def __init__(
        self,
        units: int,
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
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(_LSTMCell, "cell", locals())
