"""Vector exp, log and their kin for float32 and float64, within a few ulp over the whole range.

Each function narrows its argument and sums a Taylor series, so no constant here is fitted.
"""

import math
from collections.abc import Callable, Sequence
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
        self.sinh_series = [1 / math.factorial(2 * k + 1) for k in range(1, sin_terms + 2)]
        self.cos_series = [(-1) ** k / math.factorial(2 * k) for k in range(1, sin_terms + 2)]


_FORMATS = {FLOAT32: _Format(FLOAT32, 7, 4, 4), FLOAT64: _Format(FLOAT64, 13, 10, 8)}


def polynomial(x: Vec, coefficients: Sequence[float]) -> Vec:
    """coefficients[0] + coefficients[1] * x + ..."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.fma(x, coefficient)
    return total


def rarely(condition: Vec, compute: Callable[[], Vec], usual: Vec) -> Vec:
    """`compute()` where the condition holds. It costs nothing unless some lane needs it."""
    result = Variable(usual)
    with when(condition.any()):
        result.set(condition.select(compute(), usual))
    return result.get()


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


def _exp_parts(x: Vec, low: Vec | None = None) -> tuple[Vec, Vec]:
    """The integer n and the small q for which exp(x + low) = 2**n * (1 + q)."""
    form = _FORMATS[x.dtype]
    n, r = _remainder(x, form.ln2)
    r = r if low is None else r + low
    return n, (r * r).fma(polynomial(r, form.exp_series), r)


def _scaled(x: Vec, n: Vec) -> Vec:
    """x * 2**n. Two factors reach the subnormals and infinity, which one exponent field cannot."""
    half = n >> 1
    return x * _power_of_two(half, x.dtype) * _power_of_two(n - half, x.dtype)


def exp(x: Vec, low: Vec | None = None) -> Vec:
    """`low` holds further digits of the argument."""
    form = _FORMATS[x.dtype]
    vanishes = x < form.exp_is_zero
    n, q = _exp_parts(vanishes.select(0, x.min(form.exp_is_infinite)), low)
    return vanishes.select(0, _scaled(q + 1, n))


def expm1(x: Vec) -> Vec:
    form = _FORMATS[x.dtype]
    n, q = _exp_parts(x.max(-form.saturated).min(form.exp_is_infinite))
    half = _power_of_two((n - 1).min(form.bias), x.dtype)
    return x.eq(0).select(x, q.fma(half, half - 0.5) * 2)


def tanh(x: Vec) -> Vec:
    # Far enough that the 2 below is lost, and the quotient is exactly 1.
    n, q = _exp_parts((abs(x) * 2).min(2 * _FORMATS[x.dtype].saturated))
    scale = _power_of_two(n, x.dtype)
    grown = q.fma(scale, scale - 1)
    return (grown / (grown + 2)).call("copysign", x)


def sigmoid(x: Vec) -> Vec:
    small = exp(-abs(x))
    return (x < 0).select(small, 1) / (small + 1)


def _half_exp(x: Vec) -> Vec:
    """exp(|x|) / 2, which is finite a little further than exp is."""
    n, q = _exp_parts(abs(x).min(_FORMATS[x.dtype].exp_is_infinite + 1))
    return _scaled(q + 1, n - 1)


def sinh(x: Vec) -> Vec:
    half, series = _half_exp(x), polynomial(x * x, _FORMATS[x.dtype].sinh_series)
    return (abs(x) < 1).select((x * x * x).fma(series, x), (half - 0.25 / half).call("copysign", x))


def cosh(x: Vec) -> Vec:
    half = _half_exp(x)
    return half + 0.25 / half


def _log_parts(x: Vec) -> tuple[Vec, Vec]:
    """n and f for which x = 2**n * (1 + f), with 1 + f between the roots of a half and two."""
    form = _FORMATS[x.dtype]
    subnormal = x < form.tiny
    bits = subnormal.select(x * 2.0**form.fraction_bits, x).view(form.integer)
    n = (bits - x.like(math.sqrt(0.5)).view(form.integer)) >> form.fraction_bits
    f = (bits - (n << form.fraction_bits)).view(x.dtype) - 1
    return subnormal.select(n - form.fraction_bits, n).to(INT32).to(x.dtype), f


def _with_log_edges(x: Vec, result: Vec) -> Vec:
    edge = x.eq(0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, edge)


def log(x: Vec) -> Vec:
    form = _FORMATS[x.dtype]
    n, f = _log_parts(x)
    s = f / (f + 2)
    tail = s * s * polynomial(s * s, form.log_series)
    return _with_log_edges(x, n.fma(form.ln2[0], f + s.fma(tail - f, n * form.ln2[1])))


def log1p(x: Vec) -> Vec:
    rounded = x + 1
    lost = ((rounded > 0) & (rounded < math.inf)).select((x - (rounded - 1)) / rounded, 0)
    return rounded.eq(1).select(x, log(rounded) + lost)


def logaddexp(x: Vec, y: Vec) -> Vec:
    # Two equal infinities have no difference.
    return x.max(y) + log1p(exp(x.eq(y).select(0, -abs(x - y))))


def _log_of_sum(x: Vec, excess: Vec) -> Vec:
    """log(1 + excess), or log(2 * x) where x is so large that its square could overflow."""
    huge = x > 2.0**28
    return log1p(huge.select(x - 1, excess)) + huge.select(math.log(2), x.like(0))


def asinh(x: Vec) -> Vec:
    excess = abs(x) + x * x / (x.fma(x, 1).call("sqrt") + 1)
    return _log_of_sum(abs(x), excess).call("copysign", x)


def acosh(x: Vec) -> Vec:
    excess = x - 1 + ((x - 1) * (x + 1)).call("sqrt")
    return (x < 1).select(math.nan, _log_of_sum(x, excess))


def atanh(x: Vec) -> Vec:
    return (log1p(abs(x) * 2 / (1 - abs(x))) * 0.5).call("copysign", x)


def _exact_product(x: Vec, y: Vec) -> tuple[Vec, Vec]:
    """The rounded product, and what rounding took from it."""
    product = x * y
    return product, x.call("fma", y, -product)


def _exact_sum(large: Vec, small: Vec) -> tuple[Vec, Vec]:
    """The rounded sum, and what rounding took from it."""
    total = large + small
    return total, large - total + small


def _long_log(x: Vec) -> tuple[Vec, Vec]:
    """log(x) as the sum of two floats, since a power magnifies its error several hundred times."""
    form = _FORMATS[x.dtype]
    n, f = _log_parts(x)
    # log(1 + f) = 2 * s + 2 * s**3 / 3 + ..., where s = f / (2 + f).
    divisor, divisor_low = _exact_sum(x.like(2), f)
    inverse = 1 / divisor
    s = f * inverse
    s_low = s.fma(-divisor_low, s.call("fma", -divisor, f)) * inverse
    square, square_low = _exact_product(s, s)
    cube, cube_low = _exact_product(square, s)
    ratio = float(x.dtype.type(2 / 3))
    second, second_low = _exact_product(cube, x.like(ratio))
    series = [2 / (2 * k + 1) for k in range(2, len(form.log_series) + 3)]
    rest = polynomial(square, [float(Fraction(2, 3) - Fraction(ratio)), *series])
    low = cube.fma(rest, square_low.fma(s, cube_low).fma(ratio, second_low))
    low = s_low.fma(square.fma(2, 2), n.fma(form.ln2[1], low))
    high, first_lost = _exact_sum(n * form.ln2[0], s * 2)
    high, second_lost = _exact_sum(high, second)
    high, low = _exact_sum(high, first_lost + second_lost + low)
    return _with_log_edges(x, high), low


def power(x: Vec, y: Vec) -> Vec:
    high, low = _long_log(abs(x))
    exponent, lost = _exact_product(high, y)
    size = exp(exponent, (abs(exponent) < 1000).select(low.fma(y, lost), 0))
    whole, half = y.call("trunc").eq(y), y * 0.5
    signed = (whole & half.call("trunc").ne(half)).select(size.call("copysign", x), size)
    undefined = (x < 0) & (x > -math.inf) & ~whole
    is_one = y.eq(0) | x.eq(1) | (x.eq(-1) & abs(y).eq(math.inf))
    return is_one.select(1, undefined.select(math.nan, signed))


def fmod(x: Vec, y: Vec) -> Vec:
    """Exact, and with the sign of x."""
    quotient = (abs(x) / abs(y)).call("trunc")
    rest = quotient.call("fma", -abs(y), abs(x))
    # The quotient may have been rounded up to a whole number.
    result = (rest < 0).select(rest + abs(y), rest).call("copysign", x)
    inexact = quotient >= 2.0 ** _FORMATS[x.dtype].fraction_bits
    return rarely(inexact | abs(y).eq(math.inf), lambda: x % y, result)


def hypot(x: Vec, y: Vec) -> Vec:
    if x.dtype == FLOAT32:
        a, b = x.to(FLOAT64), y.to(FLOAT64)
        size = a.fma(a, b * b).call("sqrt").to(FLOAT32)
    else:
        larger = abs(x).max(abs(y))
        scale = (larger > 1e150).select(2.0**-600, (larger < 1e-150).select(2.0**600, x.like(1)))
        a, b = x * scale, y * scale
        size = a.fma(a, b * b).call("sqrt") / scale
    return (abs(x).eq(math.inf) | abs(y).eq(math.inf)).select(math.inf, size)


def _quarter_turns(x: Vec) -> tuple[Vec, Vec, Vec]:
    """The nearest number of quarter turns, and the sine and cosine of what is left over."""
    form = _FORMATS[x.dtype]
    n, r = _remainder(x.to(FLOAT64), _pieces(_HALF_PI, 32, 2 if x.dtype == FLOAT32 else 4))
    r = r.to(x.dtype)
    square = r * r
    sine = x.eq(0).select(x, (r * square).fma(polynomial(square, form.sin_series), r))
    return n.to(form.integer), sine, square.fma(polynomial(square, form.cos_series), 1)


def _is_huge(x: Vec) -> Vec:
    """Past this, multiples of the pieces of pi round; the C library has more digits."""
    return abs(x) > 2.0**20


def _sinusoid(x: Vec, name: str) -> Vec:
    n, sine, cosine = _quarter_turns(x)
    quadrant = n + int(name == "cos")
    size = (quadrant & 1).ne(0).select(cosine, sine)
    return rarely(_is_huge(x), lambda: x.call(name), (quadrant & 2).ne(0).select(-size, size))


def sin(x: Vec) -> Vec:
    return _sinusoid(x, "sin")


def cos(x: Vec) -> Vec:
    return _sinusoid(x, "cos")


def tan(x: Vec) -> Vec:
    n, sine, cosine = _quarter_turns(x)
    odd = (n & 1).ne(0)
    ratio = odd.select(-cosine, sine) / odd.select(sine, cosine)
    return rarely(_is_huge(x), lambda: x.call("sin") / x.call("cos"), ratio)
