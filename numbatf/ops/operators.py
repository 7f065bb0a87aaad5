"""What Python's operators on tensors build."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import dtypes
from numbatf.graph.convert import dtype_within
from numbatf.graph.tensor import OPERATORS, Tensor
from numbatf.ops import arithmetic, exponentials, logic, products, slicing


def _binary(name: str, function: Callable[..., Tensor]) -> Callable[[Any, Any], Any]:
    def build(x: Any, y: Any) -> Any:
        if hasattr(y, "dense_shape") and not hasattr(y, "_as_tensor"):
            return NotImplemented  # a sparse tensor has its own way
        with ops.name_scope(name, values=[x, y]) as scope:
            dtype = dtype_within(x if ops.is_tensor(x) else y)
            x = x if ops.is_tensor(x) else ops.convert_to_tensor(x, dtype, "x")
            y = y if ops.is_tensor(y) else ops.convert_to_tensor(y, dtype, "y")
            return function(x, y, name=scope)

    return build


def _add(x: Any, y: Any, name: str) -> Tensor:
    is_text = x.dtype.base_dtype is dtypes.string
    return (arithmetic.ADD if is_text else arithmetic.ADD_V2)(x, y, name=name)


_BINARY: dict[str, Callable[..., Tensor]] = {
    "add": _add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "div": arithmetic.div,
    "truediv": arithmetic.truediv,
    "floordiv": arithmetic.floordiv,
    "mod": arithmetic.floormod,
    "pow": exponentials.pow,
    "matmul": products.matmul,
    "and": logic.logical_and,
    "or": logic.logical_or,
    "xor": logic.logical_xor,
}
OPERATORS.update({name: _binary(name, function) for name, function in _BINARY.items()})
OPERATORS.update(
    lt=logic.less,
    le=logic.less_equal,
    gt=logic.greater,
    ge=logic.greater_equal,
    neg=arithmetic.negative,
    abs=arithmetic.abs,
    invert=logic.logical_not,
    getitem=slicing.getitem,
)
