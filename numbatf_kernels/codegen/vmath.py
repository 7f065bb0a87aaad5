"""Vector exp, log and their kin for float32 and float64, within a few ulp over the whole range.

Each function narrows its argument and sums a Taylor series, so no constant here is fitted.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from numbatf_kernels.codegen.builder import Variable, when
from numbatf_kernels.codegen.simd import FLOAT32, FLOAT64, INT32, INT64, Vec

_LN2 = Fraction("0.693147180559945309417232121458176568075500134360255")
_HALF_PI = Fraction("1.570796326794896619231321691639751442098584699687553")


def _pieces(number: Fraction, bits: int, count: int) -> list[float]:
    """`number` as a sum. All but the last piece are short, so their small multiples are exact."""
    pieces = []
    for turn in range(1, count):
        pieces.append(Fraction(math.floor(number * 2 ** (bits * turn)), 2 ** (bits * turn)))
        number -= pieces[-1]
    return [float(piece) for piece in (*pieces, number)]


class _Format:
    def __init__(self, dtype: np.dtype, exp_terms: int, log_terms: int, sin_terms: int) -> None:
        info = np.finfo(dtype)
        self.integer = INT32 if dtype == FLOAT32 else INT64
        self.fraction_bits, self.bias = info.nmant, info.maxexp - 1
        self.tiny = float(info.tiny)
        # Adding this pushes a float's fraction out, which leaves its nearest integer in the bits.
        self.rounder = 1.5 * 2.0**info.nmant
        self.exp_is_zero = (info.minexp - info.nmant - 1) * math.log(2)
        self.exp_is_infinite = info.maxexp * math.log(2) + 0.25
        self.saturated = (info.nmant + 3) * math.log(2)
        self.ln2 = _pieces(_LN2, info.nmant - info.nexp, 2)
        self.exp_series = [1 / math.factorial(k) for k in range(2, exp_terms + 1)]
        self.log_series = [2 / (2 * k + 1) for k in range(1, log_terms + 1)]
        self.sin_series = [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, sin_terms + 1)]
        self.cos_series = [(-1) ** k / math.factorial(2 * k) for k in range(1, sin_terms + 2)]


_FORMATS = {FLOAT32: _Format(FLOAT32, 7, 4, 4), FLOAT64: _Format(FLOAT64, 13, 10, 8)}


def polynomial(x: Vec, coefficients: Sequence[float]) -> Vec:
    """coefficients[0] + coefficients[1] * x + ..."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.fma(x, coefficient)
    return total


def _remainder(x: Vec, period: Sequence[float]) -> tuple[Vec, Vec]:
    """The integer n and the small r for which x = n * sum(period) + r."""
    form = _FORMATS[x.dtype]
    shifted = x.fma(1 / sum(period), form.rounder)
    turns = shifted - form.rounder
    for piece in period:
        x = turns.fma(-piece, x)
    return shifted.view(form.integer) - x.like(form.rounder).view(form.integer), x


def _power_of_two(n: Vec, dtype: np.dtype) -> Vec:
    form = _FORMATS[dtype]
    return ((n + form.bias) << form.fraction_bits).view(dtype)


def _exp_parts(x: Vec) -> tuple[Vec, Vec]:
    """The integer n and the small q for which exp(x) = 2**n * (1 + q)."""
    form = _FORMATS[x.dtype]
    n, r = _remainder(x, form.ln2)
    return n, (r * r).fma(polynomial(r, form.exp_series), r)


def exp(x: Vec) -> Vec:
    form = _FORMATS[x.dtype]
    vanishes = x < form.exp_is_zero
    n, q = _exp_parts(vanishes.select(0, x.min(form.exp_is_infinite)))
    # Two factors reach the subnormals and infinity, which one exponent field cannot.
    half = n >> 1
    scaled = (q + 1) * _power_of_two(half, x.dtype) * _power_of_two(n - half, x.dtype)
    return vanishes.select(0, scaled)


def expm1(x: Vec) -> Vec:
    form = _FORMATS[x.dtype]
    n, q = _exp_parts(x.max(-form.saturated).min(form.exp_is_infinite))
    half = _power_of_two((n - 1).min(form.bias), x.dtype)
    return x.eq(0).select(x, q.fma(half, half - 0.5) * 2)


def tanh(x: Vec) -> Vec:
    n, q = _exp_parts((abs(x) * 2).min(_FORMATS[x.dtype].saturated))
    scale = _power_of_two(n, x.dtype)
    grown = q.fma(scale, scale - 1)
    return (grown / (grown + 2)).call("copysign", x)


def sigmoid(x: Vec) -> Vec:
    small = exp(-abs(x))
    return (x < 0).select(small, 1) / (small + 1)


def log(x: Vec) -> Vec:
    form = _FORMATS[x.dtype]
    subnormal = x < form.tiny
    bits = subnormal.select(x * 2.0**form.fraction_bits, x).view(form.integer)
    # x = 2**n * (1 + f), with 1 + f between the square roots of a half and two.
    n = (bits - x.like(math.sqrt(0.5)).view(form.integer)) >> form.fraction_bits
    f = (bits - (n << form.fraction_bits)).view(x.dtype) - 1
    exponent = subnormal.select(n - form.fraction_bits, n).to(INT32).to(x.dtype)
    s = f / (f + 2)
    tail = s * s * polynomial(s * s, form.log_series)
    result = exponent.fma(form.ln2[0], f + s.fma(tail - f, exponent * form.ln2[1]))
    edge = x.eq(0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, edge)


def log1p(x: Vec) -> Vec:
    rounded = x + 1
    lost = ((rounded > 0) & (rounded < math.inf)).select((x - (rounded - 1)) / rounded, 0)
    return rounded.eq(1).select(x, log(rounded) + lost)


def sin(x: Vec) -> Vec:
    return x.eq(0).select(x, _sinusoid(x, "sin"))


def cos(x: Vec) -> Vec:
    return _sinusoid(x, "cos")


def _sinusoid(x: Vec, name: str) -> Vec:
    form = _FORMATS[x.dtype]
    n, r = _remainder(x.to(FLOAT64), _pieces(_HALF_PI, 32, 2 if x.dtype == FLOAT32 else 4))
    quadrant, r = n.to(form.integer) + int(name == "cos"), r.to(x.dtype)
    square = r * r
    sine = (r * square).fma(polynomial(square, form.sin_series), r)
    cosine = square.fma(polynomial(square, form.cos_series), 1)
    size = (quadrant & 1).ne(0).select(cosine, sine)
    result = Variable((quadrant & 2).ne(0).select(-size, size))
    # Past this, multiples of the pieces of pi round; the C library has more digits.
    huge = abs(x) > 2.0**20
    with when(huge.any()):
        result.set(huge.select(x.call(name), result.get()))
    return result.get()
