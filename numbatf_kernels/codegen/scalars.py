"""The scalar primitives that fused loops are made of.

Each has the code that computes it. Those that NumPy computes to the same bits also name that
function, so that constants can be folded without a compile.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbatf_kernels.codegen import target, vmath, vspecial
from numbatf_kernels.codegen.builder import Variable, repeat
from numbatf_kernels.codegen.simd import BOOL, FLOAT32, INT32, INT64, UINT32, UINT64, Vec

UINT16, FLOAT16 = np.dtype(np.uint16), np.dtype(np.float16)


def is_half(dtype: np.dtype) -> bool:
    """float16 and bfloat16, which are stored, moved and cast, but not computed with."""
    return dtype.itemsize == 2 and dtype.kind not in "iu"


class Primitive(NamedTuple):
    emit: Callable[..., Vec]
    fold: Callable[..., Any] | None = None
    cycles: float = 0.5  # for one vector


def _safe_divisor(x: Vec, y: Vec) -> Vec:
    """The processor traps on a zero divisor, and on the lowest integer over -1."""
    traps = y.eq(0) | (y.eq(-1) & x.eq(np.iinfo(x.dtype).min)) if x.is_signed else y.eq(0)
    return traps.select(1, y)


def _divide(x: Vec, y: Vec) -> Vec:
    if x.is_float:
        return x / y
    y = _safe_divisor(x, y)
    # There is no vector integer division, but a wide enough float's quotient truncates exactly.
    wide = FLOAT32 if x.dtype.itemsize < 4 else np.dtype(np.float64)
    if x.dtype.itemsize < 8:
        return (x.to(wide) / y.to(wide)).to(x.dtype)
    if x.lanes == 1 or not target.has("avx512dq"):  # which has the conversions
        return x / y
    large = (abs(x) | abs(y) if x.is_signed else x | y).view(UINT64) >= 2**52
    quotient = (large.select(0, x).to(wide) / y.to(wide)).to(x.dtype)
    return vmath.rarely(large, lambda: x / y, quotient)


def _remainder(x: Vec, y: Vec) -> Vec:
    return vmath.fmod(x, y) if x.is_float else x - _divide(x, y) * _safe_divisor(x, y)


def _fold_divide(x: np.ndarray, y: np.ndarray) -> Any:
    if x.dtype.kind == "f":
        return x / y
    y = np.where(y == 0, np.ones_like(y), y)
    return (x - np.fmod(x, y)) // y


def _power(x: Vec, y: Vec) -> Vec:
    """Integers are squared until every lane's exponent, which counts as unsigned, is used up."""
    if x.is_float:
        return vmath.power(x, y)
    result, base, bits = (
        Variable(x.like(1)),
        Variable(x),
        Variable(y.view(np.dtype(f"u{y.dtype.itemsize}"))),
    )
    with repeat(x.builder) as go_on:
        go_on(bits.get().ne(0).any())
        result.set((bits.get() & 1).ne(0).select(result.get() * base.get(), result.get()))
        base.set(base.get() * base.get())
        bits.set(bits.get() >> 1)
    return result.get()


def _maximum(x: Vec, y: Vec) -> Vec:
    return y.is_nan().select(y, x.max(y)) if x.is_float else x.max(y)


def _minimum(x: Vec, y: Vec) -> Vec:
    return y.is_nan().select(y, x.min(y)) if x.is_float else x.min(y)


def _intrinsic(name: str) -> Callable[..., Vec]:
    return lambda x, *others: x.call(name, *others)


def _widen_half(x: Vec) -> Vec:
    bits = x.view(UINT16).to(UINT32)
    if x.dtype != FLOAT16:
        return (bits << 16).view(FLOAT32)
    size = (bits & 0x7FFF) << 13
    finite = (size.view(FLOAT32) * 2.0**112).view(UINT32)
    wide = (size >= 0x7C00 << 13).select(size | 0x7F800000, finite)
    return (wide | (bits & 0x8000) << 16).view(FLOAT32)


