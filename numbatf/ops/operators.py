"""What Python's operators on tensors build."""

from collections.abc import Callable
from typing import Any

from numbatf import ops
from numbatf.graph import behaviour, dtypes, literals, sizes
from numbatf.graph.concrete import EagerTensor
from numbatf.graph.convert import dtype_within
from numbatf.graph.shapes import TensorShape
from numbatf.graph.tensor import OPERATORS, Tensor
from numbatf.ops import arithmetic, exponentials, logic, products, slicing


def _binary(name: str, function: Callable[..., Tensor]) -> Callable[[Any, Any], Any]:
    def build(x: Any, y: Any) -> Any:
        if isinstance(x, EagerTensor):
            if type(y) is float or type(y) is int:
                y = EagerTensor(*literals.as_array(y, x.dtype))
            if isinstance(y, EagerTensor):
                return function(x, y, name=None)
        if hasattr(y, "with_values") and not hasattr(y, "_as_tensor"):
            return NotImplemented  # a sparse or ragged tensor has its own way
        with ops.name_scope(name, values=[x, y]) as scope:
            dtype = dtype_within(x if ops.is_tensor(x) else y)
            x = x if ops.is_tensor(x) else ops.convert_to_tensor(x, dtype, "x")
            y = y if ops.is_tensor(y) else ops.convert_to_tensor(y, dtype, "y")
            return function(x, y, name=scope)

    return build


def _comparing(function: Callable[..., Tensor], if_unlike: bool) -> Callable[[Any, Any], Any]:
    """What cannot be compared elementwise is unequal."""

    def compare(x: Any, y: Any) -> Any:
        x = ops.convert_to_tensor(x)
        try:
            y = y if ops.is_tensor(y) else ops.convert_to_tensor(y, dtype_hint=x.dtype)
            sizes.broadcast(x.sizes, TensorShape(y.shape).sizes)
        except (TypeError, ValueError):
            return ops.constant(if_unlike)
        return function(x, y)

    return compare


def _bitwise_or_logical(kind: str, logical: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(x: Any, *y: Any, name: str | None = None) -> Tensor:
        if not (behaviour.elementwise_equality and x.dtype.is_integer):
            return logical(x, *y, name=name)
        from numbatf.ops.maths import bits

        return getattr(bits, kind)(x, *y, name=name)

    return function


def _add(x: Any, y: Any, name: str | None) -> Tensor:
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
    "and": _bitwise_or_logical("bitwise_and", logic.logical_and),
    "or": _bitwise_or_logical("bitwise_or", logic.logical_or),
    "xor": _bitwise_or_logical("bitwise_xor", logic.logical_xor),
}
OPERATORS.update({name: _binary(name, function) for name, function in _BINARY.items()})
OPERATORS.update(
    lt=logic.less,
    le=logic.less_equal,
    gt=logic.greater,
    ge=logic.greater_equal,
    neg=arithmetic.negative,
    abs=arithmetic.abs,
    invert=_bitwise_or_logical("invert", logic.logical_not),
    eq=_comparing(logic.equal, False),
    ne=_comparing(logic.not_equal, True),
    getitem=slicing.getitem,
)
