"""Changes of dtype."""

from typing import Any

from numbatf import ir, ops
from numbatf.graph import dtypes, errors
from numbatf.graph.context import Context
from numbatf.graph.dtypes import COMPLEX, INEXACT, DType
from numbatf.graph.record import Op
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir import complex_math
from numbatf.ops.common import same_shape, unary

__all__ = ["cast", "conj", "to_bfloat16", "to_double", "to_float", "to_int32", "to_int64"]

CAST = Op("Cast", "x: SrcT -> DstT", attrs={"DstT": ..., "Truncate": False}, moves=True)
CAST.shape(same_shape)


@CAST.lowering
def _(x: ir.Value, *, DstT: DType, context: Context) -> ir.Value:
    if x.dtype != DstT.storage and (x.dtype.hasobject or DstT.storage.hasobject):
        message = f"Cast {context.op.inputs[0].dtype.name} to {DstT.name} is not supported"
        raise context.error(message, errors.UnimplementedError)
    return ir.cast(x, DstT.storage)


@CAST.gradient
def _(op: Operation, dy: Tensor) -> Tensor | None:
    source = op.inputs[0].dtype.base_dtype
    return cast(dy, source) if source in INEXACT and dy.dtype in INEXACT else None


def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats truncate towards zero, and integers wrap."""
    wanted = dtypes.as_dtype(dtype).base_dtype
    if ops.is_tensor(x) and x.dtype is wanted:
        return x
    with ops.name_scope(name, "Cast", [x]) as scope:
        if hasattr(x, "with_values"):
            return x.with_values(cast(x.values, wanted, scope))
        x = ops.convert_to_tensor(x, name="x")
        return x if x.dtype.base_dtype is wanted else CAST(x, DstT=wanted, name=scope)


def to_float(x: Any, name: str | None = "ToFloat") -> Tensor:
    """`x` as float32."""
    return cast(x, dtypes.float32, name)


def to_double(x: Any, name: str | None = "ToDouble") -> Tensor:
    """`x` as float64."""
    return cast(x, dtypes.float64, name)


def to_bfloat16(x: Any, name: str | None = "ToBFloat16") -> Tensor:
    """`x` as bfloat16."""
    return cast(x, dtypes.bfloat16, name)


def to_int32(x: Any, name: str | None = "ToInt32") -> Tensor:
    """`x` as int32."""
    return cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str | None = "ToInt64") -> Tensor:
    """`x` as int64."""
    return cast(x, dtypes.int64, name)


CONJ = unary("Conj", COMPLEX, complex_math.conjugate, argument="input")
CONJ.gradient(lambda op, dy: conj(dy))


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate. A real tensor is returned as it is."""
    if isinstance(x, Tensor) and x.dtype.base_dtype in dtypes.REALS:
        return x
    with ops.name_scope(name, "Conj", [x]) as scope:
        x = ops.convert_to_tensor(x, name="x")
        return x if x.dtype.base_dtype in dtypes.REALS else CONJ(x, name=scope)
