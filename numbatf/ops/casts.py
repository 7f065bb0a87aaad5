"""Changes of dtype."""

from typing import Any

import numpy as np

from numbatf import ir, ops
from numbatf.graph import dtypes, errors, sizes
from numbatf.graph.context import Context
from numbatf.graph.dtypes import COMPLEX, INEXACT, NUMBERS, QUANTIZED, DType
from numbatf.graph.record import Op
from numbatf.graph.sizes import Shape
from numbatf.graph.tensor import Operation, Tensor
from numbatf.ir import complex_math
from numbatf.ops.common import same_shape, unary

__all__ = [
    "bitcast",
    "cast",
    "conj",
    "saturate_cast",
    "to_bfloat16",
    "to_complex64",
    "to_complex128",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
]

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


def to_complex64(x: Any, name: str | None = "ToComplex64") -> Tensor:
    """`x` as complex64."""
    return cast(x, dtypes.complex64, name)


def to_complex128(x: Any, name: str | None = "ToComplex128") -> Tensor:
    """`x` as complex128."""
    return cast(x, dtypes.complex128, name)


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """As `cast`, but what lies outside the new dtype's range goes to the nearer end of it."""
    with ops.name_scope(name, "saturate_cast", [value]) as scope:
        value, dtype = ops.convert_to_tensor(value, name="value"), dtypes.as_dtype(dtype)
        own = value.dtype
        if float(own.min) < float(dtype.min):
            value = ops.maximum(value, _within(dtype.min, own))
        if np.asarray(own.max).item() > np.asarray(dtype.max).item():
            value = ops.minimum(value, _within(dtype.max, own))
        return cast(value, dtype, scope)


def _within(limit: Any, dtype: DType) -> np.ndarray:
    """A limit in another dtype, rounded towards zero so that it is not overstepped."""
    exact = np.asarray(limit).item()
    rounded = np.array(exact, dtype.storage)
    if abs(rounded.item()) > abs(exact):
        return np.asarray(np.nextafter(rounded, np.zeros_like(rounded)))
    return rounded


class _Bitcast(Op):
    """The one op whose shape depends on its input's dtype, and which must not widen halves."""

    def output_shapes(self, inputs: Any, shape_of: Any, static_of: Any, attrs: Any) -> list[Shape]:
        (x,), new = inputs, attrs["type"].size
        old, shape = getattr(x.dtype, "storage", x.dtype).itemsize, shape_of(x)
        if shape is None or old == new:
            return [shape]
        if old > new:
            return [(*shape, old // new)]
        sizes.merge(shape[-1:], (new // old,), "The last axis must hold one new element:")
        return [shape[:-1]]


_PLAIN = NUMBERS | QUANTIZED
BITCAST = _Bitcast("Bitcast", "input: T -> type", attrs={"type": ...}, T=_PLAIN, type=_PLAIN)
BITCAST.shape(same_shape)
BITCAST.computes = False


@BITCAST.lowering
def _(x: ir.Value, *, type: DType, out: tuple[int, ...]) -> ir.Value:
    old, new = x.dtype.itemsize, type.size
    if "c" in (x.dtype.kind, type.storage.kind):
        return NotImplemented
    if old == new:
        return ir.bitcast(x, type.storage)
    narrow, wide = np.dtype(f"u{min(old, new)}"), np.dtype(f"u{max(old, new)}")
    shifts = ir.constant(np.arange(0, 8 * wide.itemsize, 8 * narrow.itemsize), wide)
    if old > new:
        bits = ir.apply("right_shift", ir.reshape(ir.bitcast(x, wide), (*x.shape, 1)), shifts)
        return ir.bitcast(ir.cast(bits, narrow), type.storage)
    bits = ir.apply("left_shift", ir.cast(ir.bitcast(x, narrow), wide), shifts)
    return ir.bitcast(ir.reduce("add", bits, [-1]), type.storage)


@BITCAST.host
def _(x: np.ndarray, *, type: DType) -> np.ndarray:
    old, new = x.itemsize, type.size
    shape = x.shape if old == new else (*x.shape, old // new) if old > new else x.shape[:-1]
    return x.flatten().view(type.storage).reshape(shape)


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A last axis comes or goes if the sizes differ."""
    return BITCAST(input, type=type, name=name)


CONJ = unary("Conj", COMPLEX, complex_math.conjugate, argument="input")
CONJ.gradient(lambda op, dy: conj(dy))


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate. A real tensor is returned as it is."""
    if isinstance(x, Tensor) and x.dtype.base_dtype in dtypes.REALS:
        return x
    with ops.name_scope(name, "Conj", [x]) as scope:
        x = ops.convert_to_tensor(x, name="x")
        return x if x.dtype.base_dtype in dtypes.REALS else CONJ(x, name=scope)
