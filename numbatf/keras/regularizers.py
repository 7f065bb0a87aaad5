"""tf.keras.regularizers: penalties on weights or activities, which are added to the loss."""

import math
from typing import Any, Self

from numbatf import nn, ops
from numbatf.graph.tensor import Tensor
from numbatf.keras.serialization import Family


def _factor(value: Any, name: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return number


class Regularizer:
    """Called with a tensor, it gives a scalar penalty."""

    def __call__(self, x: Any) -> Any:
        return 0.0

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal regularizer."""
        raise NotImplementedError(f"To be saved, {type(self).__name__} must define get_config")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The regularizer that `get_config` described."""
        return cls(**config)


class L1L2(Regularizer):
    """l1 * sum(abs(x)) + l2 * sum(x ** 2)."""

    def __init__(self, l1: Any = 0.0, l2: Any = 0.0) -> None:
        self.l1 = _factor(0.0 if l1 is None else l1, "l1")
        self.l2 = _factor(0.0 if l2 is None else l2, "l2")

    def __call__(self, x: Any) -> Tensor:
        x = ops.convert_to_tensor(x)
        parts = (self.l1, ops.abs), (self.l2, ops.square)
        terms = [factor * ops.reduce_sum(size(x)) for factor, size in parts if factor]
        return sum(terms[1:], terms[0]) if terms else ops.zeros([], x.dtype)

    def get_config(self) -> dict[str, Any]:
        return {"l1": float(self.l1), "l2": float(self.l2)}


class L1(L1L2):
    """l1 * sum(abs(x)). `l` is the factor's older name."""

    def __init__(self, l1: Any = 0.01, *, l: Any = None) -> None:  # noqa: E741
        super().__init__(l1=next((x for x in (l, l1) if x is not None), 0.01))

    def get_config(self) -> dict[str, Any]:
        return {"l1": float(self.l1)}


class L2(L1L2):
    """l2 * sum(x ** 2). `l` is the factor's older name."""

    def __init__(self, l2: Any = 0.01, *, l: Any = None) -> None:  # noqa: E741
        super().__init__(l2=next((x for x in (l, l2) if x is not None), 0.01))

    def get_config(self) -> dict[str, Any]:
        return {"l2": float(self.l2)}


class OrthogonalRegularizer(Regularizer):
    """Penalizes the cosines between a matrix's "rows" or its "columns"."""

    def __init__(self, factor: float = 0.01, mode: str = "rows") -> None:
        if mode not in ("rows", "columns"):
            raise ValueError(f"mode must be 'rows' or 'columns', not {mode!r}")
        self.factor, self.mode = _factor(factor, "factor"), mode

    def __call__(self, x: Any) -> Tensor:
        x = ops.convert_to_tensor(x)
        if x.shape.rank != 2:
            raise ValueError(f"OrthogonalRegularizer needs a matrix, not the shape {x.shape}")
        rows = nn.l2_normalize(x if self.mode == "rows" else ops.transpose(x), 1)
        count = rows.shape.as_list()[0]
        cosines = ops.matmul(rows, rows, transpose_b=True) * (1 - ops.eye(count, dtype=x.dtype))
        return self.factor * ops.reduce_sum(ops.abs(cosines)) / (count * (count - 1.0))

    def get_config(self) -> dict[str, Any]:
        return {"factor": self.factor, "mode": self.mode}


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """Both penalties."""
    return L1L2(l1, l2)


l1, l2, orthogonal_regularizer = L1, L2, OrthogonalRegularizer

_family = Family("regularizer", "regularizers")
get, serialize, deserialize = _family.get, _family.serialize, _family.deserialize
