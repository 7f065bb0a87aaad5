"""tf.keras.optimizers.legacy: the optimizers before Keras 2.11.

They keep their hyperparameters in variables and their state in named slots. Most update only the
rows that a sparse gradient has, and RMSprop and Adagrad add epsilon outside the root.
"""

from collections.abc import Sequence
from typing import Any

from numbatf.keras.optimizers import adams, base, classic


class Optimizer(base.Optimizer):
    """A subclass defines `_create_slots`, `_resource_apply_dense` and `_resource_apply_sparse`."""

    _is_legacy = True


class SGD(classic.SGD, Optimizer):
    """SGD, as it was before Keras 2.11."""


class RMSprop(classic.RMSprop, Optimizer):
    """RMSprop, as it was before Keras 2.11."""


class Adagrad(classic.Adagrad, Optimizer):
    """Adagrad, as it was before Keras 2.11."""


class Adadelta(classic.Adadelta, Optimizer):
    """Adadelta, as it was before Keras 2.11."""


class Ftrl(classic.Ftrl, Optimizer):
    """Ftrl, as it was before Keras 2.11."""

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        # Of these optimizers, only this one's saved weights go variable by variable.
        for var in var_list:
            super()._create_slots([var])


class Adam(adams.Adam, Optimizer):
    """Adam, as it was before Keras 2.11."""


class Adamax(adams.Adamax, Optimizer):
    """Adamax, as it was before Keras 2.11."""


class Nadam(adams.Nadam, Optimizer):
    """Nadam, as it was before Keras 2.11."""
