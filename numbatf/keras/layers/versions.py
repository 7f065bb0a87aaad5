"""The gated layers, whose defaults differ between TensorFlow 1 and 2."""

from collections.abc import Callable
from typing import Any

from numbatf import keras
from numbatf.graph import behaviour
from numbatf.keras.layers import cells, recurrent
from numbatf.layers.core import own_arguments
from numbatf.layers.geometry import with_defaults

_OLDER = {"recurrent_activation": "hard_sigmoid", "reset_after": False}


class GRUCell(cells.GRUCell):
    """TensorFlow 1's: its gates are hard sigmoids, and the reset comes before the product."""

    __init__ = with_defaults(cells.GRUCell.__init__, **_OLDER)


class GRU(recurrent.GRU):
    """TensorFlow 1's: its gates are hard sigmoids, and the reset comes before the product."""

    __init__ = with_defaults(recurrent.GRU.__init__, **_OLDER)


class LSTMCell(cells.LSTMCell):
    """TensorFlow 1's: its gates are hard sigmoids."""

    __init__ = with_defaults(cells.LSTMCell.__init__, **_OLDER)


class LSTM(recurrent.LSTM):
    """TensorFlow 1's: its gates are hard sigmoids."""

    _config_adds = ("time_major",)

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "hard_sigmoid",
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
        implementation: int = 1,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**own_arguments(locals()))


def versioned(
    get: Callable[[str], Any], names: Callable[[], list[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A namespace's `__getattr__` and `__dir__`, with these classes in the version in force."""
    older = {kind.__name__: kind for kind in (GRU, GRUCell, LSTM, LSTMCell)}

    def every_name() -> list[str]:
        return sorted([*names(), *older])

    def chosen(name: str) -> Any:
        if name == "__all__":
            public = [key for key in every_name() if not key.startswith("_")]
            return [key for key in public if key in older or callable(getattr(keras.layers, key))]
        if name not in older:
            return get(name)
        return older[name].__base__ if behaviour.int_dimensions else older[name]

    return chosen, every_name