def _round_to_half(x: Vec, dtype: np.dtype) -> Vec:
    """To the nearest, and to even on a tie."""
    bits = x.view(UINT32)
    if dtype != FLOAT16:
        narrow = x.is_nan().select(0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    else:
        # Adding 2**13 times the number's power of two pushes out the bits that float16 lacks.
        pusher = ((bits & 0x7F800000).max(113 << 23) + (13 << 23)).view(FLOAT32)
        finite = ((abs(x) + pusher - pusher) * 2.0**-112).view(UINT32) >> 13
        size = x.is_nan().select(0x7E00, (abs(x) >= 65520).select(0x7C00, finite))
        narrow = size | bits >> 16 & 0x8000
    return narrow.to(UINT16).view(dtype)


def _part(which: int) -> Callable[[Vec], Vec]:
    return lambda z: z.view(np.finfo(z.dtype).dtype).shuffle(range(which, 2 * z.lanes, 2))


def _complex(real: Vec, imag: Vec) -> Vec:
    real, imag, lanes = real.splat(max(real.lanes, 2)), imag.splat(max(real.lanes, 2)), real.lanes
    picks = [lane + side for lane in range(lanes) for side in (0, real.lanes)]
    return real.shuffle(picks, imag).view(np.result_type(real.dtype, np.complex64))


def _fold_complex(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    return np.stack([real, imag], -1).view(np.result_type(real.dtype, np.complex64))[..., 0]


def cast(x: Vec, dtype: np.dtype) -> Vec:
    """As C++ casts on x86: a float outside an integer's range becomes the lowest int32 or int64."""
    if is_half(x.dtype):
        return cast(_widen_half(x), dtype)
    if is_half(dtype):
        return _round_to_half(x.to(FLOAT32), dtype)
    if not x.is_float or dtype.kind not in "iu":
        return x.to(dtype)
    if dtype == UINT64:
        return (x >= 2.0**63).select(cast(x - 2.0**63, INT64) ^ -(2**63), cast(x, INT64)).to(dtype)
    through = INT32 if np.can_cast(dtype, INT32) else INT64
    lowest = float(np.iinfo(through).min)
    return (abs(x) < -lowest).select(x, lowest).to(through).to(dtype)


PRIMITIVES: dict[str, Primitive] = {
    "copy": Primitive(lambda x: x, np.copy, 0),
    "add": Primitive(operator.add, np.add),
    "subtract": Primitive(operator.sub, np.subtract),
    "multiply": Primitive(operator.mul, np.multiply),
    "divide": Primitive(_divide, _fold_divide, 5),  # integers: towards zero
    "remainder": Primitive(_remainder, np.fmod, 10),  # with the sign of the dividend
    "negative": Primitive(operator.neg, np.negative),
    "abs": Primitive(abs, np.abs),
    "maximum": Primitive(_maximum, np.maximum, 1),
    "minimum": Primitive(_minimum, np.minimum, 1),
    "equal": Primitive(Vec.eq, np.equal),
    "not_equal": Primitive(Vec.ne, np.not_equal),
    "less": Primitive(operator.lt, np.less),
    "less_equal": Primitive(operator.le, np.less_equal),
    "and": Primitive(operator.and_, np.bitwise_and),
    "or": Primitive(operator.or_, np.bitwise_or),
    "xor": Primitive(operator.xor, np.bitwise_xor),
    "not": Primitive(operator.invert, np.invert),
    "left_shift": Primitive(operator.lshift, np.left_shift),  # by less than the width
    "right_shift": Primitive(operator.rshift, np.right_shift),
    "select": Primitive(Vec.select, np.where),
    "floor": Primitive(_intrinsic("floor"), np.floor),
    "ceil": Primitive(_intrinsic("ceil"), np.ceil),
    "trunc": Primitive(_intrinsic("trunc"), np.trunc),
    "rint": Primitive(_intrinsic("rint"), np.rint),
    "sqrt": Primitive(_intrinsic("sqrt"), np.sqrt, 6),
    "copysign": Primitive(_intrinsic("copysign"), np.copysign),
    "real": Primitive(_part(0), np.real),
    "imag": Primitive(_part(1), np.imag),
    "complex": Primitive(_complex, _fold_complex),
    "power": Primitive(_power, cycles=40),
    "exp": Primitive(vmath.exp, cycles=10),
    "expm1": Primitive(vmath.expm1, cycles=10),
    "log": Primitive(vmath.log, cycles=14),
    "log1p": Primitive(vmath.log1p, cycles=20),
    "tanh": Primitive(vmath.tanh, cycles=12),
    "sigmoid": Primitive(vmath.sigmoid, cycles=14),
    "sin": Primitive(vmath.sin, cycles=20),
    "cos": Primitive(vmath.cos, cycles=20),
    "tan": Primitive(vmath.tan, cycles=25),
    "sinh": Primitive(vmath.sinh, cycles=18),
    "cosh": Primitive(vmath.cosh, cycles=15),
    "asinh": Primitive(vmath.asinh, cycles=32),
    "acosh": Primitive(vmath.acosh, cycles=28),
    "atanh": Primitive(vmath.atanh, cycles=26),
    "logaddexp": Primitive(vmath.logaddexp, cycles=32),
    "hypot": Primitive(vmath.hypot, cycles=16),
    "asin": Primitive(vspecial.asin, cycles=14),
    "acos": Primitive(vspecial.acos, cycles=14),
    "atan": Primitive(vspecial.atan, cycles=14),
    "atan2": Primitive(vspecial.atan2, cycles=16),
    "erf": Primitive(vspecial.erf, cycles=26),
    "erfc": Primitive(vspecial.erfc, cycles=24),
    "lgamma": Primitive(vspecial.lgamma, cycles=36),
    "digamma": Primitive(vspecial.digamma, cycles=36),
}


def compute(name: str, dtype: np.dtype, operands: Sequence[Vec]) -> Vec:
    """A primitive, or a "cast" or a "bitcast" to `dtype`."""
    if name == "cast":
        return cast(operands[0], dtype)
    if name == "bitcast":
        return operands[0].view(dtype)
    return PRIMITIVES[name].emit(*operands)


def identity(reducer: str, dtype: np.dtype) -> Any:
    """The result of reducing nothing with the primitive `reducer`."""
    if reducer in ("maximum", "minimum") and dtype != BOOL:
        if dtype.kind == "f":
            return -np.inf if reducer == "maximum" else np.inf
        return np.iinfo(dtype).min if reducer == "maximum" else np.iinfo(dtype).max
    if reducer == "logaddexp":
        return -np.inf
    return int(reducer in ("multiply", "and", "minimum"))
